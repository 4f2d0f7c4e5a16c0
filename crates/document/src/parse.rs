//! Builds the tree from the YAML parser's events.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::vec::Drain;

use granit_parser::{Event, Parser, ScalarStyle, StrInput};

use crate::Fault;
use crate::limits::{MAX_ALIAS_BYTES, check_depth};
use crate::node::{Content, Node, order_by_key};
use crate::prune::{self, IsUnused, Pruner};
use crate::scalar::Scalar;

/// The message for a character that looks like a space, and that no parser takes for one.
pub const NO_BREAK_SPACE: &str = "this is a no-break space; type a plain one";

pub(crate) fn documents(text: &str, is_unused: Option<IsUnused>) -> Result<Vec<Node>, Fault> {
    let (parser, pruner) = (Parser::new_from_str(text), Pruner::new(is_unused));
    Builder { parser, text, anchors: HashMap::new(), alias_bytes: 0, pending: Vec::new(), pruner }
        .documents()
}

/// What a copy of a node costs.
#[derive(Clone, Copy)]
struct Size {
    bytes: usize,
    depth: usize,
}

impl Size {
    fn of(node: &Node) -> Self {
        let own = Self { bytes: size_of::<Node>() + node.key_text().len(), depth: 1 };
        let pairs = node.pairs().unwrap_or_default().iter().flat_map(|(key, value)| [key, value]);
        node.as_list().unwrap_or_default().iter().chain(pairs).map(Self::of).fold(
            own,
            |sum, child| Self {
                bytes: sum.bytes + child.bytes,
                depth: sum.depth.max(child.depth + 1),
            },
        )
    }
}

struct Builder<'a> {
    parser: Parser<'a, StrInput<'a>>,
    text: &'a str,
    anchors: HashMap<usize, (Node, Size)>,
    alias_bytes: usize,
    /// The children so far of every list and map that is open.
    pending: Vec<Node>,
    pruner: Pruner,
}

impl<'a> Builder<'a> {
    fn documents(mut self) -> Result<Vec<Node>, Fault> {
        let mut documents = Vec::new();
        while let Some((event, span)) = self.next()? {
            if event.is_node() {
                let root = self.node(event, span, 1, false)?;
                documents.extend((!root.is_null()).then_some(root));
            }
        }
        Ok(documents)
    }

    fn next(&mut self) -> Result<Option<(Event<'a>, Range<usize>)>, Fault> {
        match self.parser.next_event() {
            None => Ok(None),
            Some(Ok((event, span))) => Ok(Some((event, span.byte_range().unwrap_or_default()))),
            Some(Err(error)) => {
                let at = self
                    .text
                    .char_indices()
                    .nth(error.marker().index())
                    .map_or(self.text.len(), |(at, _)| at);
                let (at, cause) = match no_break_space_near(self.text, at) {
                    Some(at) => (at, NO_BREAK_SPACE.to_owned()),
                    None => (at, error.info().to_string()),
                };
                Err(Fault::new(format!("not valid YAML or JSON: {cause}")).at(at..at))
            }
        }
    }

    fn node(
        &mut self,
        event: Event<'a>,
        span: Range<usize>,
        depth: usize,
        has_key: bool,
    ) -> Result<Node, Fault> {
        check_depth(depth, &span)?;
        self.pruner.keep()?;
        let anchor = event.anchor_id();
        // An alias can put the value where all of it is needed.
        let is_unused = self.pruner.is_unused;
        self.pruner.is_unused = is_unused.filter(|_| anchor.is_none());
        let content = match event {
            Event::Scalar { value, style, tag, .. } => {
                let typed = match tag.as_ref().map(|tag| tag.core_suffix()) {
                    Some(core) => matches!(core, Some("null" | "bool" | "int" | "float")),
                    None => matches!(style, ScalarStyle::Plain { .. }),
                };
                let scalar = if typed { Scalar::of_yaml(&value) } else { Scalar::String };
                Content::Scalar(value.into(), scalar)
            }
            Event::SequenceStart { .. } => {
                Content::List(self.children(depth, false, has_key)?.collect())
            }
            Event::MappingStart { .. } => map(self.children(depth, true, has_key)?)?,
            _ => return self.alias(event.alias_id(), span, depth),
        };
        self.pruner.is_unused = is_unused;
        let node = Node { span, content };
        if let Some(anchor) = anchor {
            let size = Size::of(&node);
            self.count_alias_bytes(size, &node.span)?;
            self.anchors.insert(anchor, (node.clone(), size));
        }
        Ok(node)
    }

    fn children(
        &mut self,
        depth: usize,
        is_map: bool,
        has_key: bool,
    ) -> Result<Drain<'_, Node>, Fault> {
        let first = self.pending.len();
        while let Some((event, span)) = self.next()?.filter(|(event, _)| event.is_node()) {
            let child = if is_map && self.pruner.skips(&self.pending, first, has_key) {
                self.skip(event, span.clone(), depth + 1)?;
                prune::stand_in(span)
            } else {
                self.node(event, span, depth + 1, is_map && prune::is_value(&self.pending, first))?
            };
            self.pending.push(child);
        }
        Ok(self.pending.drain(first..))
    }

    /// Reads past a value, and builds only what has an anchor.
    fn skip(&mut self, event: Event<'a>, span: Range<usize>, depth: usize) -> Result<(), Fault> {
        check_depth(depth, &span)?;
        if event.anchor_id().is_some() {
            self.node(event, span, depth, false)?;
        } else if matches!(event, Event::SequenceStart { .. } | Event::MappingStart { .. }) {
            while let Some((event, span)) = self.next()?.filter(|(event, _)| event.is_node()) {
                self.skip(event, span, depth + 1)?;
            }
        }
        Ok(())
    }

    fn alias(
        &mut self,
        anchor: Option<usize>,
        span: Range<usize>,
        depth: usize,
    ) -> Result<Node, Fault> {
        let Some((node, size)) = anchor.and_then(|anchor| self.anchors.get(&anchor)).cloned()
        else {
            return Err(Fault::new("this alias stands inside the value that it names").at(span));
        };
        check_depth(depth + size.depth - 1, &span)?;
        self.count_alias_bytes(size, &span)?;
        Ok(node)
    }

    fn count_alias_bytes(&mut self, size: Size, span: &Range<usize>) -> Result<(), Fault> {
        self.alias_bytes += size.bytes;
        if self.alias_bytes > MAX_ALIAS_BYTES {
            let limit = MAX_ALIAS_BYTES >> 20;
            return Err(Fault::new(format!("aliases expand past the limit of {limit} MiB"))
                .at(span.clone()));
        }
        Ok(())
    }
}

/// Text pasted from a web page can have one where YAML needs a space. It looks the same, and the
/// parser may fail only on the next line.
fn no_break_space_near(text: &str, fault: usize) -> Option<usize> {
    let lines = text.get(..fault)?.rmatch_indices('\n');
    let start = lines.map(|(end, _)| end + 1).nth(1).unwrap_or(0);
    let end = text.get(fault..)?.find('\n').map_or(text.len(), |end| fault + end);
    let mut spaces = text.get(start..end)?.match_indices('\u{a0}').map(|(at, _)| start + at);
    spaces.find(|&at| at == 0 || text[..at].trim_end_matches(' ').ends_with([':', '-', '\n']))
}

/// Makes a map of alternating keys and values.
pub(crate) fn map(mut children: Drain<'_, Node>) -> Result<Content, Fault> {
    let mut entries = Vec::with_capacity(children.len() / 2);
    let mut inherited = Vec::new();
    while let (Some(key), Some(value)) = (children.next(), children.next()) {
        if !matches!(key.content, Content::Scalar(..)) {
            let hint = "a key must be text; a value that starts with {{ needs quotes";
            return Err(Fault::new(hint).at(key.span));
        }
        // Quotes make the span longer, and make any text an ordinary key.
        let is_plain = key.span.len() == key.key_text().len();
        if is_plain && key.key_text().starts_with('\u{a0}') {
            // It was meant as indentation, and would move the entry to another map.
            return Err(Fault::new(NO_BREAK_SPACE).at(key.span));
        }
        if is_plain && key.key_text() == "<<" {
            inherit(value, &mut inherited)?;
        } else {
            entries.push((key, value));
        }
    }
    if !inherited.is_empty() {
        let mut seen: HashSet<String> =
            entries.iter().map(|(key, _)| key.key_text().to_owned()).collect();
        entries.extend(
            inherited.into_iter().filter(|(key, _)| seen.insert(key.key_text().to_owned())),
        );
    }

    let key = |index: usize| entries[index].0.key_text();
    let by_key = order_by_key(&entries);
    if let Some(pair) = by_key.windows(2).find(|pair| key(pair[0]) == key(pair[1])) {
        let message = format!("the key {:?} is given twice; keep one", key(pair[1]));
        return Err(Fault::new(message).at(entries[pair[1]].0.span()));
    }
    Ok(Content::Map { entries: entries.into(), by_key })
}

fn inherit(source: Node, inherited: &mut Vec<(Node, Node)>) -> Result<(), Fault> {
    match source.content {
        Content::Map { entries, .. } => inherited.extend(entries),
        Content::List(maps) => maps.into_iter().try_for_each(|map| inherit(map, inherited))?,
        Content::Scalar(..) => {
            return Err(Fault::new("<< takes a map or a list of maps").at(source.span));
        }
    }
    Ok(())
}
