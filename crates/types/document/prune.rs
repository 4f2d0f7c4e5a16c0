//! Decides which values a parser passes over, and bounds those that it keeps.

use std::ops::Range;

use super::node::{Content, Node};
use super::scalar::Scalar;
use crate::{Fault, limits};

/// Takes the key above a map, which is empty at the top and in a list, and one of the map's own keys.
pub(super) type IsUnused = fn(&str, &str) -> bool;

pub(super) struct Pruner {
    pub(super) is_unused: Option<IsUnused>,
    kept: usize,
}

impl Pruner {
    pub(super) fn new(is_unused: Option<IsUnused>) -> Self {
        Self { is_unused, kept: 0 }
    }

    /// Whether to pass over the next child of a map, whose children so far start at `first` in
    /// `pending`. `has_key` says that the map is a value in another one, whose key is then before them.
    pub(super) fn skips(&self, pending: &[Node], first: usize, has_key: bool) -> bool {
        let Some((is_unused, key)) = self.is_unused.zip(pending.last()) else { return false };
        let above = first.checked_sub(1).filter(|_| has_key).and_then(|index| pending.get(index));
        is_value(pending, first)
            && key.key_text() != "<<"
            && is_unused(above.map_or("", Node::key_text), key.key_text())
    }

    /// Counts a value that is kept.
    pub(super) fn keep(&mut self) -> Result<(), Fault> {
        self.kept += 1;
        limits::check_value_count(self.kept)
    }
}

/// Whether the next child of a map is a value, and not a key.
pub(super) fn is_value(pending: &[Node], first: usize) -> bool {
    (pending.len() - first) % 2 == 1
}

/// What stands for a value that was passed over.
pub(super) fn stand_in(span: Range<usize>) -> Node {
    Node { span, content: Content::Scalar("".into(), Scalar::Null) }
}
