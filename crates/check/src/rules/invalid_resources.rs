use kfpod_driver::{Code, Severity};
use kfpod_pipeline::{Cause, Problem};

use super::{Definition, Detect};
use crate::python;

pub(super) const RULE: Definition = Definition {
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
    detect: Detect::Problem(help),
};

fn help(problem: &Problem) -> Option<String> {
    let is_resource =
        problem.path.fields().take(4).eq(["deploymentSpec", "executors", "container", "resources"]);
    let is_about_the_value =
        !matches!(problem.cause, Cause::Value(Code::BadReference | Code::NullValue));
    (problem.stage.is_some() && is_resource && is_about_the_value).then(|| python::fix(problem))
}
