use kfpod_driver::Severity;
use kfpod_pipeline::Problem;
use serde_json::Value;

use crate::python;
use crate::rule::{Definition, Detect, Explanation};

pub(super) static RULE: Definition = Definition {
    name: "invalid-resources",
    severity: Severity::Error,
    summary: "A request, a limit or an accelerator is refused.",
    why: "A request cannot be above its limit. An accelerator needs a name with a domain, and a whole count. KFP reads\n\
          only string inputs into a resource: a number arrives as an empty string.",
    backend: None,
    bad: r#"
@dsl.pipeline
def pipeline():
    train().set_accelerator_type("NVIDIA_TESLA_T4").set_accelerator_limit(1)
"#,
    good: r#"
@dsl.pipeline
def pipeline():
    train().set_accelerator_type("nvidia.com/gpu").set_accelerator_limit(1)
"#,
    detect: Detect::Violation,
};

pub(super) fn is_resource(problem: &Problem) -> bool {
    problem.path.fields().take(4).eq(["deploymentSpec", "executors", "container", "resources"])
}

/// The input goes to an image, an accelerator or a quantity.
pub(super) fn read_as_empty(input: &str, value: Option<&Value>, problem: &Problem) -> Explanation {
    let value =
        value.map_or_else(|| ", whatever its value,".to_owned(), |value| format!(" = {value}"));
    let (rule, outcome) = match problem.stage {
        None => (&super::dropped_accelerator::RULE, "so the task gets no accelerator"),
        Some(_) if is_resource(problem) => (&RULE, "which is no quantity"),
        Some(_) => (&super::invalid_setting::RULE, "which is no image"),
    };
    let (input, source) =
        (python::input_name(input).escape_debug(), python::source_of(&problem.path));
    rule.says(
        format!("KFP reads the input {input}{value} as an empty string, {outcome}"),
        format!("declare the input that goes to {source} as `str`"),
    )
}
