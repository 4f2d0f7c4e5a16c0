//! Findings in the style of rustc.

use std::fmt;

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use kfpod_document::{mask_credentials, printable};
use kfpod_driver::Severity;

use super::{Entry, Report};
use crate::Finding;
use crate::location::{Excerpt, Location};

/// What `kfpod check` prints, without colours.
impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&mask_credentials(&write(self, false)))
    }
}

/// As in a [`Report`], with `<pipeline>` for the name of the file.
impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let entry = Entry { file: "<pipeline>".to_owned(), finding: self.clone() };
        let text = Renderer::plain().render(&[group(&Report::default(), &entry)]);
        f.write_str(&mask_credentials(&text))
    }
}

pub(super) fn write(report: &Report, colored: bool) -> String {
    let renderer = if colored { Renderer::styled() } else { Renderer::plain() };
    let findings =
        report.entries.iter().map(|entry| renderer.render(&[group(report, entry)]) + "\n\n");
    findings.collect::<String>() + &report.left_out() + &report.summary()
}

fn group<'a>(report: &Report, entry: &'a Entry) -> Group<'a> {
    let finding = &entry.finding;
    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let mut group =
        Group::with_title(level.primary_title(printable(&finding.message)).id(finding.name()));
    let task = finding.task_list().map(|tasks| format!("in {}", printable(&tasks)));
    let location = &finding.location;
    group = match snippet(entry, location, AnnotationKind::Primary, task.clone()) {
        Some(snippet) => group.element(snippet),
        None => {
            let place = Origin::path(printable(&location.with_cell(entry.file_of(location))));
            let place = if location.is_in_text {
                place.line(location.line).char_column(location.column)
            } else {
                place
            };
            let field = printable(&location.path.to_string());
            group
                .element(place)
                .element(Level::NOTE.message(format!("at {field} {}", task.unwrap_or_default())))
        }
    };
    let others = finding.other_places().filter_map(|(place, label)| {
        snippet(entry, place, AnnotationKind::Context, Some(label.to_owned()))
    });
    let releases = report.releases_of(finding).map(|releases| Level::NOTE.message(releases));
    group
        .elements(others)
        .elements(releases)
        .elements(finding.is_fixable.then(|| Level::NOTE.message("`kfpod fix` repairs this")))
        .element(Level::HELP.message(printable(&finding.help)))
}

fn snippet<'a>(
    entry: &Entry,
    location: &'a Location,
    kind: AnnotationKind,
    label: Option<String>,
) -> Option<Snippet<'a, Annotation<'a>>> {
    let Excerpt { line, value } = location.excerpt.as_ref()?;
    let snippet = Snippet::source(line)
        .path(printable(&location.with_cell(entry.file_of(location))))
        .line_start(location.line);
    Some(snippet.annotation(kind.span(value.clone()).label(label)))
}
