use kfpod_driver::Severity;

use crate::rule::{Definition, Detect, Explanation};

pub(super) static RULE: Definition = Definition {
    name: "unknown-executor",
    severity: Severity::Warning,
    summary: "A config is for an executor that runs no pod.",
    why: "Configs are matched to tasks by executor label. One whose label no task has, as after a rename in an edited\n\
          file, applies to nothing. A `CreatePVC` task takes no settings either.",
    backend: None,
    bad: r#"
@dsl.pipeline
def pipeline():
    claim = kubernetes.CreatePVC(pvc_name="data", access_modes=["ReadWriteOnce"], size="5Gi")
    task = kubernetes.mount_pvc(train(), claim.outputs["name"], "/data")
    kubernetes.add_pod_label(claim, "team", "vision")
"#,
    good: r#"
@dsl.pipeline
def pipeline():
    claim = kubernetes.CreatePVC(pvc_name="data", access_modes=["ReadWriteOnce"], size="5Gi")
    task = kubernetes.mount_pvc(train(), claim.outputs["name"], "/data")
    kubernetes.add_pod_label(task, "team", "vision")
"#,
    detect: Detect::Violation,
};

pub(super) fn explain(label: &str) -> Explanation {
    RULE.says(
        format!("no task runs a pod with the executor {label:?}, so its settings apply to nothing"),
        "call the `kubernetes` functions on a task that runs a container, and compile again",
    )
}
