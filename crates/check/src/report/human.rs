//! Findings in the style of rustc.

use std::ops::Range;

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use kfpod_driver::Severity;
use kfpod_pipeline::Pipeline;

use super::{Entry, Report, printable};
use crate::Location;

/// The line of a file that holds a value.
#[derive(Clone, Debug)]
pub(super) struct Excerpt {
    line: String,
    number: usize,
    value: Range<usize>,
}

impl Excerpt {
    pub(super) fn of(pipeline: &Pipeline, location: &Location) -> Option<Self> {
        // A file of JSON can be one line, and each finding would hold a copy of it.
        const LONGEST: usize = 2000;
        let (text, span) = (pipeline.text()?.as_str(), location.span.clone()?);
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
        let mut line = line.to_owned();
        crate::credential::hide(&mut line);
        // The renderer lays out tabs itself.
        let shown = |part: &str| part.split('\t').map(printable).collect::<Vec<_>>().join("\t");
        let value = shown(line.get(..value.start)?).len()..shown(line.get(..value.end)?).len();
        Some(Self { line: shown(&line), number: location.line, value })
    }

    fn snippet<'a>(
        &'a self,
        file: &'a str,
        kind: AnnotationKind,
        label: Option<String>,
    ) -> Snippet<'a, Annotation<'a>> {
        Snippet::source(&self.line)
            .path(file)
            .line_start(self.number)
            .annotation(kind.span(self.value.clone()).label(label))
    }
}

pub(super) fn write(report: &Report, colored: bool) -> String {
    let renderer = if colored { Renderer::styled() } else { Renderer::plain() };
    let findings = report
        .entries
        .iter()
        .map(|entry| renderer.render(&[group(entry, &printable(&entry.file))]) + "\n\n");
    findings.collect::<String>() + &report.left_out() + &report.summary()
}

fn group<'a>(
    Entry { finding, excerpt, origin_excerpt, .. }: &'a Entry,
    file: &'a str,
) -> Group<'a> {
    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let mut group =
        Group::with_title(level.primary_title(printable(&finding.message)).id(finding.rule.name()));
    let task = finding.task_list().map(|tasks| format!("in {}", printable(&tasks)));
    group = match excerpt {
        Some(excerpt) => group.element(excerpt.snippet(file, AnnotationKind::Primary, task)),
        None => {
            let location = &finding.location;
            let place = Origin::path(file);
            let place = if location.span.is_some() {
                place.line(location.line).char_column(location.column)
            } else {
                place
            };
            group.element(place).element(Level::NOTE.message(format!(
                "at {} {}",
                printable(&location.path.to_string()),
                task.unwrap_or_default()
            )))
        }
    };
    if let Some(origin) = origin_excerpt {
        group = group.element(origin.snippet(
            file,
            AnnotationKind::Context,
            Some("the value comes from here".to_owned()),
        ));
    }
    group.element(Level::HELP.message(printable(&finding.help)))
}
