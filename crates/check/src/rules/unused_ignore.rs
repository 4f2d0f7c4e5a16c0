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

# With kfpod.toml: ignore = [{ rules = ["invalid-volume-name"], reason = "The old secret has a dot." }]
"#,
    good: r#"
@dsl.pipeline
def pipeline():
    train()

# With kfpod.toml: ignore = []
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
