//! What can go wrong.

use std::{fmt, io};

use kfpod_check::Backend;
use kfpod_driver::Refusal;
use kfpod_types::{Fault, Faults};

/// Why a config was not built, or a pipeline not changed. After any of them the pipeline is as it was.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// The config breaks the driver's rules, whatever the task.
    Config(Refusal),
    /// The bytes are no pipeline, or one that cannot be rewritten.
    Pipeline(Faults),
    /// A pattern chooses no task, or a new task's name is taken or invalid.
    Task(String),
    /// Some tasks cannot take the change: each one's path, and why.
    Attach(Vec<(String, String)>),
    /// The webhook needs each task's own annotations, which this release does not keep apart.
    TooOldForWebhook(Backend),
    /// A file cannot be read or written.
    Io(io::Error),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Config(refusal) => refusal.fmt(f),
            Self::Pipeline(faults) => faults.fmt(f),
            Self::Task(message) => message.fmt(f),
            Self::Attach(tasks) => {
                let lines: Vec<String> =
                    tasks.iter().map(|(task, reason)| format!("task {task}: {reason}")).collect();
                f.write_str(&lines.join("\n"))
            }
            Self::TooOldForWebhook(backend) => write!(
                f,
                "the webhook needs KFP 2.14.0 or later, and not {backend}: it gives every task the first task's annotations"
            ),
            Self::Io(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for Error {}

impl From<Faults> for Error {
    fn from(faults: Faults) -> Self {
        Self::Pipeline(faults)
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self::Pipeline(fault.into())
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}
