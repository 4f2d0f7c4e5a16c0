//! Findings as JSON.

use kfpod_document::serialize_masked;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::{Entry, Failure, Report};
use crate::{Backend, Finding, Location};

/// The document of `kfpod check --format json`.
impl Serialize for Report {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serialize_masked(&write(self), serializer)
    }
}

/// An item of `findings` in that document. A `file` is null where it is the pipeline's own, whose name
/// only a [`Report`] knows.
impl Serialize for Finding {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serialize_masked(&finding(self, None, &[]), serializer)
    }
}

pub(super) fn write(report: &Report) -> Value {
    let entry = |entry: &Entry| finding(&entry.finding, Some(&entry.file), &report.backends);
    let findings = report.failures.iter().map(failure).chain(report.entries.iter().map(entry));
    let mut document = json!({
        "findings": findings.collect::<Value>(),
        "backends": names(&report.backends),
        "failsOn": names(&report.fails_on()),
    });
    if report.ignored > 0 {
        document["ignored"] = report.ignored.into();
    }
    if !report.not_imported.is_empty() {
        document["notImported"] = report.not_imported.clone().into();
    }
    document
}

/// `file` is the checked one. A finding that names no release is one of all that are `covered`.
fn finding(finding: &Finding, file: Option<&str>, covered: &[Backend]) -> Value {
    let file_of = |at: &Location| json!(at.file.as_deref().or(file));
    let place = |at: &Location| {
        with_cell(json!({"file": file_of(at), "line": at.line, "column": at.column}), at)
    };
    let fields = json!({
        "rule": finding.name(),
        "severity": finding.severity.to_string(),
        "message": finding.message,
        "help": finding.help,
        "file": file_of(&finding.location),
        "line": finding.location.line,
        "column": finding.location.column,
        "task": finding.task,
        "tasks": finding.tasks,
        "stage": finding.stage.map(|stage| stage.to_string()),
        "backends": names(if finding.backends.is_empty() { covered } else { &finding.backends }),
        "fixable": finding.is_fixable,
        "origin": finding.other_places().next().map(|(at, _)| place(at)),
        "taskLocation": finding.task_location.as_ref().map(place),
    });
    with_cell(fields, &finding.location)
}

fn with_cell(mut fields: Value, at: &Location) -> Value {
    if let Some(cell) = at.cell {
        fields["cell"] = cell.into();
    }
    fields
}

fn names(releases: &[Backend]) -> Value {
    releases.iter().map(Backend::to_string).collect()
}

/// It has every field of a finding.
fn failure(failure: &Failure) -> Value {
    let (line, column) = failure.line_and_column();
    json!({
        "rule": Failure::NAME,
        "severity": "error",
        "message": failure.message,
        "help": Failure::HELP,
        "file": failure.file,
        "line": line,
        "column": column,
        "task": null,
        "tasks": [],
        "stage": null,
        "backends": [],
        "fixable": false,
        "origin": null,
        "taskLocation": null,
    })
}
