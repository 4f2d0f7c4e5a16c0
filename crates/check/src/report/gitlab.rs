//! Findings as a Code Quality report of GitLab.

use std::collections::HashMap;
use std::hash::Hasher;

use kfpod_driver::Severity;
use kfpod_pipeline::without_group_numbers;
use kfpod_spec::without_iterations;
use serde_json::{Value, json};

use super::{Entry, Failure, Report};

pub(super) fn write(report: &Report) -> Value {
    let mut counts: HashMap<String, usize> = HashMap::new();
    // `identity` has no line and no index in a list, so a finding keeps its fingerprint when it moves.
    let mut issue = |name: &str,
                     identity: String,
                     description: &str,
                     severity: &str,
                     (file, line): (&str, usize)| {
        let file = file.trim_start_matches("./");
        let identity = format!("{name}\0{file}\0{identity}");
        let count = counts.entry(identity.clone()).and_modify(|count| *count += 1).or_default();
        let mut hash = fnv::FnvHasher::default();
        hash.write(format!("{identity}\0{count}").as_bytes());
        json!({
            "check_name": name,
            "description": description,
            "fingerprint": format!("{:016x}", hash.finish()),
            "severity": severity,
            "location": {"path": file, "lines": {"begin": line}},
        })
    };
    let mut issues = Vec::new();
    for failure in &report.failures {
        let place = (failure.file.as_deref().unwrap_or("."), failure.line_and_column().0);
        issues.push(issue(Failure::NAME, String::new(), &failure.message, "blocker", place));
    }
    for entry @ Entry { finding, .. } in &report.entries {
        let severity = match finding.severity {
            Severity::Error => "major",
            Severity::Warning => "minor",
            Severity::Note => "info",
        };
        let task =
            without_group_numbers(&without_iterations(finding.task.as_deref().unwrap_or_default()));
        let identity =
            format!("{task}\0{}", finding.location.path.fields().collect::<Vec<_>>().join("."));
        // The other places have lines, and GitLab shows a description as one line.
        let task = finding.task_list().map(|tasks| format!("{tasks}: ")).unwrap_or_default();
        let description =
            format!("{}{task}{} (help: {})", entry.cell(), finding.message, finding.help);
        issues.push(issue(
            &finding.name(),
            identity,
            &description,
            severity,
            (entry.file(), finding.location.in_file().0),
        ));
    }
    issues.into()
}
