//! The address of a task in a run.

use std::borrow::Borrow;
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Serialize, Serializer};

/// The task names from the root, with iterations in brackets: `for-loop-2[0]/train`. The pipeline
/// itself has the empty path. Clones share the text.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(from = "String")]
pub struct TaskPath(Arc<str>);

impl TaskPath {
    /// The path of a task in this DAG.
    #[must_use]
    pub fn child(&self, task: &str) -> Self {
        if self.is_empty() { task.into() } else { format!("{self}/{task}").into() }
    }

    /// The path of an iteration of this loop. `None` stands for all of them, and is written `[*]`.
    #[must_use]
    pub fn iteration(&self, index: Option<usize>) -> Self {
        index.map_or_else(|| format!("{self}[*]"), |index| format!("{self}[{index}]")).into()
    }

    /// The path that all iterations of a task share: `for-loop-1/train`.
    #[must_use]
    pub fn without_iterations(&self) -> Self {
        if self.contains('[') { without_iterations(self).into() } else { self.clone() }
    }

    /// The path of each DAG, loop and iteration above the task, and then its own.
    pub fn with_ancestors(&self) -> impl Iterator<Item = &str> {
        self.match_indices(['/', '[']).map(|(end, _)| &self[..end]).chain([&**self])
    }

    /// Whether it is inside a loop, a branch, an exit handler or an inner pipeline.
    pub fn is_nested(&self) -> bool {
        self.contains('/')
    }
}

/// [`TaskPath::without_iterations`], for a path that is plain text.
pub fn without_iterations(path: &str) -> String {
    let names = path.split('/').map(|step| step.split_once('[').map_or(step, |(name, _)| name));
    names.collect::<Vec<_>>().join("/")
}

impl From<&str> for TaskPath {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

impl From<String> for TaskPath {
    fn from(text: String) -> Self {
        Self(text.into())
    }
}

impl Deref for TaskPath {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for TaskPath {
    fn borrow(&self) -> &str {
        self
    }
}

impl PartialEq<&str> for TaskPath {
    fn eq(&self, other: &&str) -> bool {
        &**self == *other
    }
}

impl fmt::Display for TaskPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self)
    }
}

impl fmt::Debug for TaskPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Serialize for TaskPath {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self)
    }
}
