//! What can be wrong with a file.

use std::{fmt, ops::Range};

use kfpod_types::FieldPath;

/// One thing that is wrong with, or unknown in, a file.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Fault {
    /// The value that it is about. Empty for the whole file.
    pub path: FieldPath,
    /// Its bytes in the file's text. A binary file has none.
    pub span: Option<Range<usize>>,
    /// The cause, and what would be right.
    pub message: String,
}

impl Fault {
    /// A fault of the whole file.
    pub fn new(message: impl Into<String>) -> Self {
        Self { path: FieldPath::default(), span: None, message: message.into() }
    }

    /// Ties the fault to bytes of the text.
    #[must_use]
    pub fn at(self, span: impl Into<Option<Range<usize>>>) -> Self {
        Self { span: span.into(), ..self }
    }

    /// Puts `path` before the fault's own path.
    #[must_use]
    pub fn under(self, path: FieldPath) -> Self {
        Self { path: path.join(&self.path), ..self }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.path.segments().is_empty() {
            write!(f, "{}: ", self.path)?;
        }
        f.write_str(&self.message)
    }
}

/// Every fault that keeps a file from being read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", .0.iter().map(Fault::to_string).collect::<Vec<_>>().join("\n"))]
pub struct Faults(pub Vec<Fault>);

impl From<Fault> for Faults {
    fn from(fault: Fault) -> Self {
        Self(vec![fault])
    }
}
