//! Builds the tree from JSON.
//!
//! The YAML parser would refuse some of it: a key of over 1024 characters, or a raw DEL in a string.

use std::vec::Drain;

use serde::de::IgnoredAny;

use crate::Fault;
use crate::limits::check_depth;
use crate::node::{Content, Node};
use crate::parse::map;
use crate::prune::{self, IsUnused, Pruner};
use crate::scalar::Scalar;

/// The values, if the whole text is JSON objects or arrays, one after another or with `---` lines between.
pub(crate) fn documents(
    text: &str,
    is_unused: Option<IsUnused>,
) -> Option<Result<Vec<Node>, Fault>> {
    let mut rest = text;
    loop {
        rest = rest.trim_start_matches([' ', '\t', '\n']);
        let before = &text[..text.len() - rest.len()];
        if rest.is_empty() {
            let mut builder =
                Builder { text, at: 0, pending: Vec::new(), pruner: Pruner::new(is_unused) };
            return Some(builder.children(0, false, false).map(Vec::from_iter));
        } else if rest.starts_with(['{', '[']) {
            let mut stream = serde_json::Deserializer::from_str(rest).into_iter::<IgnoredAny>();
            stream.next()?.ok()?;
            rest = rest.get(stream.byte_offset()..)?;
        } else {
            let starts_a_line = before.is_empty() || before.ends_with('\n');
            rest = rest.strip_prefix("---\n").filter(|_| starts_a_line)?;
        }
    }
}

/// Walks text whose syntax serde_json has checked, so commas and colons tell it nothing.
struct Builder<'a> {
    text: &'a str,
    at: usize,
    /// The children so far of every list and map that is open.
    pending: Vec<Node>,
    pruner: Pruner,
}

impl Builder<'_> {
    /// The values up to the next closing bracket, or the end of the text.
    fn children(
        &mut self,
        depth: usize,
        is_map: bool,
        has_key: bool,
    ) -> Result<Drain<'_, Node>, Fault> {
        let first = self.pending.len();
        while let Some(&byte) = self.text.as_bytes().get(self.at) {
            let start = self.at;
            self.at += 1;
            match byte {
                b' ' | b'\t' | b'\n' | b',' | b':' => {}
                b'-' if depth == 0 => {}
                b']' | b'}' => break,
                _ if is_map && self.pruner.skips(&self.pending, first, has_key) => {
                    let rest = self.text.get(start..).unwrap_or_default();
                    let mut values =
                        serde_json::Deserializer::from_str(rest).into_iter::<IgnoredAny>();
                    values.next();
                    self.at = self.at.max(start + values.byte_offset());
                    self.pending.push(prune::stand_in(start..self.at));
                }
                _ => {
                    let is_value = is_map && prune::is_value(&self.pending, first);
                    let child = self.node(byte, start, depth + 1, is_value)?;
                    self.pending.push(child);
                }
            }
        }
        Ok(self.pending.drain(first..))
    }

    fn node(
        &mut self,
        first: u8,
        start: usize,
        depth: usize,
        has_key: bool,
    ) -> Result<Node, Fault> {
        let mut span = start..self.at;
        check_depth(depth, &span)?;
        self.pruner.keep()?;
        let rest = self.text.get(start..).unwrap_or_default();
        let content = match first {
            b'[' => Content::List(self.children(depth, false, has_key)?.collect()),
            b'{' => map(self.children(depth, true, has_key)?)?,
            b'"' => {
                let mut strings = serde_json::Deserializer::from_str(rest).into_iter::<String>();
                // The one fault that the syntax check lets through.
                let Some(Ok(string)) = strings.next() else {
                    let message = "a \\u escape in this string is only half of a surrogate pair";
                    return Err(Fault::new(message).at(span));
                };
                self.at = start + strings.byte_offset();
                span.end = self.at;
                Content::Scalar(string.into(), Scalar::String)
            }
            _ => {
                let word = rest.split([' ', '\t', '\n', ',', ']', '}']).next().unwrap_or(rest);
                self.at = start + word.len();
                span.end = self.at;
                Content::Scalar(word.into(), Scalar::of_json(word))
            }
        };
        Ok(Node { span, content })
    }
}
