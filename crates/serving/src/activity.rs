//! What a connection shares with the list of a server's connections.

use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::task::Waker;

use futures_util::task::AtomicWaker;
use tokio::time::Instant;

/// What one connection is doing.
pub(crate) struct Activity {
    started: Instant,
    /// In microseconds since `started`.
    pub(crate) last_read: AtomicU64,
    pub(crate) requests: AtomicUsize,
    is_closed: AtomicBool,
    task: AtomicWaker,
}

impl Activity {
    pub(crate) fn since(started: Instant) -> Self {
        let (last_read, requests, is_closed, task) = Default::default();
        let activity = Self { started, last_read, requests, is_closed, task };
        activity.note_read();
        activity
    }

    pub(crate) fn note_read(&self) {
        self.last_read.store(self.started.elapsed().as_micros() as u64, Relaxed);
    }

    /// Wakes this task when the connection has to make room.
    pub(crate) fn wake_on_close(&self, waker: &Waker) {
        self.task.register(waker);
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.is_closed.load(Relaxed)
    }

    pub(crate) fn close(&self) {
        self.is_closed.store(true, Relaxed);
        self.task.wake();
    }
}
