//! Where a finding points.

use std::ops::Range;

use kfpod_document::{Text, mask_credentials, printable};
use kfpod_spec::Spec;
use kfpod_types::FieldPath;

/// A field, and where it stands in a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// The field.
    pub path: FieldPath,
    /// The file, if it is another than the pipeline's.
    pub file: Option<String>,
    /// In a notebook, the cell that has the line. All cells count, from 1.
    pub cell: Option<usize>,
    /// From 1. It is 1 in a binary file.
    pub line: usize,
    /// In characters, from 1.
    pub column: usize,
    pub(crate) is_in_text: bool,
    pub(crate) excerpt: Option<Excerpt>,
}

impl Location {
    /// Whether the file is text, so that the line and the column mean something.
    pub fn is_in_text(&self) -> bool {
        self.is_in_text
    }

    pub(crate) fn is_at(&self, other: &Self) -> bool {
        (&self.file, self.cell, self.line, self.column)
            == (&other.file, other.cell, other.line, other.column)
    }

    /// The line and the column for a viewer that shows the file as text, and so knows no cells.
    pub(crate) fn in_file(&self) -> (usize, usize) {
        if self.cell.is_some() { (1, 1) } else { (self.line, self.column) }
    }

    /// The name of its file, with the cell as in `flow.ipynb:cell 2`.
    pub fn with_cell(&self, file: &str) -> String {
        self.cell.map_or_else(|| file.to_owned(), |cell| format!("{file}:cell {cell}"))
    }

    pub(crate) fn of(pipeline: &Spec, path: FieldPath) -> Self {
        Self::new(None, pipeline.text().zip(pipeline.locate(&path)), path)
    }

    /// `place` is the file's text, and the bytes of it that hold the field.
    pub(crate) fn new(
        file: Option<&str>,
        place: Option<(&Text, Range<usize>)>,
        path: FieldPath,
    ) -> Self {
        let (line, column) =
            place.as_ref().map_or((1, 1), |(text, span)| text.position(span.start));
        let (file, is_in_text) = (file.map(str::to_owned), place.is_some());
        let excerpt = place.and_then(|(text, span)| Excerpt::of(text.as_str(), span));
        Self { path, file, cell: None, line, column, is_in_text, excerpt }
    }
}

/// The line of a file that holds a value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Excerpt {
    pub(crate) line: String,
    pub(crate) value: Range<usize>,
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
        let line = mask_credentials(line);
        // The renderer lays out tabs itself.
        let shown = |part: &str| part.split('\t').map(printable).collect::<Vec<_>>().join("\t");
        let value = shown(line.get(..value.start)?).len()..shown(line.get(..value.end)?).len();
        Some(Self { line: shown(&line), value })
    }
}
