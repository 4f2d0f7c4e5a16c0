//! Caps a server's connections, so that idle ones can never keep a new client out.

use std::io;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Duration;

use tokio::time::Instant;

use crate::Connection;
use crate::activity::Activity;

/// The most connections that a server keeps, if it may have that many descriptors.
const MAX_CONNECTIONS: usize = 1024;
/// The descriptors that are left for all else, and for connections that are being closed.
const SPARE_DESCRIPTORS: usize = 32;

/// The open connections of one server.
#[derive(Clone)]
pub struct Connections {
    open: Arc<Mutex<Vec<Weak<Activity>>>>,
    patience: Duration,
    started: Instant,
}

impl Connections {
    /// A client has `patience` to send its first byte, and to take each answer.
    pub fn new(patience: Duration) -> Self {
        Self { open: Arc::default(), patience, started: Instant::now() }
    }

    /// Takes a new client. At the cap, the connection that has been idle for longest makes room.
    /// It fails if every one has a request in flight.
    pub fn admit<S: Unpin>(&self, stream: S) -> io::Result<Connection<S>> {
        self.admit_within(stream, cap())
    }

    fn admit_within<S: Unpin>(&self, stream: S, cap: usize) -> io::Result<Connection<S>> {
        let mut open = self.open.lock().unwrap_or_else(PoisonError::into_inner);
        open.retain(|activity| activity.upgrade().is_some_and(|activity| !activity.is_closed()));
        if open.len() >= cap {
            let all = open.iter().filter_map(Weak::upgrade);
            let idle = all.filter(|activity| activity.requests.load(Relaxed) == 0);
            let oldest = idle.min_by_key(|activity| activity.last_read.load(Relaxed));
            oldest.ok_or(io::ErrorKind::ConnectionRefused)?.close();
        }
        let activity = Arc::new(Activity::since(self.started));
        open.push(Arc::downgrade(&activity));
        Ok(Connection::new(stream, self.patience, activity))
    }
}

#[cfg(unix)]
fn cap() -> usize {
    let limit = rustix::process::getrlimit(rustix::process::Resource::Nofile).current;
    let descriptors = limit.and_then(|limit| usize::try_from(limit).ok()).unwrap_or(usize::MAX);
    descriptors.saturating_sub(SPARE_DESCRIPTORS).clamp(1, MAX_CONNECTIONS)
}

#[cfg(not(unix))]
fn cap() -> usize {
    MAX_CONNECTIONS
}

#[cfg(test)]
mod tests {
    use tokio::io::{AsyncReadExt, duplex};

    use super::*;

    #[tokio::test]
    async fn an_idle_connection_makes_room_and_a_busy_one_does_not() {
        let connections = Connections::new(Duration::from_secs(60));
        let admit = || {
            let (client, stream) = duplex(16);
            connections.admit_within(stream, 2).map(|connection| (connection, client))
        };
        let ((busy, _client), (mut idle, _other)) = (admit().unwrap(), admit().unwrap());
        let _request = busy.outbox().open_request();
        let (third, _third) = admit().unwrap();
        assert_eq!(idle.read_u8().await.unwrap_err().kind(), io::ErrorKind::ConnectionAborted);

        let _second_request = third.outbox().open_request();
        assert_eq!(admit().err().unwrap().kind(), io::ErrorKind::ConnectionRefused);
    }

    #[tokio::test]
    async fn a_client_that_sends_nothing_is_closed() {
        let (_client, stream) = duplex(16);
        let mut silent = Connections::new(Duration::from_millis(1)).admit(stream).unwrap();
        assert_eq!(silent.read_u8().await.unwrap_err().kind(), io::ErrorKind::TimedOut);
    }
}
