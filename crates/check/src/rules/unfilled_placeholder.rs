use kfpod_driver::{Code, Severity};
use kfpod_pipeline::{Cause, Problem, StockCause};

use super::{Definition, Detect};
use crate::python;

pub(super) const RULE: Definition = Definition {
    name: "unfilled-placeholder",
    severity: Severity::Warning,
    summary: "KFP does not fill in a placeholder where it stands, or replaces too much.",
    why: "Placeholders stay as text in variables and in a config's strings. In an image or a resource, an input replaces\n\
          the whole string, and not just its placeholder.",
    backend: None,
    bad: r#"
@dsl.pipeline
def pipeline():
    train().set_env_variable("RUN", dsl.PIPELINE_JOB_ID_PLACEHOLDER)
"#,
    good: r#"
@dsl.pipeline
def pipeline():
    train(data=dsl.PIPELINE_JOB_ID_PLACEHOLDER)
"#,
    detect: Detect::Problem(help),
};

fn help(problem: &Problem) -> Option<String> {
    let is_unfilled = matches!(
        problem.cause,
        Cause::Value(Code::UnfilledPlaceholder) | Cause::Stock(StockCause::InputReplacesText)
    );
    (is_unfilled && problem.stage.is_none()).then(|| python::fix(problem))
}
