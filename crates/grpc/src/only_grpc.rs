//! Answers a request that is not gRPC in plain HTTP, which its client can read.

use std::convert::Infallible;
use std::future::{Ready, ready};
use std::task::{Context, Poll};

use futures_util::future::Either;
use tonic::body::Body;
use tonic::codegen::Service;
use tonic::codegen::http::header::{CONNECTION, CONTENT_TYPE};
use tonic::codegen::http::{HeaderValue, Request, Response, StatusCode, Version};

const ADVICE: &str = "This server speaks only gRPC, with protobuf over HTTP/2. To send JSON, use a client such as grpcurl.\n";

#[derive(Clone)]
pub(crate) struct OnlyGrpc<S>(pub(crate) S);

impl<S> Service<Request<Body>> for OnlyGrpc<S>
where
    S: Service<Request<Body>, Response = Response<Body>, Error = Infallible>,
{
    type Response = Response<Body>;
    type Error = Infallible;
    type Future = Either<S::Future, Ready<Result<Response<Body>, Infallible>>>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        self.0.poll_ready(context)
    }

    fn call(&mut self, request: Request<Body>) -> Self::Future {
        let is_http2 = request.version() == Version::HTTP_2;
        let status = match request.headers().get(CONTENT_TYPE).is_some_and(is_grpc) {
            true if is_http2 => return Either::Left(self.0.call(request)),
            true => StatusCode::HTTP_VERSION_NOT_SUPPORTED,
            false => StatusCode::UNSUPPORTED_MEDIA_TYPE,
        };
        let mut response = Response::new(Body::new(ADVICE.to_owned()));
        *response.status_mut() = status;
        response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("text/plain"));
        if !is_http2 {
            response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
        }
        Either::Right(ready(Ok(response)))
    }
}

fn is_grpc(content_type: &HeaderValue) -> bool {
    let media_type =
        content_type.to_str().unwrap_or_default().split(';').next().unwrap_or_default();
    ["application/grpc", "application/grpc+proto"]
        .iter()
        .any(|own| media_type.trim().eq_ignore_ascii_case(own))
}
