//! A document that is being changed.

use std::borrow::Cow;

use indexmap::IndexMap;
use serde_json::{Value, json};

use crate::Fault;
use crate::node::{Content, Node, order_by_key, snake_case};
use crate::scalar::Scalar;
use kfpod_types::{FieldPath, Segment};

/// A value that is being changed, for [`Text::rewrite`](super::Text::rewrite).
///
/// It borrows whatever has not changed. So an edit copies only the lists and maps on its path, and
/// a scalar such as `012` or `yes` is written back as it was, wherever it moves.
#[derive(Clone, Debug)]
pub struct Draft<'a>(pub(crate) Part<'a>);

#[derive(Clone, Debug)]
pub(crate) enum Part<'a> {
    Original(&'a Node),
    /// Neither an array nor an object.
    Scalar(Value),
    List(Vec<Draft<'a>>),
    Map(IndexMap<Cow<'a, str>, Draft<'a>>),
}

impl<'a> From<&'a Node> for Draft<'a> {
    fn from(node: &'a Node) -> Self {
        Self(Part::Original(node))
    }
}

impl From<Value> for Draft<'_> {
    fn from(value: Value) -> Self {
        Self(match value {
            Value::Array(items) => Part::List(items.into_iter().map(Self::from).collect()),
            Value::Object(map) => {
                Part::Map(map.into_iter().map(|(key, value)| (key.into(), value.into())).collect())
            }
            scalar => Part::Scalar(scalar),
        })
    }
}

impl<'a> Draft<'a> {
    /// The value at `path`, if there is one. Fields are found as [`Node::field`] finds them.
    pub fn find_mut(&mut self, path: &FieldPath) -> Option<&mut Self> {
        path.segments().iter().try_fold(self, Self::child)
    }

    /// Sets a value, and makes the lists and maps that lead to it. An index at the end of a list
    /// adds an item. It fails where the path meets another kind of value, or skips an item.
    pub fn set(&mut self, path: &FieldPath, value: impl Into<Self>) -> Result<(), Fault> {
        let target = path.segments().iter().try_fold(self, Self::child_or_null);
        let message = "cannot be set, because the value above it has no place for it";
        *target.ok_or_else(|| Fault::new(message).under(path.clone()))? = value.into();
        Ok(())
    }

    /// Removes a map's entry or a list's item. It fails if there is none.
    pub fn remove(&mut self, path: &FieldPath) -> Result<(), Fault> {
        let removed = path.segments().split_last().and_then(|(last, parent)| {
            let parent = parent.iter().try_fold(self, Self::child)?;
            let index = parent.index_of(last)?;
            match &mut parent.0 {
                Part::List(items) => Some(items.remove(index)),
                Part::Map(map) => Some(map.shift_remove_index(index)?.1),
                _ => None,
            }
        });
        let message = "cannot be removed, because it is not there";
        removed.map(drop).ok_or_else(|| Fault::new(message).under(path.clone()))
    }

    /// The value as a tree, with no text behind it. So its spans mean nothing.
    pub fn to_node(&self) -> Node {
        let node = |content| Node { span: 0..0, content };
        let string = |text: &str| node(Content::Scalar(text.into(), Scalar::String));
        match &self.0 {
            Part::Original(original) => Node::clone(original),
            Part::Scalar(Value::String(text)) => string(text),
            Part::Scalar(other) => {
                let text = other.to_string();
                node(Content::Scalar(text.as_str().into(), Scalar::of_json(&text)))
            }
            Part::List(items) => node(Content::List(items.iter().map(Self::to_node).collect())),
            Part::Map(map) => {
                let entries: Box<[_]> =
                    map.iter().map(|(key, value)| (string(key), value.to_node())).collect();
                node(Content::Map { by_key: order_by_key(&entries), entries })
            }
        }
    }

    /// Itself, with an original list or map turned into one of drafts.
    pub(crate) fn expanded(&self) -> Cow<'_, Self> {
        let Part::Original(node) = self.0 else { return Cow::Borrowed(self) };
        Cow::Owned(Self(match &node.content {
            Content::Scalar(..) => Part::Original(node),
            Content::List(items) => Part::List(items.iter().map(Self::from).collect()),
            Content::Map { entries, .. } => Part::Map(
                entries.iter().map(|(key, value)| (key.key_text().into(), value.into())).collect(),
            ),
        }))
    }

    /// Whether the node holds this value, with its keys in any order.
    pub(crate) fn matches(&self, node: &Node) -> bool {
        match (&self.0, &node.content) {
            (Part::Original(original), _) => original.has_value_of(node),
            (Part::Scalar(value), Content::Scalar(..)) => {
                // A number's text counts, since a schema may read `012` as a string.
                let is_text = |text| {
                    value.is_string()
                        || serde_json::from_str::<Value>(text).is_ok_and(|read| read == *value)
                };
                *value == node.to_json() && node.as_text().is_none_or(is_text)
            }
            (Part::List(drafts), Content::List(items)) => {
                drafts.len() == items.len()
                    && drafts.iter().zip(items).all(|(draft, item)| draft.matches(item))
            }
            (Part::Map(drafts), Content::Map { entries, .. }) => {
                drafts.len() == entries.len()
                    && entries.iter().all(|(key, value)| {
                        drafts.get(key.key_text()).is_some_and(|draft| draft.matches(value))
                    })
            }
            _ => false,
        }
    }

    /// Expands this value, and finds a child's position in it.
    fn index_of(&mut self, segment: &Segment) -> Option<usize> {
        if let Cow::Owned(expanded) = self.expanded() {
            *self = expanded;
        }
        match (&self.0, segment) {
            (Part::List(items), &Segment::Index(index)) => (index < items.len()).then_some(index),
            (Part::Map(map), Segment::Key(key)) => map.get_index_of(key.as_str()),
            (Part::Map(map), Segment::Field(name)) => {
                map.get_index_of(&**name).or_else(|| map.get_index_of(snake_case(name).as_str()))
            }
            _ => None,
        }
    }

    fn child(&mut self, segment: &Segment) -> Option<&mut Self> {
        let index = self.index_of(segment)?;
        match &mut self.0 {
            Part::List(items) => items.get_mut(index),
            Part::Map(map) => Some(map.get_index_mut(index)?.1),
            _ => None,
        }
    }

    fn child_or_null(&mut self, segment: &Segment) -> Option<&mut Self> {
        if matches!(self.0, Part::Scalar(Value::Null))
            || matches!(self.0, Part::Original(node) if node.is_null())
        {
            *self = if matches!(segment, Segment::Index(_)) { json!([]) } else { json!({}) }.into();
        }
        if self.index_of(segment).is_none() {
            let null = Value::Null.into();
            match (&mut self.0, segment) {
                (Part::List(items), &Segment::Index(index)) if index == items.len() => {
                    items.push(null)
                }
                (Part::Map(map), Segment::Key(key)) => _ = map.insert(key.clone().into(), null),
                (Part::Map(map), Segment::Field(name)) => _ = map.insert(name.clone(), null),
                _ => return None,
            }
        }
        self.child(segment)
    }
}
