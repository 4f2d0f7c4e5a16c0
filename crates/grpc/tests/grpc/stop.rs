//! The graceful stop.

use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::{HealthCheckRequest, health_client::HealthClient};

use crate::support::{Server, assert_both_succeed};

#[tokio::test]
async fn a_stop_ends_health_watches_and_finishes_open_calls() {
    let (mut server, calls, hold) = Server::saturated().await;
    let mut health = HealthClient::new(server.channel().await);
    let mut watch = health.watch(HealthCheckRequest::default()).await.unwrap().into_inner();
    let mut next = async || watch.message().await.unwrap().map(|answer| answer.status());
    assert_eq!(next().await, Some(ServingStatus::Serving));

    server.stop();
    assert_eq!(next().await, Some(ServingStatus::NotServing));
    assert_eq!(next().await, None);
    assert!(!server.served.is_finished());
    drop(hold);
    assert_both_succeed(calls).await;
    (&mut server.served).await.unwrap().unwrap();
}
