use kfpod_driver::Severity;
use kfpod_policy::{Kind, Violation};

use crate::help::Help;
use crate::rule::{Definition, Detect, Explanation};

pub(super) static RULE: Definition = Definition {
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
    detect: Detect::Violation,
};

pub(super) fn explain(message: String) -> Explanation {
    RULE.says(message, Help::CORRECT_SETTING)
}

/// A violation that comes from no rule of the site policy is about the extras themselves.
pub(super) fn of_extras(violation: &Violation) -> Explanation {
    let help = match violation.kind {
        Kind::NoAllowList => "ask the operator for such a rule, and check with `--policy`".into(),
        _ => Help::Anew("correct the value, and ask for the extras anew on a newly compiled file"),
    };
    RULE.says(&violation.message, help)
}
