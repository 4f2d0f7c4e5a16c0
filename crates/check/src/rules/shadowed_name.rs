use kfpod_driver::Severity;
use kfpod_pipeline::Problem;

use crate::python;
use crate::rule::{Definition, Detect, Explanation};

pub(super) static RULE: Definition = Definition {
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
    detect: Detect::Violation,
};

pub(super) fn init_container(problem: &Problem) -> Explanation {
    RULE.says(
        "this overwrites KFP's own init container of that name, which the task needs to start",
        python::fix(problem),
    )
}
