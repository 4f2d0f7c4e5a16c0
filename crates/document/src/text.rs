//! A file's bytes as text, and positions in it.

use std::sync::OnceLock;

use memchr::{memchr_iter, memrchr};

use crate::format::Format;
use crate::{Fault, limits};
use crate::{Node, json, parse};

/// How many bytes lie between two entries of [`Text::positions`].
const BLOCK: usize = 256;

/// The text of a file. Spans count its bytes.
#[derive(Clone, Debug, Default)]
pub struct Text {
    text: String,
    pub(crate) format: Format,
    /// The position at the start of each block. A file of JSON can be one line, and an index of lines,
    /// such as the line-index crate, scans that line's non-ASCII characters on every look-up.
    positions: OnceLock<Vec<(usize, usize)>>,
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
        let (format, text) = Format::normalize(bytes, text.into_owned());
        Ok(Self { text, format, ..Self::default() })
    }

    /// The whole text.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Parses a stream of YAML documents or JSON values. Empty documents are left out, and aliases
    /// and `<<` are expanded. A duplicate key is an error.
    pub fn documents(&self) -> Result<Vec<Node>, Fault> {
        limits::check_document_size(&self.text)?;
        json::documents(&self.text, None).unwrap_or_else(|| parse::documents(&self.text, None))
    }

    /// Like [`Text::documents`], for a large file of which little is needed. Only what is kept counts
    /// towards the limit on size.
    ///
    /// `is_unused` gets the key above a map, which is empty at the top and in a list, and one of the
    /// map's own keys. Where it says so, that key's value is null, unless it lies under an anchor.
    ///
    /// ```
    /// let text = kfpod_document::Text::decode(b"status: {images: [a, b], phase: Running}")?;
    /// let documents = text.documents_without(|above, key| (above, key) == ("status", "images"))?;
    /// assert_eq!(documents[0].to_json().to_string(), r#"{"status":{"images":null,"phase":"Running"}}"#);
    /// # Ok::<(), kfpod_document::Fault>(())
    /// ```
    pub fn documents_without(&self, is_unused: fn(&str, &str) -> bool) -> Result<Vec<Node>, Fault> {
        json::documents(&self.text, Some(is_unused))
            .unwrap_or_else(|| parse::documents(&self.text, Some(is_unused)))
    }

    /// The line and the column, in characters and both from 1, of a byte offset.
    pub fn position(&self, offset: usize) -> (usize, usize) {
        let (bytes, offset) = (self.text.as_bytes(), offset.min(self.text.len()));
        let positions = self.positions.get_or_init(|| {
            let ends = bytes.chunks(BLOCK).scan((1, 1), |position, block| {
                *position = advance(*position, block);
                Some(*position)
            });
            std::iter::once((1, 1)).chain(ends).collect()
        });
        advance(positions[offset / BLOCK], &bytes[offset - offset % BLOCK..offset])
    }
}

/// Like [`Text::decode`], but plain UTF-8 is not copied.
impl TryFrom<Vec<u8>> for Text {
    type Error = Fault;

    fn try_from(bytes: Vec<u8>) -> Result<Self, Fault> {
        match String::from_utf8(bytes) {
            Ok(text) if text.starts_with('\u{feff}') || text.contains('\0') => {
                Self::decode(text.as_bytes())
            }
            Ok(text) => {
                let (format, text) = Format::normalize(&[], text);
                Ok(Self { text, format, ..Self::default() })
            }
            Err(error) => Self::decode(error.as_bytes()),
        }
    }
}

/// The position after some UTF-8, which may start or end inside a character.
fn advance((line, column): (usize, usize), bytes: &[u8]) -> (usize, usize) {
    let line_ends = memchr_iter(b'\n', bytes).count();
    let last_line = &bytes[memrchr(b'\n', bytes).map_or(0, |end| end + 1)..];
    let characters = last_line.iter().filter(|&&byte| byte & 0xc0 != 0x80).count();
    (line + line_ends, characters + if line_ends == 0 { column } else { 1 })
}
