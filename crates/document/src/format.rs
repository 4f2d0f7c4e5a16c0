//! What decoding takes out of a file's text, and how to put it back.

use std::ops::Range;

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

/// Bytes of a text, and what replaces them.
pub(crate) type Patch = (Range<usize>, String);

/// A file's encoding and line ends.
#[derive(Clone, Debug, Default)]
pub(crate) struct Format {
    /// The encoding that the byte order mark names, if there is a mark.
    marked: Option<&'static Encoding>,
    /// How each line ends. Empty if all end in `\n`.
    line_ends: Vec<LineEnd>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum LineEnd {
    Lf,
    CrLf,
    Cr,
}

impl LineEnd {
    const ALL: [Self; 3] = [Self::Cr, Self::CrLf, Self::Lf];

    fn as_str(self) -> &'static str {
        match self {
            Self::Lf => "\n",
            Self::CrLf => "\r\n",
            Self::Cr => "\r",
        }
    }
}

impl Format {
    /// The format of a file whose `bytes` decode to `text`, and that text with `\n` for each line end.
    pub(crate) fn normalize(bytes: &[u8], text: String) -> (Self, String) {
        let marked = Encoding::for_bom(bytes).map(|(encoding, _)| encoding);
        if !text.contains('\r') {
            return (Self { marked, line_ends: Vec::new() }, text);
        }
        let bytes = text.as_bytes();
        let line_ends = bytes.iter().enumerate().filter_map(|(at, byte)| match byte {
            b'\n' if bytes[..at].ends_with(b"\r") => Some(LineEnd::CrLf),
            b'\n' => Some(LineEnd::Lf),
            b'\r' if bytes.get(at + 1) != Some(&b'\n') => Some(LineEnd::Cr),
            _ => None,
        });
        let format = Self { marked, line_ends: line_ends.collect() };
        (format, text.replace("\r\n", "\n").replace('\r', "\n"))
    }

    /// The file's bytes after some patches to its normalized text, which are in order and do not
    /// overlap. A new line ends as most of the file's lines do.
    pub(crate) fn encode(&self, text: &str, patches: &[Patch]) -> Vec<u8> {
        let count = |end: &LineEnd| self.line_ends.iter().filter(|other| *other == end).count();
        let usual = LineEnd::ALL.into_iter().max_by_key(count).unwrap_or(LineEnd::Lf);
        let mut out = String::from(if self.marked.is_some() { "\u{feff}" } else { "" });
        let (mut line_ends, mut copied) = (self.line_ends.iter().copied(), 0);
        let last = (text.len()..text.len(), String::new());
        for (bytes, replacement) in patches.iter().chain([&last]) {
            let [kept, replaced] =
                [copied..bytes.start, bytes.clone()].map(|part| text.get(part).unwrap_or_default());
            push_lines(kept, || line_ends.next().unwrap_or(usual), &mut out);
            replaced.matches('\n').for_each(|_| _ = line_ends.next());
            push_lines(replacement, || usual, &mut out);
            copied = bytes.end;
        }
        if self.marked == Some(UTF_16LE) {
            out.encode_utf16().flat_map(u16::to_le_bytes).collect()
        } else if self.marked == Some(UTF_16BE) {
            out.encode_utf16().flat_map(u16::to_be_bytes).collect()
        } else {
            out.into_bytes()
        }
    }
}

fn push_lines(text: &str, mut next_end: impl FnMut() -> LineEnd, out: &mut String) {
    for line in text.split_inclusive('\n') {
        match line.strip_suffix('\n') {
            Some(content) => out.extend([content, next_end().as_str()]),
            None => out.push_str(line),
        }
    }
}
