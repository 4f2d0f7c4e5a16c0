//! The rules: the one source of `kfpod explain` and of the rule reference.

mod cluster;
mod errors;
mod notes;
mod warnings;

use std::fmt;
use std::hash::{Hash, Hasher};
use std::str::FromStr;

use kfpod_driver::Severity;

pub(crate) use {errors::*, notes::*, warnings::*};

#[derive(Debug)]
struct About {
    name: &'static str,
    severity: Severity,
    summary: &'static str,
    why: &'static str,
    bad: &'static str,
    good: &'static str,
}

/// A kind of finding. Its name never changes.
#[derive(Clone, Copy, Debug)]
pub struct Rule(&'static About);

impl Rule {
    /// Every rule: errors, then warnings, then notes, then those that need a cluster.
    pub fn all() -> impl Iterator<Item = Self> {
        ERRORS.iter().chain(WARNINGS).chain(NOTES).chain(cluster::CLUSTER).copied()
    }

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

    /// Whether it finds what a release runs without, and says nothing of.
    #[doc(hidden)]
    pub fn is_silent_loss(self) -> bool {
        [IGNORED_SETTING, SHARED_POD_METADATA].contains(&self)
    }

    /// What it finds, why that matters, and an example with its fix, as a section of Markdown.
    pub fn explanation(self) -> String {
        let About { name, severity, summary, why, bad, good } = self.0;
        format!(
            "## {name}\n\n{summary} ({severity})\n\n{why}\n\n```python\n{bad}\n```\n\nInstead:\n\n```python\n{good}\n```\n"
        )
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

impl FromStr for Rule {
    type Err = UnknownRule;

    fn from_str(name: &str) -> Result<Self, UnknownRule> {
        let name = name.trim().to_ascii_lowercase().replace('_', "-");
        Self::all().find(|rule| rule.name() == name).ok_or(UnknownRule)
    }
}

/// No rule has that name.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct UnknownRule;

impl fmt::Display for UnknownRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<&str> = Rule::all().map(Rule::name).collect();
        write!(f, "no rule has that name; the rules are {}", names.join(", "))
    }
}

impl std::error::Error for UnknownRule {}

/// Defines rules of one severity, and the list of them.
macro_rules! rules {
    ($list:ident, $severity:ident: $($constant:ident { $($field:ident: $text:expr,)+ })+) => {
        $(pub(crate) const $constant: super::Rule =
            super::Rule(&super::About { severity: kfpod_driver::Severity::$severity, $($field: $text,)+ });)+
        pub(super) const $list: &[super::Rule] = &[$($constant),+];
    };
}
use rules;
