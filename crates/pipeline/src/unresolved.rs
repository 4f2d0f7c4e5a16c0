//! Values that are known only at run time.

use std::collections::BTreeSet;
use std::fmt;

use kfpod_driver::{Resolved, Unknown};
use kfpod_spec::TaskPath;
use kfpod_types::{FieldPath, Segment};

use crate::names;

/// A value that is not known before the run.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Unresolved {
    /// A required input of the pipeline that was not given.
    Input(String),
    /// A task's output that was not given.
    Output {
        /// The task's path.
        task: TaskPath,
        /// The output's name.
        key: String,
    },
    /// Something that no argument can supply, such as an artifact or the run's id.
    Other(String),
    /// A value that has an error.
    Invalid,
}

impl Unresolved {
    const STAND_IN_START: &str = "unresolved-";
    /// Stands in for an item of a list that is not known.
    pub(crate) const ITEM_STAND_IN: &str = "unresolved-item";

    /// Whether a text holds a stand-in for a value, for an id, or for the end of a Workflow's name.
    pub(crate) fn may_stand_in(text: &str) -> bool {
        [Self::STAND_IN_START, kfpod_stock::pod::ID_STAND_IN, "xxxxx"]
            .iter()
            .any(|part| text.contains(part))
    }

    /// The value, with a stand-in that is valid in any name and tells where it came from.
    pub(crate) fn unknown(&self) -> Resolved {
        let name = match self {
            Self::Input(name) | Self::Other(name) => name.clone(),
            Self::Output { task, key } => format!("{task}-{key}"),
            Self::Invalid => self.to_string(),
        };
        let stand_in = format!("{}{}", Self::STAND_IN_START, names::slug(&name));
        let stand_in = match stand_in.get(..52).filter(|_| stand_in.len() > 63) {
            Some(start) => {
                format!("{}-{:010x}", start.trim_end_matches('-'), names::hash(&name) >> 24)
            }
            None => stand_in.trim_end_matches('-').to_owned(),
        };
        self.standing_in(stand_in)
    }

    /// Takes the place of a value whose error has been reported.
    pub(crate) fn invalid() -> Resolved {
        Self::Invalid.unknown()
    }

    /// Whether a part of the value has an error that has been reported.
    pub(crate) fn is_invalid(unknown: &Unknown) -> bool {
        unknown.parts.contains(&Self::Invalid.to_part())
    }

    fn to_part(&self) -> FieldPath {
        match self {
            Self::Input(name) => FieldPath::default().field("inputs").key(name),
            Self::Output { task, key } => FieldPath::default().key(&**task).key(key),
            Self::Other(what) => FieldPath::default().key(what),
            Self::Invalid => FieldPath::default(),
        }
    }

    pub(crate) fn standing_in(&self, stand_in: impl Into<String>) -> Resolved {
        let mut unknown = Unknown::new(self.to_string(), stand_in);
        unknown.parts.push(self.to_part());
        Resolved::Unknown(unknown)
    }

    /// A value that is made of several unknown ones.
    pub(crate) fn combine<'a>(
        values: impl IntoIterator<Item = &'a Unknown>,
        stand_in: impl Into<String>,
    ) -> Resolved {
        let parts: BTreeSet<Self> = values.into_iter().flat_map(Self::parts).collect();
        let mut unknown = Unknown::new("", stand_in);
        unknown.parts.extend(parts.iter().map(Self::to_part));
        unknown.source =
            Self::parts(&unknown).map(|part| part.to_string()).collect::<Vec<_>>().join(" and ");
        Resolved::Unknown(unknown)
    }

    /// What an unknown value is made of.
    pub(crate) fn parts(unknown: &Unknown) -> impl Iterator<Item = Self> {
        let of_driver = unknown.parts.is_empty().then(|| Self::Other(unknown.source.clone()));
        let parts = unknown.parts.iter().map(|part| match part.segments() {
            [Segment::Field(_), Segment::Key(name)] => Self::Input(name.clone()),
            [Segment::Key(task), Segment::Key(key)] => {
                Self::Output { task: task.as_str().into(), key: key.clone() }
            }
            [Segment::Key(what)] => Self::Other(what.clone()),
            _ => Self::Invalid,
        });
        parts.chain(of_driver)
    }
}

impl fmt::Display for Unresolved {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Input(name) => write!(f, "input {name}"),
            Self::Output { task, key } => write!(f, "output {task}.{key}"),
            Self::Other(what) => f.write_str(what),
            Self::Invalid => f.write_str("a value that has an error"),
        }
    }
}
