//! Findings as workflow commands of GitHub Actions.

use kfpod_driver::Severity;

use super::{Entry, Report, printable};

pub(super) fn write(report: &Report) -> String {
    let annotation = |Entry { file, finding, .. }: &Entry| {
        let command = match finding.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Note => "notice",
        };
        let file = escape(file.trim_start_matches("./")).replace(':', "%3A").replace(',', "%2C");
        let (line, column) = (finding.location.line, finding.location.column);
        format!(
            "::{command} file={file},line={line},col={column},title={}::{}\n",
            finding.rule,
            escape(&finding.paragraph())
        )
    };
    report.entries.iter().map(annotation).collect::<String>() + &report.summary()
}

fn escape(text: &str) -> String {
    printable(&text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A"))
}
