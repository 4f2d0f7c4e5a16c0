//! What can go wrong.

use std::io;

use kfpod_check::Backend;
use kfpod_document::{Fault, Faults};
use kfpod_driver::Refusal;

/// Why a config was not built, or a pipeline not changed. After any of them the pipeline is as it was.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The config breaks the driver's rules, whatever the task.
    #[error(transparent)]
    Config(Refusal),
    /// The extras have values that no pod can take.
    #[error(transparent)]
    Extras(Faults),
    /// The bytes are no pipeline, or one that cannot be rewritten.
    #[error(transparent)]
    Pipeline(#[from] Faults),
    /// A pattern chooses no task, or a new task's name is taken or invalid.
    #[error("{0}")]
    Task(String),
    /// Some tasks cannot take the change: each one's path, and why.
    #[error("{}", task_lines(.0))]
    Attach(Vec<(String, String)>),
    /// The webhook needs each task's own annotations, which this release does not keep apart.
    #[error(
        "the webhook needs KFP 2.14.0 or later, and not {0}: it gives every task the first task's annotations"
    )]
    TooOldForWebhook(Backend),
    /// A file cannot be read or written.
    #[error(transparent)]
    Io(#[from] io::Error),
}

fn task_lines(tasks: &[(String, String)]) -> String {
    let lines = tasks.iter().map(|(task, reason)| format!("task {task}: {reason}"));
    lines.collect::<Vec<_>>().join("\n")
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self::Pipeline(fault.into())
    }
}
