//! Decides which values a parser passes over, and bounds those that it keeps.

use std::ops::Range;

use crate::node::{Content, Node};
use crate::scalar::Scalar;
use crate::{Fault, limits};

/// Takes the key above a map, which is empty at the top and in a list, and one of the map's own keys.
pub(crate) type IsUnused = fn(&str, &str) -> bool;

pub(crate) struct Pruner {
    pub(crate) is_unused: Option<IsUnused>,
    kept: usize,
}

impl Pruner {
    pub(crate) fn new(is_unused: Option<IsUnused>) -> Self {
        Self { is_unused, kept: 0 }
    }

    /// Whether to pass over the next child of a map, whose children so far start at `first` in
    /// `pending`. `has_key` says that the map is a value in another one, whose key is then before them.
    pub(crate) fn skips(&self, pending: &[Node], first: usize, has_key: bool) -> bool {
        let Some((is_unused, key)) = self.is_unused.zip(pending.last()) else { return false };
        let above = first.checked_sub(1).filter(|_| has_key).and_then(|index| pending.get(index));
        is_value(pending, first)
            && key.key_text() != "<<"
            && is_unused(above.map_or("", Node::key_text), key.key_text())
    }

    /// Counts a value that is kept.
    pub(crate) fn keep(&mut self) -> Result<(), Fault> {
        self.kept += 1;
        limits::check_value_count(self.kept)
    }
}

/// Whether the next child of a map is a value, and not a key.
pub(crate) fn is_value(pending: &[Node], first: usize) -> bool {
    (pending.len() - first) % 2 == 1
}

/// What stands for a value that was passed over.
pub(crate) fn stand_in(span: Range<usize>) -> Node {
    Node { span, content: Content::Scalar("".into(), Scalar::Null) }
}
