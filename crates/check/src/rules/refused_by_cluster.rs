use kfpod_driver::Severity;

use crate::answer::Answer;
use crate::rule::{Definition, Detect};

pub(super) static RULE: Definition = Definition {
    name: "refused-by-cluster",
    severity: Severity::Error,
    summary: "With `--cluster`: the namespace refuses a dry run of the task's pod, or of KFP's driver pod.",
    why: "Pod Security, a quota, a limit range or a webhook turns the pod away. A quota is checked against what is in use\n\
          at the time of the check.",
    backend: None,
    bad: r#"
@dsl.pipeline
def pipeline():
    train().set_cpu_limit("20")  # where a limit range allows 16
"#,
    good: r#"
@dsl.pipeline
def pipeline():
    train().set_cpu_limit("16")
"#,
    detect: Detect::Answer(explain),
};

fn explain(answer: &Answer, namespace: &str) -> Option<(String, String)> {
    let Answer::Refused { dry_run, reason } = answer else { return None };
    let (pod, help) = if dry_run.is_driver {
        (
            "KFP's driver pod, so no task can start",
            "no task's settings reach that pod: ask the cluster's operator",
        )
    } else if reason.contains("runAsNonRoot") {
        (
            "the pod",
            "give `kubernetes.set_security_context()` `run_as_non_root=True`, or give `--default-run-as-non-root=true` if your KFP sets it",
        )
    } else {
        ("the pod", "change the task's settings or resources, or ask the cluster's operator")
    };
    Some((format!("the namespace {namespace} refuses {pod}: {reason}"), help.to_owned()))
}
