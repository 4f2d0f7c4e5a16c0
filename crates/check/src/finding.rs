//! One result of a check.

use std::ops::Range;

use kfpod_document::{Text, mask_credentials};
use kfpod_driver::Severity;
use kfpod_pipeline::{Pipeline, Stage};
use kfpod_types::FieldPath;

use crate::Rule;
use crate::report::Excerpt;

/// One error, warning or note, and how to mend it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// The rule that found it.
    pub rule: Rule,
    /// With the rule `policy`, the name of the site policy's rule.
    pub policy_rule: Option<String>,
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
    /// Where its value is written, if that is elsewhere: an input's default, or a constant. For
    /// the site policy it is the place of the rule.
    pub origin: Option<Location>,
    /// In Python, where the task is created, if that is elsewhere.
    pub task_location: Option<Location>,
}

impl Finding {
    pub(crate) fn new(
        rule: Rule,
        severity: Severity,
        (message, help): (String, String),
        location: Location,
    ) -> Self {
        Self {
            rule,
            policy_rule: None,
            severity,
            message: mask_credentials(&message).into_owned(),
            help: mask_credentials(&help).into_owned(),
            task: None,
            tasks: Vec::new(),
            stage: None,
            location,
            origin: None,
            task_location: None,
        }
    }

    /// What reports call it: the rule's name, or `policy/NAME`.
    pub fn name(&self) -> String {
        match &self.policy_rule {
            Some(name) => format!("{}/{name}", self.rule),
            None => self.rule.to_string(),
        }
    }

    /// What is at [`Self::origin`].
    pub(crate) fn origin_label(&self) -> &'static str {
        if self.policy_rule.is_some() { "the rule is here" } else { "the value comes from here" }
    }
}

/// A field, and where it stands in a file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// The field.
    pub path: FieldPath,
    /// The file, if it is another than the pipeline's.
    pub file: Option<String>,
    /// From 1. It is 1 in a binary file.
    pub line: usize,
    /// In characters, from 1.
    pub column: usize,
    pub(crate) is_in_text: bool,
    pub(crate) excerpt: Option<Excerpt>,
}

impl Location {
    /// Whether the file is text, so that the line and the column mean something.
    pub fn is_in_text(&self) -> bool {
        self.is_in_text
    }

    pub(crate) fn is_at(&self, other: &Self) -> bool {
        (&self.file, self.line, self.column) == (&other.file, other.line, other.column)
    }

    pub(crate) fn of(pipeline: &Pipeline, path: FieldPath) -> Self {
        Self::new(None, pipeline.text().zip(pipeline.locate(&path)), path)
    }

    /// `place` is the file's text, and the bytes of it that hold the field.
    pub(crate) fn new(
        file: Option<&str>,
        place: Option<(&Text, Range<usize>)>,
        path: FieldPath,
    ) -> Self {
        let (line, column) =
            place.as_ref().map_or((1, 1), |(text, span)| text.position(span.start));
        let (file, is_in_text) = (file.map(str::to_owned), place.is_some());
        let excerpt = place.and_then(|(text, span)| Excerpt::of(text.as_str(), span));
        Self { path, file, line, column, is_in_text, excerpt }
    }
}
