//! Chooses where a call runs, so that no call waits behind much larger ones.
//!
//! A request's length says little about its cost, since a few loops multiply into many pods. So a
//! call starts in the smallest class that its length allows, and starts again in the next one when
//! it outgrows that class's limit.

use std::io;
use std::num::NonZeroUsize;

use kfpod_pipeline::WorkLimit;
use kfpod_serving::{Reservation, SMALL_BYTES, Workers};
use prost::Message;
use prost::bytes::Bytes;
use tonic::{Code, Request, Response, Status};

use crate::generated_server::pod_service_server::PodService;
use crate::rejection::{MAX_RESPONSE_BYTES, too_large};
use crate::transfer::{Gzip, busy};
use crate::{ServerOptions, calls, cost, gzip};

/// An `Apply` of this size takes about as long as a hand-over to a worker and back.
const TINY_REQUEST_BYTES: usize = 2 << 10;
const TINY_WORK_BYTES: usize = 256 << 10;
const SMALL_WORK_BYTES: usize = 16 << 20;
const LARGE_WORK_BYTES: usize = 512 << 20;

type Call<T> = fn(Bytes, &WorkLimit) -> Result<T, Status>;
type Answer = Result<Response<Vec<u8>>, Status>;
/// `None` if the call reached its limit.
type Attempt = Option<Result<Vec<u8>, Status>>;

pub(crate) struct Service {
    small: Workers,
    large: Workers,
    max_message_bytes: usize,
}

impl Service {
    pub(crate) fn new(options: &ServerOptions) -> io::Result<Self> {
        let cores = || std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        let workers = options.workers.map_or_else(|| cores() + 1, NonZeroUsize::get);
        Ok(Self {
            small: Workers::on_tokio(workers, options.max_queued),
            large: Workers::on_own_threads(options.large_workers.get(), options.max_queued)?,
            max_message_bytes: options.max_message_bytes,
        })
    }

    /// Checks and reserves the size of the result before any of it is produced.
    async fn unpack(&self, packed: Bytes, room: &Reservation) -> Result<Bytes, Status> {
        let size = gzip::unpacked_size(&packed)?;
        if size > self.max_message_bytes {
            let limit = self.max_message_bytes;
            let reason = format!("the request unpacks to {size} bytes, and the limit is {limit}");
            return Err(Status::out_of_range(reason));
        }
        let both = size.saturating_add(packed.len());
        room.resize(both).map_err(busy)?;
        let workers = if both <= SMALL_BYTES { &self.small } else { &self.large };
        let work = workers.run(move || gzip::unpack(&packed, size));
        let request = work.await.map_err(busy)?.ok_or_else(abnormal_end)??;
        room.resize(size).map_err(busy)?;
        Ok(request)
    }

    /// A request of up to `tiny_bytes` is first tried on the connection's own thread.
    async fn answer<T: Message + 'static>(
        &self,
        request: Request<Bytes>,
        call: Call<T>,
        tiny_bytes: usize,
    ) -> Answer {
        let (_, mut extensions, mut request) = request.into_parts();
        let room: Reservation = extensions.remove().ok_or_else(abnormal_end)?;
        if extensions.get().is_some_and(Gzip::is_used) {
            request = self.unpack(request, &room).await?;
        }
        let is_small = request.len() <= SMALL_BYTES && !cost::may_expand(&request);
        let mut outcome = None;
        if is_small && request.len() <= tiny_bytes {
            outcome = attempt(call, request.clone(), &WorkLimit::new(TINY_WORK_BYTES));
        }
        if is_small && outcome.is_none() {
            outcome = run(&self.small, call, request.clone(), SMALL_WORK_BYTES).await?;
        }
        if outcome.is_none() {
            room.count_as_large(request.len()).map_err(busy)?;
            outcome = run(&self.large, call, request, LARGE_WORK_BYTES).await?;
        }
        let response = outcome.ok_or_else(|| too_large("the call's work", LARGE_WORK_BYTES))??;
        if response.len() > MAX_RESPONSE_BYTES {
            return Err(too_large("the response", MAX_RESPONSE_BYTES));
        }
        room.resize(response.len()).map_err(busy)?;
        Ok(Response::new(response))
    }
}

async fn run<T: Message + 'static>(
    workers: &Workers,
    call: Call<T>,
    request: Bytes,
    limit_bytes: usize,
) -> Result<Attempt, Status> {
    let limit = WorkLimit::new(limit_bytes);
    let _cancel = CancelOnDrop(limit.clone());
    let work = workers.run(move || attempt(call, request, &limit));
    work.await.map_err(busy)?.ok_or_else(abnormal_end)
}

fn attempt<T: Message>(call: Call<T>, request: Bytes, limit: &WorkLimit) -> Attempt {
    let outcome = call(request, limit);
    let is_final = outcome.as_ref().is_err_and(|status| status.code() == Code::OutOfRange);
    (is_final || !limit.is_reached()).then(|| Ok(outcome?.encode_to_vec()))
}

/// A call's future is dropped when its deadline passes or its client leaves.
struct CancelOnDrop(WorkLimit);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

fn abnormal_end() -> Status {
    Status::internal("the call ended abnormally")
}

#[tonic::async_trait]
impl PodService for Service {
    async fn apply(&self, request: Request<Bytes>) -> Answer {
        self.answer(request, calls::apply, TINY_REQUEST_BYTES).await
    }

    async fn render(&self, request: Request<Bytes>) -> Answer {
        self.answer(request, calls::render, 0).await
    }

    async fn check(&self, request: Request<Bytes>) -> Answer {
        self.answer(request, calls::check, 0).await
    }

    async fn set(&self, request: Request<Bytes>) -> Answer {
        self.answer(request, calls::set, 0).await
    }

    async fn fix(&self, request: Request<Bytes>) -> Answer {
        self.answer(request, calls::fix, 0).await
    }

    async fn diff(&self, request: Request<Bytes>) -> Answer {
        self.answer(request, calls::diff, 0).await
    }

    async fn needs(&self, request: Request<Bytes>) -> Answer {
        self.answer(request, calls::needs, 0).await
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
    use std::time::Duration;

    use super::*;

    #[tokio::test]
    async fn a_call_that_is_given_up_stops_and_frees_its_worker() {
        static HAS_STOPPED: AtomicBool = AtomicBool::new(false);
        let endless: Call<()> = |_, limit| {
            while !limit.is_reached() {
                std::thread::sleep(Duration::from_millis(1));
            }
            HAS_STOPPED.store(true, SeqCst);
            Ok(())
        };
        let workers = Workers::on_own_threads(1, 0).unwrap();
        let call = run(&workers, endless, Bytes::new(), 1);
        tokio::time::timeout(Duration::from_millis(1), call).await.unwrap_err();
        assert_eq!(workers.run(|| HAS_STOPPED.load(SeqCst)).await, Ok(Some(true)));
    }
}
