use kfpod_driver::Severity;
use kfpod_pipeline::Problem;

use crate::rule::{Definition, Detect, Explanation};

pub(super) static RULE: Definition = Definition {
    name: "shared-pod-metadata",
    severity: Severity::Warning,
    summary: "Tasks have different labels or annotations, on a backend before 2.14.0.",
    why: "Those releases give every task's pod the metadata of the first task, even if that has none.",
    backend: Some("2.5.0"),
    bad: r#"
@dsl.pipeline
def pipeline():
    kubernetes.add_pod_label(export(), "stage", "export")
    kubernetes.add_pod_label(train(), "stage", "train")
"#,
    good: r#"
@dsl.pipeline
def pipeline():
    kubernetes.add_pod_label(export(), "stage", "model").set_env_variable("STAGE", "export")
    kubernetes.add_pod_label(train(), "stage", "model").set_env_variable("STAGE", "train")
"#,
    detect: Detect::Violation,
};

pub(super) fn explain(is_lost: bool, problem: &Problem) -> Explanation {
    let release = problem.release.unwrap_or_default();
    let outcome = if is_lost { "so these are lost" } else { "so other tasks get these" };
    RULE.says(
        format!("KFP {release} gives every pod the labels and annotations of the first task, {outcome}"),
        "make the same calls of `kubernetes.add_pod_label()` and `kubernetes.add_pod_annotation()` on every task, and tell a task what is its own with `task.set_env_variable()`",
    )
}
