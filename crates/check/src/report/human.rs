//! Findings in the style of rustc.

use std::ops::Range;

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use kfpod_driver::Severity;

use super::{Entry, Report};
use crate::Location;
use kfpod_document::printable;

/// The line of a file that holds a value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Excerpt {
    line: String,
    value: Range<usize>,
}

impl Excerpt {
    pub(crate) fn of(text: &str, span: Range<usize>) -> Option<Self> {
        // A file of JSON can be one line, and each finding would hold a copy of it.
        const LONGEST: usize = 2000;
        let near = text.floor_char_boundary(span.start.saturating_sub(LONGEST))
            ..text.floor_char_boundary(span.start + 2 * LONGEST);
        let start = text
            .get(near.start..span.start)?
            .rfind('\n')
            .map(|end| near.start + end + 1)
            .or((near.start == 0).then_some(0))?;
        let line =
            text.get(start..near.end)?.lines().next().filter(|line| line.len() <= LONGEST)?;
        let value = (span.start - start).min(line.len())..(span.end - start).min(line.len());
        // The renderer can cut a long line inside a token, where it would no longer be recognised.
        let line = kfpod_document::mask_credentials(line);
        // The renderer lays out tabs itself.
        let shown = |part: &str| part.split('\t').map(printable).collect::<Vec<_>>().join("\t");
        let value = shown(line.get(..value.start)?).len()..shown(line.get(..value.end)?).len();
        Some(Self { line: shown(&line), value })
    }
}

pub(super) fn write(report: &Report, colored: bool) -> String {
    let renderer = if colored { Renderer::styled() } else { Renderer::plain() };
    let findings = report.entries.iter().map(|entry| renderer.render(&[group(entry)]) + "\n\n");
    findings.collect::<String>() + &report.left_out() + &report.summary()
}

fn group(entry: &Entry) -> Group<'_> {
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
            let place = Origin::path(printable(entry.file_of(location)));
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
    group.elements(others).element(Level::HELP.message(printable(&finding.help)))
}

fn snippet<'a>(
    entry: &Entry,
    location: &'a Location,
    kind: AnnotationKind,
    label: Option<String>,
) -> Option<Snippet<'a, Annotation<'a>>> {
    let Excerpt { line, value } = location.excerpt.as_ref()?;
    let snippet =
        Snippet::source(line).path(printable(entry.file_of(location))).line_start(location.line);
    Some(snippet.annotation(kind.span(value.clone()).label(label)))
}
