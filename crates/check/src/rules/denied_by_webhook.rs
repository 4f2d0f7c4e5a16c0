use kfpod_driver::Severity;
use kfpod_pipeline::{Problem, StockCause};

use super::{Definition, Detect};
use crate::python;

pub(super) const RULE: Definition = Definition {
    name: "denied-by-webhook",
    severity: Severity::Error,
    summary: "kfpod's webhook refuses the config in a task's `kfpod/config` annotation.",
    why: "The annotation holds a binary config in base64. It has to obey the driver's rules, and can refer to no value of\n\
          the run but the workflow's name, uid and namespace. What the operator allows is not checked.",
    backend: None,
    bad: r#"
@dsl.pipeline
def pipeline():
    task = kubernetes.add_pod_label(train(), "kfpod/config", "true")
    kubernetes.add_pod_annotation(task, "kfpod/config", "secretAsVolume: [{secretName: db.creds}]")
"#,
    good: r#"
@dsl.pipeline
def pipeline():
    kubernetes.use_secret_as_volume(train(), "db.creds", "/creds")

# Then run: kfpod set pipeline.yaml --via-webhook --in-place
"#,
    detect: Detect::Problem(help),
};

fn help(problem: &Problem) -> Option<String> {
    (problem.cause == StockCause::DeniedByWebhook.into()).then(|| python::fix(problem))
}
