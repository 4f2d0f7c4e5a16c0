use kfpod_driver::Severity;
use kfpod_pipeline::{Cause, Problem, StockCause};
use kfpod_policy::Kind;

use super::{Definition, Detect};
use crate::python;

pub(super) const RULE: Definition = Definition {
    name: "denied-by-webhook",
    severity: Severity::Error,
    summary: "kfpod's webhook refuses a task's `kfpod/config` or `kfpod/extras` annotation.",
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
    match &problem.cause {
        Cause::Policy(violation) if violation.rule.is_none() => Some(match violation.kind {
            Kind::NoAllowList => {
                "ask the operator for such a rule, and check with `--policy`".to_owned()
            }
            _ => {
                "correct the value, and ask for the extras anew on a newly compiled file".to_owned()
            }
        }),
        cause => (*cause == StockCause::DeniedByWebhook.into()).then(|| python::fix(problem)),
    }
}
