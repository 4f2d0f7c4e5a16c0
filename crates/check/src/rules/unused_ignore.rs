use kfpod_driver::Severity;

use crate::rule::{Definition, Detect, Rule};
use crate::{Finding, Location};

pub(super) static RULE: Definition = Definition {
    name: "unused-ignore",
    severity: Severity::Note,
    summary: "With project settings: an `[[ignore]]` entry matches no finding.",
    why: "Its findings have been fixed, or it has a typing mistake. Left in place, it would hide a new one.",
    backend: None,
    bad: r#"
@dsl.pipeline
def pipeline():
    train()

# kfpod.toml still has an [[ignore]] entry with rules = ["invalid-volume-name"].
"#,
    good: r#"
@dsl.pipeline
def pipeline():
    train()

# kfpod.toml no longer has the entry.
"#,
    detect: Detect::Elsewhere,
};

pub(crate) fn finding(location: Location) -> Finding {
    let texts = (
        "this entry ignores no finding".to_owned(),
        "remove it, or correct its files, tasks or rules".to_owned(),
    );
    Finding::new(Rule(&RULE), RULE.severity, texts, location)
}
