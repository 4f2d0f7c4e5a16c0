//! One result of a check.

use std::ops::Range;

use kfpod_driver::Severity;
use kfpod_pipeline::Pipeline;
use kfpod_types::FieldPath;

use crate::Rule;

/// One fault, doubt or remark, and how to mend it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// The rule that found it.
    pub rule: Rule,
    /// The rule's severity, unless a [`Report`](crate::Report) changed it.
    pub severity: Severity,
    /// What happens, and why.
    pub message: String,
    /// The fix, in terms of the Python SDK.
    pub help: String,
    /// The path of the task, or of its first iteration that has the fault.
    pub task: Option<String>,
    /// The offending field.
    pub location: Location,
    /// Where its value is written, if that is elsewhere: an input's default, or a constant.
    pub origin: Option<Location>,
}

impl Finding {
    /// A finding about a field of `pipeline`, with its rule's severity.
    #[doc(hidden)]
    pub fn new(
        rule: Rule,
        pipeline: &Pipeline,
        task: Option<String>,
        path: FieldPath,
        message: String,
        help: String,
    ) -> Self {
        Self {
            rule,
            severity: rule.severity(),
            message,
            help,
            task,
            location: Location::of(pipeline, path),
            origin: None,
        }
    }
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
