use kfpod_driver::Severity;
use kfpod_pipeline::Problem;

use crate::python;
use crate::rule::{Definition, Detect, Explanation};

pub(super) static RULE: Definition = Definition {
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
    detect: Detect::Violation,
};

pub(super) fn explain(
    path: &str,
    volume: &str,
    is_backends: bool,
    problem: &Problem,
) -> Explanation {
    let message = if is_backends {
        format!("this mount at {path:?} hides KFP's own volume {volume}")
    } else {
        format!("{path:?} is also where {volume:?} is mounted, and only one of them is seen")
    };
    RULE.says(message, python::fix(problem))
}
