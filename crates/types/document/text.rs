//! A file's bytes as text, and positions in it.

use std::sync::OnceLock;

use super::{Node, json, parse};
use crate::Fault;

/// The text of a file. Spans count its bytes.
#[derive(Clone, Debug, Default)]
pub struct Text {
    text: String,
    line_starts: OnceLock<Vec<usize>>,
}

impl Text {
    /// Reads UTF-8, or UTF-16 with a byte order mark. Line ends become `\n`.
    pub fn decode(bytes: &[u8]) -> Result<Self, Fault> {
        let (text, encoding, malformed) = encoding_rs::UTF_8.decode(bytes);
        if malformed || text.contains('\0') {
            let line =
                1 + text.split(['\u{fffd}', '\0']).next().unwrap_or_default().matches('\n').count();
            let encoding = encoding.name();
            return Err(Fault::new(format!(
                "line {line} is not {encoding} text; save the file as UTF-8"
            )));
        }
        let text = if text.contains('\r') {
            text.replace("\r\n", "\n").replace('\r', "\n")
        } else {
            text.into_owned()
        };
        Ok(Self { text, line_starts: OnceLock::new() })
    }

    /// The whole text.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Parses a stream of YAML documents or JSON values. Empty documents are left out, and aliases
    /// and `<<` are expanded. A duplicate key is an error.
    pub fn documents(&self) -> Result<Vec<Node>, Fault> {
        json::documents(&self.text).unwrap_or_else(|| parse::documents(&self.text))
    }

    /// The line and the column, in characters and both from 1, of a byte offset.
    pub fn position(&self, offset: usize) -> (usize, usize) {
        let starts = self.line_starts.get_or_init(|| {
            std::iter::once(0).chain(self.text.match_indices('\n').map(|(at, _)| at + 1)).collect()
        });
        let line = starts.partition_point(|&start| start <= offset);
        let before = self.text.get(starts[line - 1]..offset).unwrap_or_default();
        (line, before.chars().count() + 1)
    }
}
