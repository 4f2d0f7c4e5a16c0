//! YAML and JSON as a tree that remembers where each value is and how it was written.
//!
//! A scalar keeps its text, so that `rack: 012` is `"012"` wherever a schema wants a string.

use std::ops::Range;

use serde_json::Value;

use crate::scalar::Scalar;
use kfpod_types::{FieldPath, Segment};

/// A scalar, list or map of a parsed document.
///
/// ```
/// use kfpod_document::Text;
///
/// let text = Text::decode(b"rack: 012")?;
/// let documents = text.documents()?;
/// let rack = documents[0].get("rack").unwrap();
/// assert_eq!((rack.as_text(), rack.to_json(), rack.span()), (Some("012"), 10.into(), 6..9));
/// # Ok::<(), kfpod_document::Fault>(())
/// ```
#[derive(Clone, Debug)]
pub struct Node {
    pub(crate) span: Range<usize>,
    pub(crate) content: Content,
}

#[derive(Clone, Debug)]
pub(crate) enum Content {
    Scalar(Box<str>, Scalar),
    List(Box<[Node]>),
    Map {
        entries: Box<[(Node, Node)]>,
        /// Indices into `entries`, sorted by key. A pipeline can have thousands of tasks.
        by_key: Box<[usize]>,
    },
}

impl Node {
    /// Its bytes in the [`Text`](super::Text) that it came from.
    pub fn span(&self) -> Range<usize> {
        self.span.clone()
    }

    /// Whether it is `null`, `~` or nothing at all.
    pub fn is_null(&self) -> bool {
        matches!(self.content, Content::Scalar(_, Scalar::Null))
    }

    /// Whether it is nothing at all, as after a key that ends its line.
    pub fn is_blank(&self) -> bool {
        self.is_null() && self.span.is_empty()
    }

    /// A scalar other than null, as it was written.
    pub fn as_text(&self) -> Option<&str> {
        match &self.content {
            Content::Scalar(text, scalar) if *scalar != Scalar::Null => Some(text),
            _ => None,
        }
    }

    /// A list's items.
    pub fn as_list(&self) -> Option<&[Node]> {
        match &self.content {
            Content::List(items) => Some(items),
            _ => None,
        }
    }

    /// A map's keys and values, in the file's order.
    pub fn entries(&self) -> Option<impl Iterator<Item = (&str, &Node)>> {
        Some(self.pairs()?.iter().map(|(key, value)| (key.key_text(), value)))
    }

    /// A map's value for exactly this key.
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.pair(key).map(|(_, value)| value)
    }

    /// The value of a message's field, given by its JSON name and written that way or in snake_case.
    pub fn field(&self, json_name: &str) -> Option<&Node> {
        self.field_pair(json_name).map(|(_, value)| value)
    }

    /// The value at `path`, if the document has it.
    pub fn find(&self, path: &FieldPath) -> Option<&Node> {
        path.segments().iter().try_fold(self, |node, segment| Some(node.child(segment)?.1))
    }

    /// The bytes to show for `path`: its value or, where that is absent, the nearest value above
    /// it. A list or map is shown by its key.
    pub fn locate(&self, path: &FieldPath) -> Range<usize> {
        let (mut own_key, mut node) = (None, self);
        for segment in path.segments() {
            let Some(child) = node.child(segment) else { break };
            (own_key, node) = child;
        }
        if node.as_text().is_some() {
            return node.span();
        }
        own_key.or_else(|| Some(&node.pairs()?.first()?.0)).unwrap_or(node).span()
    }

    /// The node as JSON, with plain scalars typed as PyYAML types them. Dates and numbers that
    /// JSON cannot hold stay text.
    pub fn to_json(&self) -> Value {
        match &self.content {
            Content::Scalar(text, scalar) => scalar.to_json(text),
            Content::List(items) => items.iter().map(Node::to_json).collect(),
            Content::Map { entries, .. } => {
                entries.iter().map(|(key, value)| (key.key_text(), value.to_json())).collect()
            }
        }
    }

    /// Whether every version of YAML reads it as one, which is not so for `yes` and `off`.
    pub(crate) fn is_number_or_boolean(&self) -> bool {
        match &self.content {
            Content::Scalar(text, Scalar::Bool(_)) => text.len() > 3,
            content => matches!(content, Content::Scalar(_, Scalar::Integer(_) | Scalar::Float(_))),
        }
    }

    /// Whether both hold the same value, with scalars written alike and keys in any order.
    pub(crate) fn has_value_of(&self, other: &Node) -> bool {
        match (&self.content, &other.content) {
            _ if std::ptr::eq(self, other) => true,
            (Content::Scalar(_, own), Content::Scalar(_, others)) => {
                self.as_text() == other.as_text()
                    && (own == others || self.to_json() == other.to_json())
            }
            (Content::List(own), Content::List(others)) => {
                own.len() == others.len() && own.iter().zip(others).all(|(a, b)| a.has_value_of(b))
            }
            (Content::Map { entries, by_key }, Content::Map { entries: others, by_key: order }) => {
                let mut pairs = by_key.iter().zip(order).map(|(&a, &b)| (&entries[a], &others[b]));
                entries.len() == others.len()
                    && pairs
                        .all(|(a, b)| a.0.key_text() == b.0.key_text() && a.1.has_value_of(&b.1))
            }
            _ => false,
        }
    }

    /// Names the node in a message.
    pub(crate) fn describe(&self) -> String {
        match &self.content {
            Content::Scalar(_, Scalar::Null) => "null".into(),
            Content::Scalar(text, _) => format!("{:?}", text.chars().take(80).collect::<String>()),
            Content::List(_) => "a list".into(),
            Content::Map { .. } => "a map".into(),
        }
    }

    /// A map's entries, with the keys as nodes.
    pub(crate) fn pairs(&self) -> Option<&[(Node, Node)]> {
        match &self.content {
            Content::Map { entries, .. } => Some(entries),
            _ => None,
        }
    }

    /// A key's text. The parser lets only scalars be keys.
    pub(crate) fn key_text(&self) -> &str {
        match &self.content {
            Content::Scalar(text, _) => text,
            _ => "",
        }
    }

    fn pair(&self, key: &str) -> Option<&(Node, Node)> {
        let Content::Map { entries, by_key } = &self.content else { return None };
        let found = by_key.binary_search_by(|&index| entries[index].0.key_text().cmp(key)).ok()?;
        Some(&entries[by_key[found]])
    }

    fn field_pair(&self, json_name: &str) -> Option<&(Node, Node)> {
        self.pair(json_name).or_else(|| self.pair(&snake_case(json_name)))
    }

    /// A child's key, if it has one, and the child.
    fn child(&self, segment: &Segment) -> Option<(Option<&Node>, &Node)> {
        let (key, value) = match segment {
            Segment::Field(name) => self.field_pair(name)?,
            Segment::Index(index) => return Some((None, self.as_list()?.get(*index)?)),
            Segment::Key(key) => self.pair(key)?,
        };
        Some((Some(key), value))
    }
}

/// The indices of a map's entries, sorted by key. Equal keys keep their order.
pub(crate) fn order_by_key(entries: &[(Node, Node)]) -> Box<[usize]> {
    let mut order: Box<[usize]> = (0..entries.len()).collect();
    order.sort_by_key(|&index| entries[index].0.key_text());
    order
}

pub(crate) fn snake_case(name: &str) -> String {
    let mut snake = String::with_capacity(name.len() + 4);
    for character in name.chars() {
        if character.is_ascii_uppercase() {
            snake.push('_');
        }
        snake.push(character.to_ascii_lowercase());
    }
    snake
}

/// The objects of a stream, with each of kubectl's `List`s opened.
pub fn objects(documents: &[Node]) -> impl Iterator<Item = &Node> {
    documents.iter().flat_map(|document| {
        document
            .get("items")
            .unwrap_or(document)
            .as_list()
            .unwrap_or(std::slice::from_ref(document))
    })
}
