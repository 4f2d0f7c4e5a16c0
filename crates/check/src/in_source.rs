//! From a place in a component's source to the compiled file, and to the author's function.

use std::ops::Range;

use kfpod_spec::Spec;
use kfpod_types::FieldPath;

use crate::location::Location;

/// A place in a function. The SDK removes indentation, so columns count from the line's end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct InFunction {
    pub(crate) name: String,
    /// From 0, which is the line of `def`.
    pub(crate) line: usize,
    /// The bytes of the line that follow the place's start.
    pub(crate) after_start: usize,
    pub(crate) after_end: usize,
}

/// A source, and the scalar that holds it.
///
/// Quoting and folding add and remove only white space and escapes, so the other characters of the
/// two match one to one.
pub(crate) struct Source<'p> {
    pipeline: &'p Spec,
    path: FieldPath,
    text: &'p str,
    /// The offsets of the source's visible characters.
    visible: Vec<usize>,
    /// The bytes of the file that spell each of them.
    written: Vec<Range<usize>>,
    /// The offset of each line, and the index of the last line up to it that starts a function.
    lines: Vec<(usize, Option<usize>)>,
}

impl<'p> Source<'p> {
    pub(crate) fn new(pipeline: &'p Spec, path: FieldPath, text: &'p str) -> Self {
        let scalar = pipeline.text().zip(pipeline.locate(&path));
        let written = scalar
            .and_then(|(file, span)| Some(spellings(file.as_str().get(span.clone())?, span.start)));
        let visible = text.char_indices().filter(|(_, c)| !c.is_whitespace()).map(|(at, _)| at);
        let (mut lines, mut start, mut function) = (Vec::new(), 0, None);
        for (index, line) in text.split_inclusive('\n').enumerate() {
            function = line.starts_with("def ").then_some(index).or(function);
            lines.push((start, function));
            start += line.len();
        }
        let (visible, written) = (visible.collect(), written.unwrap_or_default());
        Self { pipeline, path, text, visible, written, lines }
    }

    /// Where the first line of the span is in the file, or else where the scalar is.
    pub(crate) fn location(&self, span: &Range<usize>) -> Location {
        let exact = || {
            // A block's header comes before the source.
            let header = self.written.len().checked_sub(self.visible.len())?;
            let index = |offset| header + self.visible.partition_point(|at| *at < offset);
            let written = self
                .written
                .get(index(span.start)..index(span.end.min(self.line_end(span.start))))?;
            let place = (self.pipeline.text()?, written.first()?.start..written.last()?.end);
            Some(Location::new(None, Some(place), self.path.clone()))
        };
        exact().unwrap_or_else(|| Location::of(self.pipeline, self.path.clone()))
    }

    pub(crate) fn in_function(&self, span: &Range<usize>) -> Option<InFunction> {
        let line = self.lines.partition_point(|(start, _)| *start <= span.start).checked_sub(1)?;
        let first = self.lines[line].1?;
        let name = self.text[self.lines[first].0 + "def ".len()..].split(['(', '[']).next()?;
        let end = self.line_end(span.start);
        Some(InFunction {
            name: name.trim().to_owned(),
            line: line - first,
            after_start: end - span.start,
            after_end: end.saturating_sub(span.end),
        })
    }

    fn line_end(&self, offset: usize) -> usize {
        let rest = self.text.get(offset..).unwrap_or_default();
        offset + rest.find('\n').unwrap_or(rest.len())
    }
}

/// The spelling of each visible character of a scalar of YAML or JSON that starts at `base`.
fn spellings(scalar: &str, base: usize) -> Vec<Range<usize>> {
    let quote = scalar.chars().next().filter(|c| matches!(c, '"' | '\''));
    let mut at = usize::from(quote.is_some());
    let (mut found, end) = (Vec::new(), scalar.len() - at);
    while let Some(rest) = scalar.get(at..end)
        && let Some(first) = rest.chars().next()
    {
        let (length, is_visible) = match (quote, first) {
            (Some('\''), '\'') => (2, true),
            (Some('"'), '\\') => {
                let digits = match rest.chars().nth(1) {
                    Some('x') => 2,
                    Some('u') => 4,
                    Some('U') => 8,
                    _ => 0,
                };
                let code =
                    rest.get(2..2 + digits).and_then(|hex| u32::from_str_radix(hex, 16).ok());
                let is_visible = match code {
                    // The first half of a surrogate pair stands for both.
                    Some(code) => {
                        char::from_u32(code).map_or(code < 0xDC00, |c| !c.is_whitespace())
                    }
                    None => rest[1..].starts_with(['"', '\\', '/', '0', 'a', 'b', 'e']),
                };
                (2 + digits, is_visible)
            }
            _ => (first.len_utf8(), !first.is_whitespace()),
        };
        found.extend(is_visible.then_some(base + at..base + at + length));
        at += length;
    }
    found
}
