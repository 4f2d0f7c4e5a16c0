//! What kept a file, or the whole run, from being checked.

use kfpod_document::serialize_masked;
use serde::{Serialize, Serializer};
use serde_json::json;

/// An error that no rule found, such as a file that cannot be read. The machine formats list it
/// among the findings, so that a reader of their output cannot take the run for a clean one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    /// The file that it is about, if it is about one.
    pub file: Option<String>,
    /// The line and the column in that file, both from 1.
    pub position: Option<(usize, usize)>,
    /// The cause.
    pub message: String,
}

impl Failure {
    /// What stands in the place of a rule's name.
    pub(super) const NAME: &str = "not-checked";
    pub(super) const HELP: &str = "fix the cause and check again, since it can hide other faults";

    /// A failure of no file in particular.
    pub fn new(message: impl Into<String>) -> Self {
        Self { file: None, position: None, message: message.into() }
    }

    /// Like a finding, one with no position is at the start of its file.
    pub(super) fn line_and_column(&self) -> (usize, usize) {
        self.position.unwrap_or((1, 1))
    }
}

/// An item of `errors` in the JSON of a command.
impl Serialize for Failure {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (line, column) = self.position.unzip();
        let failure =
            json!({"message": self.message, "file": self.file, "line": line, "column": column});
        serialize_masked(&failure, serializer)
    }
}
