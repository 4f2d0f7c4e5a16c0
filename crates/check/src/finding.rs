//! One result of a check.

use std::ops::Range;

use kfpod_driver::Severity;
use kfpod_pipeline::{Pipeline, Stage};
use kfpod_types::FieldPath;

use crate::Rule;

/// One error, warning or note, and how to mend it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// The rule that found it.
    pub rule: Rule,
    /// The rule's severity, unless a [`Report`](crate::Report) changed it. An error that only some
    /// runs meet is a warning, whose message says which.
    pub severity: Severity,
    /// What happens, and why.
    pub message: String,
    /// The fix, in terms of the Python SDK.
    pub help: String,
    /// The first of [`Self::tasks`].
    pub task: Option<String>,
    /// The path of each task, and each iteration, that has the fault from this cause.
    pub tasks: Vec<String>,
    /// Where the run stops, if it does.
    pub stage: Option<Stage>,
    /// The offending field.
    pub location: Location,
    /// Where its value is written, if that is elsewhere: an input's default, or a constant.
    pub origin: Option<Location>,
}

/// A field, and where it stands in the pipeline's text.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// The field.
    pub path: FieldPath,
    /// From 1. It is 1 in a binary pipeline.
    pub line: usize,
    /// In characters, from 1.
    pub column: usize,
    pub(crate) span: Option<Range<usize>>,
}

impl Location {
    pub(crate) fn of(pipeline: &Pipeline, path: FieldPath) -> Self {
        let span = pipeline.locate(&path);
        let position =
            pipeline.text().zip(span.as_ref()).map(|(text, span)| text.position(span.start));
        let (line, column) = position.unwrap_or((1, 1));
        Self { path, line, column, span }
    }
}
