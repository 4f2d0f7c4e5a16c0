//! Writes a change into block YAML, line by line. The caller checks the result by reading it back.

use std::ops::Range;

use serde_json::{Value, json};

use super::{Node, to_yaml};

/// `None` where the text's style leaves no place for the change.
pub(super) fn documents(
    text: &str,
    nodes: &[Node],
    before: &[Value],
    after: &[Value],
) -> Option<String> {
    let text = if text.ends_with('\n') { text.to_owned() } else { format!("{text}\n") };
    let mut splicer = Splicer { text: &text, patches: Vec::new() };
    for ((node, before), after) in nodes.iter().zip(before).zip(after) {
        splicer.map(node, before, after)?;
    }
    // Patches at one place were made from the inside out, which is the order that they need.
    let mut patches = splicer.patches;
    patches.sort_by_key(|(bytes, _)| bytes.start);
    let (mut spliced, mut copied) = (String::new(), 0);
    for (bytes, replacement) in patches {
        spliced += text.get(copied..bytes.start)?;
        spliced += &replacement;
        copied = bytes.end;
    }
    spliced += text.get(copied..)?;
    for document in after.get(before.len()..)? {
        spliced = spliced + "---\n" + &to_yaml(document).ok()?;
    }
    Some(spliced)
}

struct Splicer<'a> {
    text: &'a str,
    patches: Vec<(Range<usize>, String)>,
}

impl Splicer<'_> {
    fn map(&mut self, node: &Node, before: &Value, after: &Value) -> Option<()> {
        if before == after {
            return Some(());
        }
        let (pairs, after) = (
            node.pairs().filter(|_| self.is_block(node))?,
            after.as_object().filter(|after| !after.is_empty())?,
        );
        let (mut column, mut end) = (0, 0);
        for (key, value) in pairs {
            let (name, start) = (key.key_text(), key.span.start);
            column = start - self.line_start(start);
            let old = before.get(name)?;
            if after.get(name) == Some(old) && !std::ptr::eq(key, &pairs.last()?.0) {
                continue;
            }
            end = self.entry_end(start, column);
            let Some(new) = after.get(name) else {
                // The first key of a list's item shares its line with the dash.
                self.text[start - column..start]
                    .trim_ascii()
                    .is_empty()
                    .then(|| self.patches.push((start - column..end, String::new())))?;
                continue;
            };
            let made = self.patches.len();
            if self.map(value, old, new).or_else(|| self.list(value, old, new, end)).is_none() {
                self.patches.truncate(made);
                self.patches
                    .push((start..end, indented(&json!({name: new}), column)?.split_off(column)));
            }
        }
        for (name, new) in after.iter().filter(|(name, _)| before.get(name).is_none()) {
            self.patches.push((end..end, indented(&json!({name: new}), column)?));
        }
        Some(())
    }

    /// Changes items in place, and adds new ones at `end`.
    fn list(&mut self, node: &Node, before: &Value, after: &Value, end: usize) -> Option<()> {
        let (items, before, after) = (
            node.as_list().filter(|_| self.is_block(node))?,
            before.as_array()?,
            after.as_array()?,
        );
        for ((item, old), new) in items.iter().zip(before).zip(after) {
            self.map(item, old, new)?;
        }
        let added = after.get(before.len()..)?;
        if !added.is_empty() {
            let first_line = &self.text[self.line_start(items.first()?.span.start)..];
            self.patches.push((end..end, indented(&added.into(), indent_of(first_line))?));
        }
        Some(())
    }

    fn is_block(&self, node: &Node) -> bool {
        !self.text[node.span.start..].starts_with(['{', '['])
    }

    fn line_start(&self, at: usize) -> usize {
        self.text[..at].rfind('\n').map_or(0, |end| end + 1)
    }

    /// The end of the last line of the entry whose key starts at `start`.
    fn entry_end(&self, start: usize, column: usize) -> usize {
        let (mut at, mut end) = (start, start);
        for line in self.text[start..].split_inclusive('\n') {
            let content = line.trim_ascii();
            let is_item =
                indent_of(line) == column && (content == "-" || content.starts_with("- "));
            let is_inside =
                at == start || (!content.is_empty() && indent_of(line) > column) || is_item;
            at += line.len();
            if is_inside {
                end = at;
            } else if !content.is_empty() && !content.starts_with('#') {
                break;
            }
        }
        end
    }
}

fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

fn indented(value: &Value, column: usize) -> Option<String> {
    let indent =
        |line: &str| if line == "\n" { line.to_owned() } else { " ".repeat(column) + line };
    Some(to_yaml(value).ok()?.split_inclusive('\n').map(indent).collect())
}
