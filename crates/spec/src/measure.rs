//! What every release asks about the same parts of a file: how large they are, and whether they hold `{{`.

use std::sync::{Mutex, PoisonError};

use foldhash::HashMap;
use kfpod_document::Node;
use kfpod_types::FieldPath;

/// The parts that have been measured. The runs of a pipeline share them.
#[derive(Debug, Default)]
pub(crate) struct Measures(Mutex<HashMap<FieldPath, Measure>>);

impl Measures {
    /// `find` gives the value at `path`, if the file has one.
    pub(crate) fn of<'n>(
        &self,
        path: &FieldPath,
        find: impl FnOnce() -> Option<&'n Node>,
    ) -> Measure {
        let known = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(measure) = known().get(path) {
            return *measure;
        }
        let mut measure = Measure::default();
        find().inspect(|node| measure.add(node));
        known().insert(path.clone(), measure);
        measure
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Measure {
    pub(crate) size: JsonSize,
    pub(crate) has_placeholder: bool,
}

impl Measure {
    fn add(&mut self, node: &Node) {
        self.size.bytes += 1;
        node.as_text().inspect(|text| self.add_text(text));
        node.as_list().unwrap_or_default().iter().for_each(|item| self.add(item));
        for (key, value) in node.entries().into_iter().flatten() {
            self.add_text(key);
            self.size.bytes += 1;
            self.add(value);
        }
    }

    fn add_text(&mut self, text: &str) {
        self.size.bytes += text.len() + 2;
        self.size.escapes += 2;
        let bytes = text.as_bytes();
        for (at, &byte) in
            bytes.iter().enumerate().filter(|(_, byte)| IS_SPECIAL[usize::from(**byte)])
        {
            let (longer, escapes) = escape(byte);
            self.size.bytes += longer;
            self.size.escapes += escapes;
            self.has_placeholder |= bytes[at..].starts_with(b"{{");
        }
    }
}

/// How many bytes longer JSON writes this one, and how many quotes and backslashes that takes.
const fn escape(byte: u8) -> (usize, usize) {
    match byte {
        b'"' | b'\\' => (1, 2),
        b'\n' | b'\t' => (1, 1),
        // Go writes these three as `\u003c` and the like.
        b'<' | b'>' | b'&' => (5, 1),
        _ => (0, 0),
    }
}

/// Most texts are too short for a vectorised search to pay.
const IS_SPECIAL: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0);
    while byte < table.len() {
        table[byte] = escape(byte as u8).0 > 0 || byte as u8 == b'{';
        byte += 1;
    }
    table
};

/// The size of a value as JSON.
#[derive(Clone, Copy, Debug, Default)]
pub struct JsonSize {
    /// Its length.
    pub bytes: usize,
    /// Its quotes and backslashes.
    escapes: usize,
}

impl JsonSize {
    /// The size of this many bytes that need no escapes.
    pub fn of_text(bytes: usize) -> Self {
        Self { bytes, escapes: 0 }
    }

    /// Its size as a string inside other JSON.
    pub fn quoted(self) -> usize {
        self.bytes + self.escapes
    }
}
