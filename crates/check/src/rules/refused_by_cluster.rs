use kfpod_driver::Severity;

use crate::answer::{Answer, Refusal, Role};
use crate::rule::{Definition, Detect};

pub(super) static RULE: Definition = Definition {
    name: "refused-by-cluster",
    severity: Severity::Error,
    summary: "With `--cluster`: the namespace refuses a dry run of a task's pod, of a claim, or of KFP's driver pod.",
    why: "Pod Security, a webhook or a quota turns it away. A pod that would fit the quota once others end is no error,\n\
          since Argo tries it again. `CreatePVC` tries only once.",
    backend: None,
    bad: r#"
@dsl.pipeline
def pipeline():
    train().set_cpu_limit("20")  # where an admission policy allows 16
"#,
    good: r#"
@dsl.pipeline
def pipeline():
    train().set_cpu_limit("16")
"#,
    detect: Detect::Answer(explain),
};

fn explain(answer: &Answer, namespace: &str) -> Option<(String, String)> {
    let Answer::Refused { dry_run, refusal } = answer else { return None };
    let reason = match refusal {
        Refusal::Quota { is_busy: true, .. } if dry_run.role != Role::Claim => return None,
        Refusal::Quota { reason, .. } | Refusal::Other(reason) => reason,
        Refusal::NotPermitted => return None,
    };
    let (pod, help) = if dry_run.is_claim() {
        (
            "the claim",
            "change its size or class, delete unused claims, or ask the cluster's operator",
        )
    } else if dry_run.role == Role::Driver {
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
