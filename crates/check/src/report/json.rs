//! Findings as JSON.

use serde_json::{Value, json};

use super::{Entry, Report};

pub(super) fn write(report: &Report) -> Value {
    let finding = |Entry { file, finding, .. }: &Entry| {
        json!({
            "rule": finding.rule.name(),
            "severity": finding.severity.to_string(),
            "message": finding.message,
            "help": finding.help,
            "file": file,
            "line": finding.location.line,
            "column": finding.location.column,
            "task": finding.task,
            "tasks": finding.tasks,
            "stage": finding.stage.map(|stage| stage.to_string()),
            "origin": finding.origin.as_ref().map(|origin| json!({"line": origin.line, "column": origin.column})),
        })
    };
    json!({"findings": report.entries.iter().map(finding).collect::<Value>()})
}
