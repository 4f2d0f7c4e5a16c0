use kfpod_driver::{Code, Severity};
use kfpod_pipeline::Problem;

use super::{Definition, Detect};
use crate::python;

pub(super) const RULE: Definition = Definition {
    name: "duplicate-mount",
    severity: Severity::Warning,
    summary: "Two volumes are mounted at one path.",
    why: "Only the last one is seen. KFP and Argo have mounts of their own, such as `/kfp-launcher`, and a task that hides\n\
          the launcher cannot start.",
    backend: None,
    bad: r#"
@dsl.pipeline
def pipeline():
    task = train()
    kubernetes.use_secret_as_volume(task, "login", "/etc/lake")
    kubernetes.use_config_map_as_volume(task, "settings", "/etc/lake")
"#,
    good: r#"
@dsl.pipeline
def pipeline():
    task = train()
    kubernetes.use_secret_as_volume(task, "login", "/etc/lake/login")
    kubernetes.use_config_map_as_volume(task, "settings", "/etc/lake/settings")
"#,
    detect: Detect::Problem(help),
};

fn help(problem: &Problem) -> Option<String> {
    (problem.cause == Code::DuplicateMount.into() && problem.stage.is_none())
        .then(|| python::fix(problem))
}
