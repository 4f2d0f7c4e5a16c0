//! A file's bytes as text, and positions in it.

use std::sync::OnceLock;

use super::{Node, json, parse};
use crate::{Fault, limits};

/// How many bytes lie between two entries of [`Text::characters`].
const BLOCK: usize = 256;

/// The text of a file. Spans count its bytes.
#[derive(Clone, Debug, Default)]
pub struct Text {
    text: String,
    line_starts: OnceLock<Vec<usize>>,
    /// How many characters stand before each block. A file of JSON can be one line.
    characters: OnceLock<Vec<usize>>,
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
        Ok(Self { text, ..Self::default() })
    }

    /// The whole text.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Parses a stream of YAML documents or JSON values. Empty documents are left out, and aliases
    /// and `<<` are expanded. A duplicate key is an error.
    pub fn documents(&self) -> Result<Vec<Node>, Fault> {
        limits::check_document_size(&self.text)?;
        json::documents(&self.text).unwrap_or_else(|| parse::documents(&self.text))
    }

    /// The line and the column, in characters and both from 1, of a byte offset.
    pub fn position(&self, offset: usize) -> (usize, usize) {
        let starts = self.line_starts.get_or_init(|| {
            std::iter::once(0).chain(self.text.match_indices('\n').map(|(at, _)| at + 1)).collect()
        });
        let line = starts.partition_point(|&start| start <= offset);
        (line, self.characters_before(offset) - self.characters_before(starts[line - 1]) + 1)
    }

    fn characters_before(&self, offset: usize) -> usize {
        let count = |bytes: &[u8]| bytes.iter().filter(|&&byte| byte & 0xc0 != 0x80).count();
        let (bytes, offset) = (self.text.as_bytes(), offset.min(self.text.len()));
        let before_block = self.characters.get_or_init(|| {
            let sums = bytes.chunks(BLOCK).scan(0, |sum, block| {
                *sum += count(block);
                Some(*sum)
            });
            std::iter::once(0).chain(sums).collect()
        });
        before_block[offset / BLOCK] + count(&bytes[offset - offset % BLOCK..offset])
    }
}
