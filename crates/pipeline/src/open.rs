//! Values that are known only at run time.

use std::fmt;

use kfpod_driver::{Resolved, Unknown};

use crate::names;

/// A value that a rendering has to leave open.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Open {
    /// A required input of the pipeline that was not given.
    Input(String),
    /// A task's output that was not given.
    Output {
        /// The task's path.
        task: String,
        /// The output's name.
        key: String,
    },
    /// Something that no argument can supply, such as an artifact or the run's id.
    Other(String),
}

const AND: &str = " and ";

impl Open {
    /// The value, with a stand-in that is valid in any name and tells where it came from.
    pub(crate) fn unknown(&self) -> Resolved {
        let name = match self {
            Self::Input(name) | Self::Other(name) => name.clone(),
            Self::Output { task, key } => format!("{task}-{key}"),
        };
        let stand_in = format!("unresolved-{}", names::slug(&name));
        let stand_in = match stand_in.get(..52).filter(|_| stand_in.len() > 63) {
            Some(start) => {
                format!("{}-{:010x}", start.trim_end_matches('-'), names::hash(&name) >> 24)
            }
            None => stand_in.trim_end_matches('-').to_owned(),
        };
        self.standing_in(stand_in)
    }

    pub(crate) fn standing_in(&self, stand_in: impl Into<String>) -> Resolved {
        Resolved::Unknown(Unknown::new(self.to_string(), stand_in))
    }

    /// A value that is made of several unknown ones.
    pub(crate) fn combine<'a>(
        parts: impl IntoIterator<Item = &'a Unknown>,
        stand_in: impl Into<String>,
    ) -> Resolved {
        let sources: std::collections::BTreeSet<&str> =
            parts.into_iter().flat_map(|part| part.source.split(AND)).collect();
        Resolved::Unknown(Unknown::new(Vec::from_iter(sources).join(AND), stand_in))
    }

    /// What an unknown value is made of. This reads back what [`fmt::Display`] wrote.
    pub(crate) fn parts(unknown: &Unknown) -> impl Iterator<Item = Self> {
        unknown.source.split(AND).map(|source| {
            let output = source.strip_prefix("output ").and_then(|rest| rest.split_once('.'));
            match (source.strip_prefix("input "), output) {
                (Some(name), _) => Self::Input(name.to_owned()),
                (_, Some((task, key))) => {
                    Self::Output { task: task.to_owned(), key: key.to_owned() }
                }
                _ => Self::Other(source.to_owned()),
            }
        })
    }
}

impl fmt::Display for Open {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Input(name) => write!(f, "input {name}"),
            Self::Output { task, key } => write!(f, "output {task}.{key}"),
            Self::Other(what) => f.write_str(what),
        }
    }
}
