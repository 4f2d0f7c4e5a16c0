//! Findings as JUnit XML. Each file is a suite and each finding a test, which fails if it is an error.

use std::collections::BTreeMap;

use kfpod_document::printable;
use kfpod_driver::Severity;
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::{Entry, Failure, Report};

pub(super) fn write(report: &Report) -> String {
    let mut cases: BTreeMap<&str, Vec<TestCase>> =
        report.checked.iter().map(|file| (file.as_str(), Vec::new())).collect();
    for failure in &report.failures {
        let file = failure.file.as_deref().unwrap_or("kfpod");
        let status =
            not_passed(NonSuccessKind::Error, Failure::NAME, &failure.message, &failure.message);
        cases.entry(file).or_default().push(case(file, Failure::NAME, status));
    }
    for entry @ Entry { finding, .. } in &report.entries {
        let place = format!(
            "{}:{}:{}",
            finding.location.with_cell(entry.file()),
            finding.location.line,
            finding.location.column
        );
        let (rule, text) =
            (finding.name(), format!("{place}: {}: {}", finding.severity, entry.paragraph(report)));
        let name = format!("{rule} at {place}");
        cases.entry(&entry.file).or_default().push(if finding.severity == Severity::Error {
            case(
                &entry.file,
                &name,
                not_passed(NonSuccessKind::Failure, &rule, &finding.message, &text),
            )
        } else {
            let mut passed = case(&entry.file, &name, TestCaseStatus::success());
            passed.set_system_out(lines(&text));
            passed
        });
    }
    let mut all = quick_junit::Report::new("kfpod");
    for (file, cases) in cases {
        let mut suite = TestSuite::new(printable(file));
        let clean = cases.is_empty().then(|| case(file, "no findings", TestCaseStatus::success()));
        suite.add_test_cases(cases.into_iter().chain(clean));
        all.add_test_suite(suite);
    }
    // Writing to a string cannot fail. The schema of Jenkins' xUnit plugin has no `skipped` on the root.
    all.to_string().unwrap_or_default().replacen(r#" skipped="0""#, "", 1)
}

fn case(file: &str, name: &str, status: TestCaseStatus) -> TestCase {
    let mut case = TestCase::new(printable(name), status);
    case.set_classname(printable(file));
    case
}

fn not_passed(kind: NonSuccessKind, rule: &str, message: &str, text: &str) -> TestCaseStatus {
    let mut status = TestCaseStatus::non_success(kind);
    status.set_type(rule).set_message(printable(message)).set_description(lines(text));
    status
}

fn lines(text: &str) -> String {
    text.split('\n').map(printable).collect::<Vec<_>>().join("\n")
}
