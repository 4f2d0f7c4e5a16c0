//! Writes a change into block YAML, line by line. The caller checks the result by reading it back.

use crate::draft::{Draft, Part};
use crate::format::Patch;
use crate::{Node, print};

/// The patches, in order. `None` where the text's style leaves no place for the change.
pub(crate) fn patches(text: &str, documents: &[Node], drafts: &[Draft]) -> Option<Vec<Patch>> {
    let mut splicer = Splicer { text, patches: Vec::new() };
    for (node, draft) in documents.iter().zip(drafts) {
        splicer.map(node, draft).or_else(|| splicer.empty_document(node, draft))?;
    }
    // A marker with nothing after it is an empty document, which the first new one fills.
    let mut lines = text.lines().rev().map(str::trim_ascii);
    let mut has_marker =
        lines.find(|line| !line.is_empty() && !line.starts_with('#')) == Some("---");
    for draft in drafts.get(documents.len()..)? {
        let mut document = String::from(if std::mem::take(&mut has_marker) { "" } else { "---\n" });
        print::yaml(draft, 0, &mut document);
        splicer.patches.push((text.len()..text.len(), document));
    }

    let mut patches = splicer.patches;
    let mut at_end = patches.iter().filter(|(bytes, _)| bytes.end == text.len()).peekable();
    if !text.ends_with('\n') && at_end.peek().is_some() && at_end.all(|(bytes, _)| bytes.is_empty())
    {
        patches.insert(0, (text.len()..text.len(), "\n".into()));
    }
    // Patches at one place were made from the inside out, which is the order that they need.
    patches.sort_by_key(|(bytes, _)| bytes.start);
    let mut next = text.len();
    for (bytes, replacement) in patches.iter_mut().rev() {
        let following = text.get(bytes.end..next)?;
        if ends_in_blank_line(replacement) {
            // They would become part of the new `|+` scalar.
            bytes.end += blank_lines(following);
        }
        next = bytes.start;
    }
    Some(patches)
}

struct Splicer<'a> {
    text: &'a str,
    patches: Vec<Patch>,
}

impl<'a> Splicer<'a> {
    fn map(&mut self, node: &Node, draft: &Draft) -> Option<()> {
        if draft.matches(node) {
            return Some(());
        }
        let draft = draft.expanded();
        let Part::Map(drafts) = &draft.0 else { return None };
        let pairs = node.pairs().filter(|_| self.is_block(node) && !drafts.is_empty())?;
        let (mut column, mut end) = (0, 0);
        for (key, value) in pairs {
            let (name, start) = (key.key_text(), key.span.start);
            let new = drafts.get(name);
            if new.is_some_and(|new| new.matches(value)) && !std::ptr::eq(key, &pairs.last()?.0) {
                continue;
            }
            let before_key = self.line_before(start)?;
            column = before_key.len();
            end = self.entry_end(start, column, value);
            let Some(new) = new else {
                // The first key of a list's item shares its line with the dash.
                let has_own_line = before_key.trim_ascii().is_empty();
                has_own_line.then(|| self.patches.push((start - column..end, String::new())))?;
                continue;
            };
            let made = self.patches.len();
            if self.map(value, new).or_else(|| self.list(value, new, end)).is_none() {
                self.patches.truncate(made);
                self.patches.push((start..end, entry(Some(name), new, column).split_off(column)));
            }
        }
        for (name, new) in drafts.iter().filter(|(name, _)| node.get(name).is_none()) {
            self.patches.push((end..end, entry(Some(name), new, column)));
        }
        Some(())
    }

    /// Changes items in place, and adds new ones at `end`.
    fn list(&mut self, node: &Node, draft: &Draft, end: usize) -> Option<()> {
        let draft = draft.expanded();
        let Part::List(drafts) = &draft.0 else { return None };
        let items = node.as_list().filter(|_| self.is_block(node))?;
        items.iter().zip(drafts).try_for_each(|(item, new)| self.map(item, new))?;
        let column = indent_of(self.line_before(items.first()?.span.start)?);
        for new in drafts.get(items.len()..)? {
            self.patches.push((end..end, entry(None, new, column)));
        }
        Some(())
    }

    /// Replaces a document that is only `{}`, which can share its line with `---` and a comment.
    fn empty_document(&mut self, node: &Node, draft: &Draft) -> Option<()> {
        let start = node.span.start;
        let line = self.text.get(start..)?.split_inclusive('\n').next()?;
        let (before, after) = (self.line_before(start)?, line.strip_prefix("{}")?);
        let rest = format!("{} {}", before.trim_ascii(), after.trim_ascii());
        let mut lines =
            if rest == " " { String::new() } else { format!("{}\n", rest.trim_ascii()) };
        print::yaml(draft, 0, &mut lines);
        self.patches.push((start - before.len()..start + line.len(), lines));
        Some(())
    }

    fn is_block(&self, node: &Node) -> bool {
        self.text.get(node.span.start..).is_some_and(|text| !text.starts_with(['{', '[']))
    }

    /// The part of a line that comes before an offset in it.
    fn line_before(&self, at: usize) -> Option<&'a str> {
        self.text.get(..at)?.rsplit('\n').next()
    }

    /// The end of the last line of the entry whose key starts at `start`.
    fn entry_end(&self, start: usize, column: usize, value: &Node) -> usize {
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
        // The blank lines after a `|+` scalar are part of it.
        let has_blank_lines = last_leaf(value).as_text().is_some_and(ends_in_blank_line);
        end + if has_blank_lines { blank_lines(&self.text[end..]) } else { 0 }
    }
}

fn entry(key: Option<&str>, value: &Draft, column: usize) -> String {
    let mut lines = String::new();
    print::yaml_entry(key, value, column, &mut lines);
    lines
}

fn last_leaf(node: &Node) -> &Node {
    let last_value = node.pairs().and_then(<[_]>::last).map(|(_, value)| value);
    last_value.or_else(|| node.as_list()?.last()).map_or(node, last_leaf)
}

fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

fn ends_in_blank_line(text: &str) -> bool {
    text.split_inclusive('\n')
        .next_back()
        .is_some_and(|line| line.trim_start_matches([' ', '\t']) == "\n")
}

/// The length of the blank lines that the text starts with.
fn blank_lines(text: &str) -> usize {
    text.split_inclusive('\n').take_while(|line| line.trim_ascii().is_empty()).map(str::len).sum()
}
