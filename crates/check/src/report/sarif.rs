//! Findings as a SARIF 2.1.0 log.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{Entry, Failure, Report};
use crate::{Location, Rule};

const NOT_IN_A_PATH: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.').remove(b'~');

pub(super) fn write(report: &Report) -> Value {
    let rule = |rule: Rule| {
        json!({
            "id": rule.name(),
            "shortDescription": {"text": rule.summary()},
            "fullDescription": {"text": rule.why()},
            "help": {"text": rule.explanation(), "markdown": rule.explanation()},
            "defaultConfiguration": {"level": rule.severity().to_string()},
        })
    };
    let results = report
        .failures
        .iter()
        .filter_map(failure)
        .chain(report.entries.iter().map(|entry| result(report, entry)));
    // GitHub refuses a whole log for one result that has no location.
    let of_the_run = report.failures.iter().filter(|failure| failure.file.is_none());
    let notifications =
        of_the_run.map(|failure| json!({"level": "error", "message": message(&failure.message)}));
    let mut invocation = json!({"executionSuccessful": report.failures.is_empty()});
    if let notifications @ [_, ..] = &*Vec::from_iter(notifications) {
        invocation["toolExecutionNotifications"] = notifications.into();
    }
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "kfpod", "version": env!("CARGO_PKG_VERSION"), "rules": Rule::all().map(rule).collect::<Value>()}},
            "columnKind": "unicodeCodePoints",
            "results": results.collect::<Value>(),
            "invocations": [invocation],
        }],
    })
}

fn result(report: &Report, entry @ Entry { finding, .. }: &Entry) -> Value {
    let physical = |at: &Location| physical_location(entry.file_of(at), at.in_file());
    let others = finding
        .other_places()
        .map(|(at, label)| json!({"physicalLocation": physical(at), "message": {"text": label}}));
    json!({
        "ruleId": finding.name(),
        "level": finding.severity.to_string(),
        "message": message(&entry.paragraph(report)),
        "locations": [{"physicalLocation": physical(&finding.location)}],
        "relatedLocations": others.collect::<Value>(),
    })
}

fn failure(failure: &Failure) -> Option<Value> {
    let location = physical_location(failure.file.as_ref()?, failure.line_and_column());
    Some(json!({
        "ruleId": Failure::NAME,
        "level": "error",
        "message": message(&failure.message),
        "locations": [{"physicalLocation": location}],
    }))
}

fn physical_location(file: &str, (line, column): (usize, usize)) -> Value {
    let uri = utf8_percent_encode(file, NOT_IN_A_PATH).to_string();
    let uri = if file.starts_with('/') { format!("file://{uri}") } else { uri };
    json!({"artifactLocation": {"uri": uri}, "region": {"startLine": line, "startColumn": column}})
}

/// A viewer reads `[text](target)` as a link, and `{0}` as a placeholder.
fn message(text: &str) -> Value {
    json!({"text": text.replace('[', r"\[").replace(']', r"\]").replace('{', "{{").replace('}', "}}")})
}
