//! Compressed requests, and requests that are not gRPC.

use std::io::{Read, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use prost::Message;
use tonic::codegen::http::{Request, response};
use tonic::{Code, Status};

use crate::support::{Server, valid_apply};

async fn post(
    server: &Server,
    content_type: &str,
    encoding: &str,
    body: Vec<u8>,
) -> response::Parts {
    let stream = tokio::net::TcpStream::connect(server.address).await.unwrap();
    let (requests, connection) = h2::client::handshake(stream).await.unwrap();
    tokio::spawn(connection);
    let request = Request::post("http://localhost/kfpod.v1.PodService/Apply")
        .header("content-type", content_type)
        .header("grpc-encoding", encoding);
    let mut requests = requests.ready().await.unwrap();
    let (response, mut upload) = requests.send_request(request.body(()).unwrap(), false).unwrap();
    upload.send_data(body.into(), true).unwrap();
    response.await.unwrap().into_parts().0
}

async fn apply(server: &Server, encoding: &str, flag: u8, message: &[u8]) -> Code {
    let body =
        [&[flag][..], &u32::try_from(message.len()).unwrap().to_be_bytes(), message].concat();
    let headers = post(server, "application/grpc", encoding, body).await.headers;
    assert_eq!(headers["grpc-accept-encoding"], "gzip,identity");
    Status::from_header_map(&headers).map_or(Code::Ok, |status| status.code())
}

/// An `Apply` whose pod ends in this many spaces, and its gzip.
fn padded(spaces: usize) -> (Vec<u8>, Vec<u8>) {
    let mut request = valid_apply();
    request.pod += &" ".repeat(spaces);
    let (plain, mut encoder) =
        (request.encode_to_vec(), GzEncoder::new(Vec::new(), Compression::fast()));
    encoder.write_all(&plain).unwrap();
    (plain, encoder.finish().unwrap())
}

#[tokio::test]
async fn the_size_limit_is_for_the_unpacked_message() {
    let (plain, packed) = padded(5000);
    let server = Server::with(|options| options.max_message_bytes = plain.len());
    assert_eq!(apply(&server, "gzip", 1, &packed).await, Code::Ok);
    assert_eq!(apply(&server, "gzip", 0, &plain).await, Code::Ok);
    assert_eq!(apply(&server, "gzip", 1, &padded(5001).1).await, Code::OutOfRange);
    assert_eq!(apply(&server, "zstd", 1, &packed).await, Code::Unimplemented);
}

#[tokio::test]
async fn a_message_is_held_to_its_trailer() {
    let server = Server::start();
    let (plain, packed) = padded(5000);
    for (from_end, byte) in [(3, 0), (3, 0xff), (8, !packed[packed.len() - 8])] {
        let mut damaged = packed.clone();
        damaged[packed.len() - from_end] = byte;
        assert_eq!(apply(&server, "gzip", 1, &damaged).await, Code::Internal);
    }
    assert_eq!(apply(&server, "gzip", 1, &plain).await, Code::Internal);
}

#[tokio::test]
async fn json_gets_415_in_either_version_of_http() {
    let server = Server::start();
    assert_eq!(post(&server, "application/json", "identity", b"{}".into()).await.status, 415);

    let mut stream = std::net::TcpStream::connect(server.address).unwrap();
    let request = "POST /kfpod.v1.PodService/Apply HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json\r\ncontent-length: 2\r\n\r\n{}";
    stream.write_all(request.as_bytes()).unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).unwrap();
    assert!(response.starts_with("HTTP/1.1 415") && response.contains("grpcurl"), "{response}");
}
