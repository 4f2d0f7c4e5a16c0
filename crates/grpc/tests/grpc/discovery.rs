//! Health and reflection.

use std::collections::BTreeSet;

use prost::Message;
use prost_types::FileDescriptorProto;
use tonic::Code;
use tonic::codegen::tokio_stream;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::{HealthCheckRequest, health_client::HealthClient};
use tonic_reflection::pb::v1::server_reflection_client::ServerReflectionClient;
use tonic_reflection::pb::v1::server_reflection_request::MessageRequest;
use tonic_reflection::pb::v1::{
    ServerReflectionRequest, server_reflection_response::MessageResponse,
};

use crate::support::{Server, assert_both_succeed};

async fn health(server: &Server, service: &str) -> Result<ServingStatus, Code> {
    let request = HealthCheckRequest { service: service.into() };
    let answer = HealthClient::new(server.channel().await).check(request).await;
    answer.map(|response| response.get_ref().status()).map_err(|status| status.code())
}

async fn reflect(server: &Server, question: MessageRequest) -> MessageResponse {
    let request = ServerReflectionRequest { message_request: Some(question), ..Default::default() };
    let mut client = ServerReflectionClient::new(server.channel().await);
    let mut answers = client.server_reflection_info(tokio_stream::once(request)).await.unwrap();
    answers.get_mut().message().await.unwrap().unwrap().message_response.unwrap()
}

#[tokio::test]
async fn health_knows_the_server_and_the_service() {
    let server = Server::start();
    assert_eq!(health(&server, "").await, Ok(ServingStatus::Serving));
    assert_eq!(health(&server, "kfpod.v1.PodService").await, Ok(ServingStatus::Serving));
    assert_eq!(health(&server, "other").await, Err(Code::NotFound));
}

#[tokio::test]
async fn health_answers_before_the_renders_that_fill_the_server() {
    let (server, mut calls, hold) = Server::saturated().await;
    assert_eq!(health(&server, "").await, Ok(ServingStatus::Serving));
    assert!(calls.try_join_next().is_none());
    drop(hold);
    assert_both_succeed(calls).await;
}

#[tokio::test]
async fn reflection_lists_the_services() {
    let answer = reflect(&Server::start(), MessageRequest::ListServices(String::new())).await;
    let MessageResponse::ListServicesResponse(list) = answer else { panic!("{answer:?}") };
    for name in ["kfpod.v1.PodService", "grpc.health.v1.Health"] {
        assert!(list.service.iter().any(|service| service.name == name), "{list:?}");
    }
}

#[tokio::test]
async fn reflection_has_every_file_that_a_call_or_its_error_needs() {
    let server = Server::start();
    let mut questions = Vec::from(
        ["kfpod.v1.PodService.Apply", "google.rpc.BadRequest"]
            .map(|symbol| MessageRequest::FileContainingSymbol(symbol.into())),
    );
    let mut files = BTreeSet::new();
    while let Some(question) = questions.pop() {
        let answer = reflect(&server, question).await;
        let MessageResponse::FileDescriptorResponse(found) = answer else { panic!("{answer:?}") };
        let file = FileDescriptorProto::decode(&*found.file_descriptor_proto[0]).unwrap();
        if files.insert(file.name().to_owned()) {
            questions.extend(file.dependency.into_iter().map(MessageRequest::FileByFilename));
        }
    }
    assert!(files.contains("kubernetes_executor_config.proto"), "{files:?}");
}
