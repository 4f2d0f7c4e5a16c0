use kfpod_driver::{Code, Severity};
use kfpod_pipeline::{Cause, Problem};

use super::{Definition, Detect};
use crate::python;

pub(super) const RULE: Definition = Definition {
    name: "name-collision",
    severity: Severity::Error,
    summary: "Two things of one name merge into something that the API server refuses.",
    why: "KFP merges a task's settings into its own pod by name. A secret and a config map of one name become one volume\n\
          with two sources, and a variable that is set in two ways gets both. KFP's and Argo's own containers, volumes and\n\
          variables, such as `wait`, `s3-scratch` and `ARGO_NODE_ID`, take part too.",
    backend: None,
    bad: r#"
@dsl.pipeline
def pipeline():
    task = train()
    kubernetes.use_secret_as_volume(task, "app", "/secret")
    kubernetes.use_config_map_as_volume(task, "app", "/config")
"#,
    good: r#"
@dsl.pipeline
def pipeline():
    task = train()
    kubernetes.use_secret_as_volume(task, "app-secret", "/secret")
    kubernetes.use_config_map_as_volume(task, "app", "/config")
"#,
    detect: Detect::Problem(help),
};

fn help(problem: &Problem) -> Option<String> {
    let is_collision = matches!(
        problem.cause,
        Cause::Value(Code::NameConflict | Code::DuplicateMount | Code::DuplicateVariable)
    );
    (is_collision && problem.stage.is_some()).then(|| python::fix(problem))
}
