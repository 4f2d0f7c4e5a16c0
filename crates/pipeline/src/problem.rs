//! What can be wrong with a pipeline that could be read.

use std::fmt;

use kfpod_driver::{Code, Severity};
use kfpod_types::FieldPath;

use crate::Open;

/// The kind of a [`Problem`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    /// A fault of a kind that the driver knows, in a config or anywhere else in a task.
    Value(Code),
    /// An argument names nothing, or is not of its declared type.
    BadArgument,
    /// The field of [`RenderOptions`](crate::RenderOptions) with this name is wrong.
    BadOption(&'static str),
    /// None is passed to an input that is not optional.
    NullInput,
    /// A loop runs over artifacts.
    ArtifactLoop,
    /// A condition is in a part of CEL that the SDK does not write, so it stays undecided.
    UnreadCondition,
    /// An accelerator lacks its type or its count.
    HalfAccelerator,
    /// A pod or a claim depends on a value that is not known.
    Open(Open),
    /// The pipeline multiplies out past a limit.
    TooLarge,
}

/// One fault or remark.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Problem {
    /// Its kind, for programs.
    pub cause: Cause,
    /// How much it matters to a rendering.
    pub severity: Severity,
    /// The path of the task that has it.
    pub task: Option<String>,
    /// The field that it is about. [`Pipeline::locate`](crate::Pipeline::locate) finds it in the file.
    pub path: FieldPath,
    /// Where the offending value is written, if it came to that field from a default or a constant.
    pub origin: Option<FieldPath>,
    /// The cause and what would be right, for people. Its wording may change.
    pub message: String,
}

impl Problem {
    pub(crate) fn new(
        severity: Severity,
        cause: Cause,
        path: FieldPath,
        message: impl ToString,
    ) -> Self {
        Self { cause, severity, task: None, path, origin: None, message: message.to_string() }
    }

    pub(crate) fn error(code: Code, path: FieldPath, message: impl ToString) -> Self {
        Self::new(Severity::Error, Cause::Value(code), path, message)
    }

    pub(crate) fn of_task(self, task: &str) -> Self {
        Self { task: Some(task.to_owned()), ..self }
    }

    /// The path from where it stops being the same for every task, such as `tolerations[0].key`.
    fn short_path(&self) -> FieldPath {
        let segments = self.path.segments();
        let mut fields = self.path.fields();
        let skipped = match (fields.next(), fields.next(), fields.next()) {
            (Some("platforms"), Some("deploymentSpec"), _) => 5,
            (Some("deploymentSpec"), ..) | (Some("root"), Some("dag"), Some("tasks")) => 4,
            (Some("components"), Some("dag"), Some("tasks")) => 5,
            _ => 0,
        };
        segments.iter().skip(skipped).cloned().collect()
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(task) = &self.task {
            write!(f, "task {}: ", task.escape_debug())?;
        }
        let path = self.short_path();
        if !path.segments().is_empty() {
            write!(f, "{path}: ")?;
        }
        f.write_str(&self.message)
    }
}

/// Problems of which at least one is an error.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problems(pub Vec<Problem>);

impl fmt::Display for Problems {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let errors = self.0.iter().filter(|problem| problem.severity == Severity::Error);
        f.write_str(&errors.map(Problem::to_string).collect::<Vec<_>>().join("\n"))
    }
}

impl std::error::Error for Problems {}
