//! Runs calls away from the threads that serve connections, within the server's limits.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::{Duration, Instant};

use prost::Message;
use prost::bytes::Bytes;
use tokio::sync::Semaphore;
use tonic::{Request, Response, Status};

use crate::generated_server::pod_service_server::PodService;
use crate::rejection::Rejection;
use crate::{ServerOptions, calls};

type Call<T> = fn(Bytes) -> Result<T, Rejection>;
type Answer = Result<Response<Vec<u8>>, Status>;

pub(crate) struct Workers {
    /// Calls that run or wait.
    admitted: Semaphore,
    running: Arc<Semaphore>,
    deadline: Duration,
}

impl Workers {
    pub(crate) fn new(options: &ServerOptions) -> Self {
        let permits = |count: usize| Semaphore::new(count.min(Semaphore::MAX_PERMITS));
        let cores = || std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        let workers = options.workers.map_or_else(|| cores() + 1, NonZeroUsize::get);
        Self {
            admitted: permits(workers.saturating_add(options.max_queued)),
            running: Arc::new(permits(workers)),
            deadline: options.deadline,
        }
    }

    async fn answer<T: Message + 'static>(
        &self,
        method: &'static str,
        request: Request<Bytes>,
        call: Call<T>,
    ) -> Answer {
        let mut entry = LogEntry {
            method,
            started: Instant::now(),
            request_bytes: request.get_ref().len(),
            code: tonic::Code::Cancelled,
        };
        let timed_out = |_| {
            Err(Status::deadline_exceeded(format!("the server allows a call {:?}", self.deadline)))
        };
        let outcome = tokio::time::timeout(self.deadline, self.run(request.into_inner(), call))
            .await
            .unwrap_or_else(timed_out);
        entry.code = outcome.as_ref().map_or_else(Status::code, |_| tonic::Code::Ok);
        outcome.map(Response::new)
    }

    async fn run<T: Message + 'static>(
        &self,
        request: Bytes,
        call: Call<T>,
    ) -> Result<Vec<u8>, Status> {
        let busy =
            || Status::resource_exhausted("the server has too many calls waiting; try again later");
        let _admitted = self.admitted.try_acquire().map_err(|_| busy())?;
        let running = self.running.clone().acquire_owned().await.map_err(|_| busy())?;
        // A call that has started cannot be stopped, so it keeps its worker even when its client has gone.
        let work = tokio::task::spawn_blocking(move || {
            let _running = running;
            call(request).map(|response| response.encode_to_vec())
        });
        Ok(work.await.map_err(|_| Status::internal("the call ended abnormally"))??)
    }
}

/// Logs when it is dropped, so that a call which its client gives up is logged too. It holds
/// nothing of the messages, since even an error's text can quote a parameter's value.
struct LogEntry {
    method: &'static str,
    started: Instant,
    request_bytes: usize,
    code: tonic::Code,
}

impl Drop for LogEntry {
    fn drop(&mut self) {
        let micros = u64::try_from(self.started.elapsed().as_micros()).unwrap_or(u64::MAX);
        tracing::info!(method = self.method, code = ?self.code, micros, request_bytes = self.request_bytes, "call");
    }
}

#[tonic::async_trait]
impl PodService for Workers {
    async fn apply(&self, request: Request<Bytes>) -> Answer {
        self.answer("Apply", request, calls::apply).await
    }

    async fn render(&self, request: Request<Bytes>) -> Answer {
        self.answer("Render", request, calls::render).await
    }

    async fn check(&self, request: Request<Bytes>) -> Answer {
        self.answer("Check", request, calls::check).await
    }
}
