//! The address of a value inside a message or a document.

use std::{borrow::Cow, fmt};

/// One step of a [`FieldPath`].
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Segment {
    /// A message's field, by its JSON name.
    Field(Cow<'static, str>),
    /// A list's item, counted from 0.
    Index(usize),
    /// A map's entry.
    Key(String),
}

/// Says which value a fault is about.
///
/// ```
/// use kfpod_types::FieldPath;
///
/// let path = FieldPath::default().field("nodeSelector").field("labels").key("example.com/disk");
/// assert_eq!(path.to_string(), r#"nodeSelector.labels["example.com/disk"]"#);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FieldPath(Vec<Segment>);

impl FieldPath {
    /// Goes on into a field.
    #[must_use]
    pub fn field(self, name: impl Into<Cow<'static, str>>) -> Self {
        self.then(Segment::Field(name.into()))
    }

    /// Goes on into a list's item.
    #[must_use]
    pub fn index(self, index: usize) -> Self {
        self.then(Segment::Index(index))
    }

    /// Goes on into a map's entry.
    #[must_use]
    pub fn key(self, key: impl Into<String>) -> Self {
        self.then(Segment::Key(key.into()))
    }

    /// Goes on along another path.
    #[must_use]
    pub fn join(mut self, rest: &FieldPath) -> Self {
        self.0.extend_from_slice(&rest.0);
        self
    }

    /// The steps, from the outermost. The whole message has none.
    pub fn segments(&self) -> &[Segment] {
        &self.0
    }

    /// The names of the fields on the way, without indices and keys.
    pub fn fields(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.0.iter().filter_map(|segment| match segment {
            Segment::Field(name) => Some(name.as_ref()),
            _ => None,
        })
    }

    fn then(mut self, segment: Segment) -> Self {
        self.0.push(segment);
        self
    }
}

impl FromIterator<Segment> for FieldPath {
    fn from_iter<I: IntoIterator<Item = Segment>>(segments: I) -> Self {
        Self(segments.into_iter().collect())
    }
}

impl fmt::Display for FieldPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, segment) in self.0.iter().enumerate() {
            match segment {
                Segment::Field(name) if position == 0 => write!(f, "{}", name.escape_debug())?,
                Segment::Field(name) => write!(f, ".{}", name.escape_debug())?,
                Segment::Index(index) => write!(f, "[{index}]")?,
                Segment::Key(key) => write!(f, "[{key:?}]")?,
            }
        }
        Ok(())
    }
}
