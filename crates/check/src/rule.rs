//! What a rule is, and what it gives.

use std::fmt;
use std::hash::{Hash, Hasher};

use kfpod_driver::Severity;
use kfpod_pipeline::{Pipeline, TaskPod};
use kfpod_types::FieldPath;

use crate::answer::Answer;
use crate::context::Context;
use crate::help::Help;

#[derive(Debug)]
pub(crate) struct Definition {
    pub(crate) name: &'static str,
    pub(crate) severity: Severity,
    pub(crate) summary: &'static str,
    pub(crate) why: &'static str,
    /// The release that the examples are for, if it is not the newest.
    pub(crate) backend: Option<&'static str>,
    /// Python that defines `pipeline`, with the components at the top of the rule reference.
    pub(crate) bad: &'static str,
    /// The same after the rule's advice is followed.
    pub(crate) good: &'static str,
    pub(crate) detect: Detect,
}

/// How a rule finds what it is about.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Detect {
    /// It has the words for some of the violations that composing a run meets.
    Violation,
    /// It reads the file, whatever the run.
    File(fn(&Pipeline) -> Vec<Hit>),
    /// The same, but only for `check`, and not for a reader of one run.
    Once(fn(&Pipeline) -> Vec<Hit>),
    /// It reads each composed pod.
    Pod(fn(&TaskPod, &Context) -> Vec<Hit>),
    /// It is about Python code or the project's settings, whose reader makes the finding.
    Elsewhere,
    /// It gives a message and a fix for an answer of the cluster, about this namespace.
    Answer(fn(&Answer, &str) -> Option<(String, String)>),
}

/// A kind of finding. Its name never changes.
#[derive(Clone, Copy, Debug)]
pub struct Rule(pub(crate) &'static Definition);

impl Rule {
    /// Its name, such as `invalid-setting`.
    pub fn name(self) -> &'static str {
        self.0.name
    }

    /// An error means that the task will fail, and a warning that a setting is lost or cannot work.
    pub fn severity(self) -> Severity {
        self.0.severity
    }

    /// What it finds, in one sentence.
    pub fn summary(self) -> &'static str {
        self.0.summary
    }

    /// What it finds, why that matters, and an example with its fix, as a section of Markdown.
    pub fn explanation(self) -> String {
        let Definition { name, severity, summary, why, backend, bad, good, .. } = self.0;
        let backend = backend.map(|release| format!("On KFP {release}:\n\n")).unwrap_or_default();
        format!(
            "## {name}\n\n{summary} ({severity})\n\n{why}\n\n{backend}```python{bad}```\n\nInstead:\n\n```python{good}```\n"
        )
    }

    pub(crate) fn why(self) -> String {
        self.0.why.replace('\n', " ")
    }

    pub(crate) fn detect(self) -> Detect {
        self.0.detect
    }
}

impl PartialEq for Rule {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl Eq for Rule {}

impl Hash for Rule {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name().hash(state);
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A rule's words for a violation.
pub(crate) struct Explanation {
    pub(crate) rule: Rule,
    pub(crate) message: String,
    pub(crate) help: Help,
}

impl Definition {
    pub(crate) fn says(
        &'static self,
        message: impl Into<String>,
        help: impl Into<Help>,
    ) -> Explanation {
        Explanation { rule: Rule(self), message: message.into(), help: help.into() }
    }
}

/// What a rule found, for one task or for none.
pub(crate) struct Hit {
    pub(crate) path: FieldPath,
    /// Where the value is written, if that is elsewhere.
    pub(crate) origin: Option<FieldPath>,
    pub(crate) message: String,
    pub(crate) help: Help,
}
