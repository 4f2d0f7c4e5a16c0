use kfpod_driver::Severity;

use crate::rule::{Definition, Detect};

pub(super) static RULE: Definition = Definition {
    name: "leaked-channel",
    severity: Severity::Warning,
    summary: "An f-string left a `{{channel:…}}` token in a setting.",
    why: "The SDK replaces such tokens in a component's arguments, but not in settings or variables. The pod gets the\n\
          token as text. Where the API server refuses that text, the finding is `invalid-setting`.",
    backend: None,
    bad: r#"
@dsl.pipeline
def pipeline(team: str = "vision"):
    train().set_env_variable("BUCKET", f"s3://{team}-data")
"#,
    good: r#"
@dsl.pipeline
def pipeline(team: str = "vision"):
    train(data=f"s3://{team}-data")
"#,
    detect: Detect::Violation,
};
