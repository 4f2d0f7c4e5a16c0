//! Small calls beside large ones, and clients that are slow to send or to read.

use std::time::Duration;

use h2::SendStream;
use h2::client::{ResponseFuture, SendRequest};
use kfpod_grpc::v1;
use prost::Message;
use prost::bytes::Bytes;
use serde_json::json;
use tokio::net::TcpStream;
use tokio::task::JoinHandle;
use tonic::codegen::http::Request;
use tonic::{Code, Status};

use crate::support::*;

/// A short pipeline with a pod for each iteration.
fn looping(iterations: usize) -> v1::pipeline::Source {
    let items = json!(vec![0; iterations]).to_string();
    let each = json!({
        "componentRef": {"name": "loop"},
        "taskInfo": {"name": "each"},
        "parameterIterator": {"itemInput": "item", "items": {"raw": items}},
    });
    let train = json!({"componentRef": {"name": "train"}, "taskInfo": {"name": "train"}});
    let inputs = json!({"parameters": {"item": {"parameterType": "NUMBER_INTEGER"}}});
    let pipeline = json!({
        "schemaVersion": "2.1.0",
        "pipelineInfo": {"name": "looping"},
        "root": {"dag": {"tasks": {"each": each}}},
        "components": {
            "loop": {"inputDefinitions": inputs, "dag": {"tasks": {"train": train}}},
            "train": {"executorLabel": "train"},
        },
        "deploymentSpec": {"executors": {"train": {"container": {"image": "a:1", "command": ["a"]}}}},
    });
    file(&pipeline.to_string())
}

fn padded(bytes: usize) -> v1::RenderRequest {
    render(file(&format!("{TRAIN}# {}\n", "x".repeat(bytes))))
}

/// A connection that sends only what the test tells it to, and lets no response's body through.
struct SlowClient {
    requests: SendRequest<Bytes>,
    connection: JoinHandle<Result<(), h2::Error>>,
}

impl SlowClient {
    async fn of(server: &Server) -> Self {
        let stream = TcpStream::connect(server.address).await.unwrap();
        let handshake = h2::client::Builder::new().initial_window_size(0).handshake(stream);
        let (requests, connection) = handshake.await.unwrap();
        Self { requests, connection: tokio::spawn(connection) }
    }

    /// Starts a `Render` and announces its message.
    async fn announce(&self, length: usize) -> (ResponseFuture, SendStream<Bytes>) {
        let request = Request::post("http://localhost/kfpod.v1.PodService/Render");
        let request = request.header("content-type", "application/grpc").body(()).unwrap();
        let mut requests = self.requests.clone().ready().await.unwrap();
        let (response, mut upload) = requests.send_request(request, false).unwrap();
        let prefix = [&[0][..], &u32::try_from(length).unwrap().to_be_bytes()].concat();
        upload.send_data(prefix.into(), false).unwrap();
        (response, upload)
    }
}

async fn code(response: ResponseFuture) -> Code {
    Status::from_header_map(response.await.unwrap().headers()).map_or(Code::Ok, |it| it.code())
}

#[tokio::test]
async fn tiny_and_large_calls_do_not_share_the_queue_of_small_ones() {
    let (server, calls, hold) = Server::saturated().await;
    let mut client = server.client().await;
    client.apply(valid_apply()).await.unwrap();
    client.render(padded(300 << 10)).await.unwrap();
    let mut with_alias = valid_apply();
    with_alias.pod = "containers: [{name: &name main, image: *name}]".into();
    assert!(
        client.apply(with_alias).await.unwrap().get_ref().pod_json.contains(r#""image":"main""#)
    );
    drop(hold);
    assert_both_succeed(calls).await;
}

#[tokio::test]
async fn a_short_request_that_outgrows_the_small_limit_gets_its_whole_answer() {
    let server = Server::start();
    let mut client = server.client().await;
    let list = client.render(render(looping(3000))).await.unwrap().into_inner().list_json;
    assert_eq!(json(&list)["items"].as_array().unwrap().len(), 3000);
}

#[tokio::test]
async fn settings_that_multiply_past_the_limit_are_refused() {
    let server = Server::start();
    let mut request =
        apply(&format!("podMetadata: {{annotations: {{a: {}}}}}", "x".repeat(200_000)));
    let pod = json!({"kind": "Pod", "spec": {"containers": [{"name": "main"}]}});
    request.pod = json!({"kind": "List", "items": vec![pod; 10_000]}).to_string();
    let status = server.client().await.apply(request).await.unwrap_err();
    assert_eq!(
        (status.code(), status.message()),
        (Code::OutOfRange, "the call's work would pass the server's limit of 512 MiB")
    );
}

#[tokio::test]
async fn large_uploads_past_their_share_are_refused_at_once_and_small_calls_go_on() {
    let server = Server::start();
    let slow = SlowClient::of(&server).await;
    let (mut responses, mut uploads) = (Vec::new(), Vec::new());
    for _ in 0..7 {
        let (response, upload) = slow.announce(15 << 20).await;
        responses.push(response);
        uploads.push(upload);
    }
    let (first, _, _waiting) = futures_util::future::select_all(responses).await;
    let refusal = Status::from_header_map(first.unwrap().headers()).unwrap();
    assert_eq!(refusal.code(), Code::ResourceExhausted);

    let mut client = server.client().await;
    assert_eq!(client.render(padded(7 << 20)).await.unwrap_err().code(), Code::ResourceExhausted);
    client.render(small_call()).await.unwrap();
}

#[tokio::test]
async fn the_deadline_covers_the_upload() {
    let server = Server::with(|options| options.deadline = Duration::from_millis(20));
    let slow = SlowClient::of(&server).await;
    let (response, _upload) = slow.announce(100).await;
    assert_eq!(code(response).await, Code::DeadlineExceeded);
}

#[tokio::test]
async fn a_client_that_does_not_take_its_response_loses_its_connection() {
    let server = Server::with(|options| options.deadline = Duration::from_secs(3));
    let slow = SlowClient::of(&server).await;
    let message = small_call().encode_to_vec();
    let (response, mut upload) = slow.announce(message.len()).await;
    upload.send_data(message.into(), true).unwrap();
    let mut body = response.await.unwrap().into_body();
    assert!(body.data().await.unwrap().unwrap_err().is_io());
    _ = slow.connection.await.unwrap();
}
