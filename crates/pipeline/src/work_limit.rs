//! A caller's own bound on the work of one run.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

/// Stops a run that outgrows an estimate of its memory, or that another thread cancels.
///
/// Once it [is reached](Self::is_reached), composing and rendering fail and [`Run::pods`](crate::Run::pods)
/// ends early, so discard whatever came of the run. Clones share one limit.
///
/// ```
/// use kfpod_pipeline::{Arguments, Pipeline, Site, WorkLimit};
///
/// let pipeline = Pipeline::read(
///     b"
/// root: {dag: {tasks: {a: {componentRef: {name: train}}, b: {componentRef: {name: train}}}}}
/// components: {train: {executorLabel: train}}
/// deploymentSpec: {executors: {train: {container: {image: trainer}}}}
/// ",
/// )?;
/// let limit = WorkLimit::new(1 << 20);
/// let compose = || pipeline.compose_within(&Arguments::default(), Site::default(), limit.clone());
/// assert_eq!(compose()?.pods().inspect(|_| limit.cancel()).count(), 1);
/// assert!(compose().is_err());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct WorkLimit(Arc<AtomicUsize>);

impl WorkLimit {
    /// A limit of about this many bytes.
    pub fn new(bytes: usize) -> Self {
        Self(Arc::new(AtomicUsize::new(bytes)))
    }

    /// Stops the run at its next task.
    pub fn cancel(&self) {
        self.0.store(0, Relaxed);
    }

    /// Whether the run has outgrown the limit or was cancelled.
    pub fn is_reached(&self) -> bool {
        self.0.load(Relaxed) == 0
    }

    /// Whether work that holds `bytes` in all may go on. If not, the limit is reached for good.
    pub fn allows(&self, bytes: usize) -> bool {
        let is_within = bytes < self.0.load(Relaxed);
        if !is_within {
            self.cancel();
        }
        is_within
    }
}
