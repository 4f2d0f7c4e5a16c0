//! Findings as JSON.

use crate::Backend;
use serde_json::{Value, json};

use super::{Entry, Failure, Report};
use crate::Location;

pub(super) fn write(report: &Report) -> Value {
    let finding = |entry @ Entry { finding, .. }: &Entry| {
        let place = |at: &Location| {
            with_cell(json!({"file": entry.file_of(at), "line": at.line, "column": at.column}), at)
        };
        let fields = json!({
            "rule": finding.name(),
            "severity": finding.severity.to_string(),
            "message": finding.message,
            "help": finding.help,
            "file": entry.file(),
            "line": finding.location.line,
            "column": finding.location.column,
            "task": finding.task,
            "tasks": finding.tasks,
            "stage": finding.stage.map(|stage| stage.to_string()),
            "backends": names(if finding.backends.is_empty() { &report.backends } else { &finding.backends }),
            "fixable": finding.is_fixable,
            "origin": finding.other_places().next().map(|(at, _)| place(at)),
            "taskLocation": finding.task_location.as_ref().map(place),
        });
        with_cell(fields, &finding.location)
    };
    let findings = report.failures.iter().map(failure).chain(report.entries.iter().map(finding));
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
