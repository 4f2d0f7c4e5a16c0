//! Findings as workflow commands of GitHub Actions.

use kfpod_document::printable;
use kfpod_driver::Severity;

use super::{Entry, Failure, Report};

pub(super) fn write(report: &Report) -> String {
    let annotation = |entry @ Entry { finding, .. }: &Entry| {
        let command = match finding.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Note => "notice",
        };
        let file = file_property(entry.file());
        let (line, column) = finding.location.in_file();
        format!(
            "::{command} file={file},line={line},col={column},title={}::{}\n",
            finding.name(),
            escape(&entry.paragraph(report))
        )
    };
    let lines = report.failures.iter().map(failure).chain(report.entries.iter().map(annotation));
    lines.collect::<String>() + &report.left_out() + &report.summary()
}

fn failure(failure: &Failure) -> String {
    let (line, column) = failure.line_and_column();
    let place = failure
        .file
        .as_ref()
        .map(|file| format!("file={},line={line},col={column},", file_property(file)));
    format!(
        "::error {}title={}::{}\n",
        place.unwrap_or_default(),
        Failure::NAME,
        escape(&failure.message)
    )
}

fn file_property(file: &str) -> String {
    escape(file.trim_start_matches("./")).replace(':', "%3A").replace(',', "%2C")
}

fn escape(text: &str) -> String {
    printable(&text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A"))
}
