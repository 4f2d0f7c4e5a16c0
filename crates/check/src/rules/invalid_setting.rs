use kfpod_driver::Severity;
use kfpod_pipeline::{Problem, StockCause};

use super::{Definition, Detect};
use crate::python;

pub(super) const RULE: Definition = Definition {
    name: "invalid-setting",
    severity: Severity::Error,
    summary: "KFP's driver or the API server refuses a value.",
    why: "The SDK passes most strings through unread. The task fails when its turn comes, which can be hours into the run.\n\
          Argo's variables, such as `{{workflow.uid}}`, are filled in before a value is checked.",
    backend: None,
    bad: r#"
@dsl.pipeline
def pipeline():
    kubernetes.add_pod_label(train(), "owner", "vision team")
"#,
    good: r#"
@dsl.pipeline
def pipeline():
    kubernetes.add_pod_label(train(), "owner", "vision-team")
"#,
    detect: Detect::Problem(help),
};

/// It takes each failure that no other rule does.
fn help(problem: &Problem) -> Option<String> {
    problem
        .stage
        .filter(|_| problem.cause != StockCause::ClaimMadeTwice.into())
        .map(|_| python::fix(problem))
}
