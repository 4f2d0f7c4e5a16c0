use kfpod_driver::Severity;
use kfpod_pipeline::Problem;

use crate::help::Help;
use crate::python;
use crate::rule::{Definition, Detect, Explanation};

pub(super) static RULE: Definition = Definition {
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
    detect: Detect::Violation,
};

pub(super) fn snake_case(problem: &Problem) -> Explanation {
    let (key, source) =
        (problem.path.fields().last().unwrap_or_default(), python::source_of(&problem.path));
    RULE.says(
        format!("KFP drops the snake_case spelling of {key}, with its value"),
        Help::Call(format!("spell it `{key}` in the value for {source}")),
    )
}

pub(super) fn unknown(reason: &str, problem: &Problem) -> Explanation {
    RULE.says(format!("KFP drops a key: {reason}"), python::fix(problem))
}
