use kfpod_driver::Severity;
use kfpod_pipeline::{Problem, StockCause};

use super::{Definition, Detect};

pub(super) const RULE: Definition = Definition {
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
    kubernetes.add_pod_label(claim, "team", "vision")
"#,
    good: r#"
@dsl.pipeline
def pipeline():
    kubernetes.add_pod_label(train(), "team", "vision")
"#,
    detect: Detect::Problem(help),
};

fn help(problem: &Problem) -> Option<String> {
    let help = "call the `kubernetes` functions on a task that runs a container, and compile again";
    (problem.cause == StockCause::UnusedConfig.into()).then(|| help.to_owned())
}
