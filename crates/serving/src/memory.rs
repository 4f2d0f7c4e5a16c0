//! Counts the bytes of the requests and answers that a server holds.

use std::sync::{Arc, Mutex, PoisonError};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::Busy;

/// The size up to which a request or an answer is small.
pub const SMALL_BYTES: usize = 256 << 10;
/// What an open request holds beside its message: headers, buffers and a task.
const OVERHEAD_BYTES: usize = 16 << 10;

/// Room for messages. Small ones have a share of their own, which large ones cannot use up.
#[derive(Clone)]
pub struct Memory {
    small: Arc<Semaphore>,
    large: Arc<Semaphore>,
}

impl Memory {
    /// Takes the size of each share.
    pub fn new(small_bytes: usize, large_bytes: usize) -> Self {
        let share = |bytes: usize| Arc::new(Semaphore::new(bytes >> 10));
        Self { small: share(small_bytes), large: share(large_bytes) }
    }

    /// Room for one request. It never waits, because a request that waits holds memory too.
    pub fn reserve(&self, bytes: usize) -> Result<Reservation, Busy> {
        let kibibytes = Arc::new(Mutex::new(self.take(bytes)?));
        Ok(Reservation { memory: self.clone(), kibibytes })
    }

    fn share(&self, bytes: usize) -> &Arc<Semaphore> {
        if bytes <= SMALL_BYTES { &self.small } else { &self.large }
    }

    fn take(&self, bytes: usize) -> Result<OwnedSemaphorePermit, Busy> {
        acquire(self.share(bytes), kibibytes(bytes))
    }
}

fn kibibytes(bytes: usize) -> usize {
    bytes.saturating_add(OVERHEAD_BYTES).div_ceil(1 << 10)
}

fn acquire(share: &Arc<Semaphore>, kibibytes: usize) -> Result<OwnedSemaphorePermit, Busy> {
    share.clone().try_acquire_many_owned(kibibytes.try_into().map_err(|_| Busy)?).map_err(|_| Busy)
}

/// The room of one request, and later of its answer. It is given back when the last clone is dropped.
#[derive(Clone)]
pub struct Reservation {
    memory: Memory,
    kibibytes: Arc<Mutex<OwnedSemaphorePermit>>,
}

impl Reservation {
    /// Changes the room to `bytes`, or leaves it as it is if there is not enough.
    pub fn resize(&self, bytes: usize) -> Result<(), Busy> {
        let mut held = self.kibibytes.lock().unwrap_or_else(PoisonError::into_inner);
        let (share, has, needs) = (self.memory.share(bytes), held.num_permits(), kibibytes(bytes));
        if !Arc::ptr_eq(share, held.semaphore()) {
            *held = self.memory.take(bytes)?;
        } else if needs > has {
            held.merge(acquire(share, needs - has)?);
        } else {
            drop(held.split(has - needs));
        }
        Ok(())
    }

    /// Moves a small request of `bytes` to the large share, for when it has to wait among large ones.
    pub fn count_as_large(&self, bytes: usize) -> Result<(), Busy> {
        self.resize(bytes.max(SMALL_BYTES + 1))
    }
}
