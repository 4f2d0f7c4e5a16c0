//! Follows a call from its first byte in to its last byte out: its memory, its deadline and its log line.

use std::convert::Infallible;
use std::future::ready;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use futures_util::StreamExt;
use http_body::{Body as _, Frame};
use http_body_util::{BodyExt, BodyStream, StreamBody};
use kfpod_serving::{Busy, Memory, Outbox, Reservation};
use prost::bytes::Bytes;
use tonic::body::Body;
use tonic::codegen::http::{HeaderValue, Request, Response};
use tonic::codegen::{BoxFuture, Service};
use tonic::server::NamedService;
use tonic::{Code, Status};

use crate::ServerOptions;

/// Room for the small requests and responses that are in flight, and for the large ones.
const SMALL_SHARE_BYTES: usize = 32 << 20;
const LARGE_SHARE_BYTES: usize = 96 << 20;
/// A message starts with a flag and four bytes of length.
const PREFIX_BYTES: usize = 5;
const ENCODING: &str = "grpc-encoding";

pub(crate) fn busy(_: Busy) -> Status {
    Status::resource_exhausted("the server has too many calls waiting; try again later")
}

/// Among the extensions of a request that names gzip. It says whether the message is compressed.
#[derive(Clone, Default)]
pub(crate) struct Gzip(Arc<AtomicBool>);

impl Gzip {
    pub(crate) fn is_used(&self) -> bool {
        self.0.load(Relaxed)
    }

    /// Clears the flag that starts a compressed message, so that tonic hands it over as it is.
    fn take_flag(&self, start: Bytes) -> Bytes {
        let [1, rest @ ..] = &*start else { return start };
        self.0.store(true, Relaxed);
        [&[0], rest].concat().into()
    }
}

/// Wraps a service, whose calls find their [`Reservation`] among the request's extensions.
#[derive(Clone)]
pub(crate) struct Transfers<S> {
    service: S,
    memory: Memory,
    max_message_bytes: usize,
    deadline: Duration,
}

impl<S> Transfers<S> {
    pub(crate) fn new(service: S, options: &ServerOptions) -> Self {
        let ServerOptions { max_message_bytes, deadline, .. } = *options;
        let large_share = LARGE_SHARE_BYTES.max(max_message_bytes.saturating_mul(2));
        let memory = Memory::new(SMALL_SHARE_BYTES, large_share);
        Self { service, memory, max_message_bytes, deadline }
    }
}

impl<S: NamedService> NamedService for Transfers<S> {
    const NAME: &'static str = S::NAME;
}

impl<S> Service<Request<Body>> for Transfers<S>
where
    S: Service<Request<Body>, Response = Response<Body>, Error = Infallible>,
    S::Future: Send + 'static,
{
    type Response = Response<Body>;
    type Error = Infallible;
    type Future = BoxFuture<Response<Body>, Infallible>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        self.service.poll_ready(context)
    }

    fn call(&mut self, mut request: Request<Body>) -> Self::Future {
        let entry = LogEntry::of(request.uri().path());
        let room = match self.memory.reserve(0) {
            Ok(room) => room,
            Err(full) => return Box::pin(ready(Ok(entry.end(busy(full).into_http())))),
        };
        let outbox = request.extensions_mut().remove::<Outbox>();
        let in_flight = outbox.as_ref().map(Outbox::open_request);
        request.extensions_mut().insert(room.clone());
        let mut upload = Upload {
            room: room.clone(),
            max_message_bytes: self.max_message_bytes,
            received: 0,
            length: entry.request_bytes.clone(),
        };
        let encoding = request.headers().get(ENCODING).cloned();
        let gzip = encoding.as_ref().filter(|name| *name == "gzip").map(|_| Gzip::default());
        if let Some(gzip) = &gzip {
            request.headers_mut().remove(ENCODING);
            request.extensions_mut().insert(gzip.clone());
        }
        let count = move |frame: Result<Frame<Bytes>, Status>| {
            let (frame, is_start) = (frame?, upload.received == 0);
            frame.data_ref().map(|data| upload.count(data)).transpose()?;
            Ok::<_, Status>(match &gzip {
                Some(gzip) if is_start => frame.map_data(|data| gzip.take_flag(data)),
                _ => frame,
            })
        };
        let request =
            request.map(|body| Body::new(StreamBody::new(BodyStream::new(body).map(count))));
        let (answer, deadline) = (self.service.call(request), self.deadline);

        Box::pin(async move {
            let _in_flight = in_flight;
            let Ok(Ok(mut response)) = tokio::time::timeout(deadline, answer).await else {
                let late = format!("the server allows a call {deadline:?}");
                return Ok(entry.end(Status::deadline_exceeded(late).into_http()));
            };
            if encoding.is_some() {
                let accepted = HeaderValue::from_static("gzip,identity");
                response.headers_mut().insert("grpc-accept-encoding", accepted);
            }
            // An error is all in the headers, and must stay without a body.
            let Some(outbox) = outbox.filter(|_| !response.body().is_end_stream()) else {
                return Ok(entry.end(response));
            };
            let delivery = outbox.deliver(room);
            let track = move |frame: Frame<Bytes>| frame.map_data(|data| delivery.track(data));
            Ok(entry.end(response.map(|body| Body::new(body.map_frame(track)))))
        })
    }
}

/// Reserves a message's room before tonic, which allocates all of it on seeing its length.
struct Upload {
    room: Reservation,
    max_message_bytes: usize,
    received: usize,
    /// As far as the prefix has come.
    length: Arc<AtomicUsize>,
}

impl Upload {
    fn count(&mut self, data: &[u8]) -> Result<(), Status> {
        let mut length = self.length.load(Relaxed);
        for (at, &byte) in (self.received..PREFIX_BYTES).zip(data) {
            length = if at == 0 { 0 } else { length << 8 | usize::from(byte) };
            self.length.store(length, Relaxed);
            // tonic refuses a longer message, with a status of its own.
            if at == PREFIX_BYTES - 1 && length <= self.max_message_bytes {
                self.room.resize(length).map_err(busy)?;
            }
        }
        self.received = self.received.saturating_add(data.len());
        if self.received.saturating_sub(PREFIX_BYTES) > length {
            return Err(Status::internal("a call takes one message"));
        }
        Ok(())
    }
}

/// Logs when it is dropped, so that a call which its client gives up is logged too. It holds
/// nothing of the messages, since even an error's text can quote a parameter's value.
struct LogEntry {
    method: &'static str,
    started: Instant,
    request_bytes: Arc<AtomicUsize>,
    code: Code,
}

impl LogEntry {
    fn of(path: &str) -> Self {
        let asked = path.rsplit('/').next();
        let method = ["Apply", "Render", "Check", "Set", "Fix", "Diff", "Needs"]
            .into_iter()
            .find(|&name| Some(name) == asked);
        Self {
            method: method.unwrap_or("unknown"),
            started: Instant::now(),
            request_bytes: Arc::default(),
            code: Code::Cancelled,
        }
    }

    fn end(mut self, response: Response<Body>) -> Response<Body> {
        let status = response.headers().get("grpc-status");
        self.code = status.map_or(Code::Ok, |status| Code::from_bytes(status.as_bytes()));
        response
    }
}

impl Drop for LogEntry {
    fn drop(&mut self) {
        let micros = u64::try_from(self.started.elapsed().as_micros()).unwrap_or(u64::MAX);
        let request_bytes = self.request_bytes.load(Relaxed);
        tracing::info!(method = self.method, code = ?self.code, micros, request_bytes, "call");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn upload(memory: &Memory) -> Upload {
        let room = memory.reserve(0).unwrap();
        Upload { room, max_message_bytes: 8 << 20, received: 0, length: Arc::default() }
    }

    #[test]
    fn a_prefix_in_pieces_reserves_the_whole_message() {
        let memory = Memory::new(1 << 20, 3 << 20);
        let (mut first, mut second) = (upload(&memory), upload(&memory));
        for piece in [&[0, 0][..], &[], &[0x20, 0], &[1, 7]] {
            first.count(piece).unwrap();
        }
        assert_eq!(first.length.load(Relaxed), (2 << 20) + 1);
        assert_eq!(second.count(&[0, 0, 0x20, 0, 0]).unwrap_err().code(), Code::ResourceExhausted);
    }

    #[test]
    fn a_second_message_is_refused() {
        let mut upload = upload(&Memory::new(1 << 20, 0));
        upload.count(&[0, 0, 0, 0, 1, 7]).unwrap();
        assert_eq!(upload.count(&[0]).unwrap_err().message(), "a call takes one message");
    }
}
