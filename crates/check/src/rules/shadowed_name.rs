use kfpod_driver::{Code, Severity};
use kfpod_pipeline::{Cause, Problem};

use super::{Definition, Detect};
use crate::python;

pub(super) const RULE: Definition = Definition {
    name: "shadowed-name",
    severity: Severity::Warning,
    summary: "Two variables, volumes or init containers of one name and kind become one.",
    why: "The pod is admitted, but the last one overwrites the other. That other can be KFP's own, such as the init\n\
          container `kfp-launcher`.",
    backend: None,
    bad: r#"
@dsl.pipeline
def pipeline():
    task = train()
    kubernetes.use_secret_as_env(task, "east", {"token": "TOKEN"})
    kubernetes.use_secret_as_env(task, "west", {"token": "TOKEN"})
"#,
    good: r#"
@dsl.pipeline
def pipeline():
    task = train()
    kubernetes.use_secret_as_env(task, "east", {"token": "EAST_TOKEN"})
    kubernetes.use_secret_as_env(task, "west", {"token": "WEST_TOKEN"})
"#,
    detect: Detect::Problem(help),
};

fn help(problem: &Problem) -> Option<String> {
    let is_same_name =
        matches!(problem.cause, Cause::Value(Code::NameConflict | Code::DuplicateVariable));
    (is_same_name && problem.stage.is_none()).then(|| python::fix(problem))
}
