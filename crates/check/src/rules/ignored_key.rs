use kfpod_driver::{Code, Severity};
use kfpod_pipeline::{Cause, Problem};

use super::{Definition, Detect};
use crate::python;

pub(super) const RULE: Definition = Definition {
    name: "ignored-key",
    severity: Severity::Warning,
    summary: "KFP drops a key of a JSON-valued setting.",
    why: "The value is read with Kubernetes' own camelCase names. A misspelt key is dropped, and so are the snake_case\n\
          keys that the Python client's `to_dict()` writes.",
    backend: None,
    bad: r#"
@dsl.pipeline
def pipeline(spot: dict = {"key": "spot", "effect": "NoExecute", "toleration_seconds": 60}):
    kubernetes.add_toleration_json(train(), spot)
"#,
    good: r#"
@dsl.pipeline
def pipeline(spot: dict = {"key": "spot", "effect": "NoExecute", "tolerationSeconds": 60}):
    kubernetes.add_toleration_json(train(), spot)
"#,
    detect: Detect::Problem(help),
};

fn help(problem: &Problem) -> Option<String> {
    match problem.cause {
        Cause::Value(Code::SnakeCaseKey) => Some(format!(
            "spell it `{}` in the value for {}",
            problem.path.fields().last()?,
            python::source_of(&problem.path)
        )),
        Cause::Value(Code::UnknownKey) => Some(python::fix(problem)),
        _ => None,
    }
}
