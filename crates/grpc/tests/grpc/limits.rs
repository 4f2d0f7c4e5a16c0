//! Message size, the queue and deadlines.

use std::time::Duration;

use prost::Message;
use tonic::{Code, Request};

use crate::support::{Server, assert_both_succeed, small_call, valid_apply};

#[tokio::test]
async fn a_request_may_be_as_large_as_the_limit_and_no_larger() {
    let server = Server::with(|options| options.max_message_bytes = valid_apply().encoded_len());
    let mut client = server.client().await;
    let mut larger = valid_apply();
    larger.pod.push('\n');
    assert_eq!(client.apply(larger).await.unwrap_err().code(), Code::OutOfRange);
    client.apply(valid_apply()).await.unwrap();
}

#[tokio::test]
async fn a_full_queue_refuses_calls_until_it_drains() {
    let (server, calls, hold) = Server::saturated().await;
    let mut client = server.client().await;
    assert_eq!(client.render(small_call()).await.unwrap_err().code(), Code::ResourceExhausted);
    drop(hold);
    assert_both_succeed(calls).await;
    client.render(small_call()).await.unwrap();
}

#[tokio::test]
async fn the_deadline_ends_running_and_waiting_calls_and_frees_their_places() {
    let server = Server::with(|options| {
        options.deadline = Duration::from_millis(20);
        options.workers = Some(std::num::NonZeroUsize::MIN);
        options.max_queued = 1;
    });
    let _hold = server.hold_work().await;
    let mut client = server.client().await;
    for _ in 0..4 {
        assert_eq!(client.render(small_call()).await.unwrap_err().code(), Code::DeadlineExceeded);
    }
}

#[tokio::test]
async fn a_client_can_ask_for_a_shorter_deadline() {
    let server = Server::start();
    let hold = server.hold_work().await;
    let mut client = server.client().await;
    let mut request = Request::new(small_call());
    request.set_timeout(Duration::from_millis(20));
    let status = client.render(request).await.unwrap_err();
    // This is how tonic's client reports a deadline of its own.
    assert_eq!((status.code(), status.message()), (Code::Cancelled, "Timeout expired"));
    drop(hold);
    client.render(small_call()).await.unwrap();
}
