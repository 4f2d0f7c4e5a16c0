//! A connection that ends when its client says nothing, or does not take an answer.
//!
//! A timeout on writes would not do: an HTTP/2 client can go on reading the socket while it grants
//! no window, and any client can read a byte now and then.

use std::collections::VecDeque;
use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::task::{Context, Poll};
use std::time::Duration;

use bytes::Bytes;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::time::{Instant, Sleep};

use crate::Reservation;
use crate::activity::Activity;

/// When each answer was ready, oldest first. One whose room is given back has been sent.
type Answers = VecDeque<(Instant, Weak<Reservation>)>;

/// The answers that one connection has yet to send.
#[derive(Clone)]
pub struct Outbox {
    answers: Arc<Mutex<Answers>>,
    activity: Arc<Activity>,
}

/// Keeps its connection from being closed to make room.
pub struct OpenRequest(Arc<Activity>);

impl Drop for OpenRequest {
    fn drop(&mut self) {
        self.0.requests.fetch_sub(1, Relaxed);
    }
}

impl Outbox {
    /// Counts a request as in flight, until the result is dropped.
    pub fn open_request(&self) -> OpenRequest {
        self.activity.requests.fetch_add(1, Relaxed);
        OpenRequest(self.activity.clone())
    }

    /// Starts the client's time to take an answer.
    pub fn deliver(&self, room: Reservation) -> Delivery {
        let room = Arc::new(room);
        self.unsent().push_back((Instant::now(), Arc::downgrade(&room)));
        Delivery { _room: room, _request: Arc::new(self.open_request()) }
    }

    fn unsent(&self) -> MutexGuard<'_, Answers> {
        let mut answers = self.answers.lock().unwrap_or_else(PoisonError::into_inner);
        while answers.pop_front_if(|(_, room)| room.strong_count() == 0).is_some() {}
        answers
    }
}

/// An answer on its way. It ends when it is dropped, along with all the bytes that it has tracked.
#[derive(Clone)]
pub struct Delivery {
    _room: Arc<Reservation>,
    _request: Arc<OpenRequest>,
}

impl Delivery {
    /// The same bytes, which keep the answer's room for as long as the HTTP library holds them.
    pub fn track(&self, bytes: Bytes) -> Bytes {
        Bytes::from_owner(Tracked { bytes, _delivery: self.clone() })
    }
}

struct Tracked {
    bytes: Bytes,
    _delivery: Delivery,
}

impl AsRef<[u8]> for Tracked {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

/// A stream whose reads and writes fail once an answer has been in its [`Outbox`] for too long.
pub struct Connection<S> {
    stream: S,
    outbox: Outbox,
    patience: Duration,
    /// It is gone once the client has sent something.
    first_byte_due: Option<Pin<Box<Sleep>>>,
    /// No answer is due before this, not even one that is yet to come.
    next_check: Pin<Box<Sleep>>,
}

impl<S: Unpin> Connection<S> {
    pub(crate) fn new(stream: S, patience: Duration, activity: Arc<Activity>) -> Self {
        let next_check = Box::pin(tokio::time::sleep(patience));
        let outbox = Outbox { answers: Arc::default(), activity };
        let first_byte_due = Some(Box::pin(tokio::time::sleep(patience)));
        Self { stream, outbox, patience, first_byte_due, next_check }
    }

    /// Where the requests of this connection put their answers.
    pub fn outbox(&self) -> Outbox {
        self.outbox.clone()
    }

    /// The stream, unless an answer is overdue. The task wakes when one can be.
    fn stream(&mut self, context: &mut Context<'_>) -> io::Result<Pin<&mut S>> {
        self.outbox.activity.wake_on_close(context.waker());
        if self.outbox.activity.is_closed() {
            return Err(io::ErrorKind::ConnectionAborted.into());
        }
        while self.next_check.as_mut().poll(context).is_ready() {
            let oldest = self.outbox.unsent().front().map(|(ready, _)| ready.elapsed());
            let Some(left) = self.patience.checked_sub(oldest.unwrap_or_default()) else {
                return Err(io::ErrorKind::TimedOut.into());
            };
            self.next_check.set(tokio::time::sleep(left));
        }
        Ok(Pin::new(&mut self.stream))
    }
}

impl<S: AsyncRead + Unpin> AsyncRead for Connection<S> {
    fn poll_read(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let this = self.get_mut();
        let read = this.stream(context)?.poll_read(context, buffer);
        if read.is_ready() {
            this.first_byte_due = None;
            this.outbox.activity.note_read();
        } else if this
            .first_byte_due
            .as_mut()
            .is_some_and(|due| due.as_mut().poll(context).is_ready())
        {
            return Poll::Ready(Err(io::ErrorKind::TimedOut.into()));
        }
        read
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for Connection<S> {
    fn poll_write(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.get_mut().stream(context)?.poll_write(context, bytes)
    }

    fn poll_write_vectored(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        self.get_mut().stream(context)?.poll_write_vectored(context, slices)
    }

    fn is_write_vectored(&self) -> bool {
        self.stream.is_write_vectored()
    }

    fn poll_flush(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.get_mut().stream).poll_flush(context)
    }

    fn poll_shutdown(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.get_mut().stream).poll_shutdown(context)
    }
}

/// tonic puts the outbox among the extensions of each request.
#[cfg(feature = "tonic")]
impl<S: Unpin> tonic::transport::server::Connected for Connection<S> {
    type ConnectInfo = Outbox;

    fn connect_info(&self) -> Outbox {
        self.outbox()
    }
}
