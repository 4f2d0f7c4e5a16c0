//! Runs work away from the threads that serve connections, with a bounded queue.

use std::io;
use std::sync::Arc;

use rayon::{ThreadPool, ThreadPoolBuilder};
use tokio::sync::{Semaphore, oneshot};

use crate::Busy;

/// A number of workers and their queue.
pub struct Workers {
    /// Work that runs or waits.
    admitted: Semaphore,
    running: Arc<Semaphore>,
    /// Unset uses tokio's blocking threads.
    threads: Option<ThreadPool>,
}

impl Workers {
    /// Workers on tokio's blocking threads, which come and go with the load.
    pub fn on_tokio(count: usize, max_queued: usize) -> Self {
        let permits = |count: usize| Semaphore::new(count.min(Semaphore::MAX_PERMITS));
        Self {
            admitted: permits(count.saturating_add(max_queued)),
            running: Arc::new(permits(count)),
            threads: None,
        }
    }

    /// Workers with threads of their own. An allocator keeps freed memory for the thread that used
    /// it, so work that moves between threads would leave its peak behind in each.
    pub fn on_own_threads(count: usize, max_queued: usize) -> io::Result<Self> {
        // Without a handler, a panic would end the process.
        let threads = ThreadPoolBuilder::new().num_threads(count).panic_handler(drop).build();
        let threads = Some(threads.map_err(io::Error::other)?);
        Ok(Self { threads, ..Self::on_tokio(count, max_queued) })
    }

    /// The result of `work`, or `None` if it panicked. Dropping the future takes the work out of the
    /// queue. Work that has started keeps its worker until it returns.
    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<Option<T>, Busy> {
        let _admitted = self.admitted.try_acquire().map_err(|_| Busy)?;
        let running = self.running.clone().acquire_owned().await.map_err(|_| Busy)?;
        let (sender, result) = oneshot::channel();
        let work = move || {
            let _running = running;
            _ = sender.send(work());
        };
        match &self.threads {
            Some(threads) => threads.spawn(work),
            None => drop(tokio::task::spawn_blocking(work)),
        }
        Ok(result.await.ok())
    }
}
