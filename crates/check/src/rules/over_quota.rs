use kfpod_driver::Severity;

use crate::answer::{Answer, Refusal, Role};
use crate::rule::{Definition, Detect};

pub(super) static RULE: Definition = Definition {
    name: "over-quota",
    severity: Severity::Warning,
    summary: "With `--cluster`: tasks that can run at one time need more than a ResourceQuota allows, or has left.",
    why: "The API server refuses the later pods until earlier ones end, so those tasks wait. The peak is that of\n\
          `kfpod needs`, with KFP's own containers. It is compared with the whole of each quota whose scopes take the\n\
          pods in. A quota that others have filled makes even one pod wait.",
    backend: None,
    bad: r#"
@dsl.pipeline
def pipeline():
    with dsl.ParallelFor(["a", "b", "c", "d"]) as item:
        train(data=item).set_cpu_request("8")
"#,
    good: r#"
@dsl.pipeline
def pipeline():
    with dsl.ParallelFor(["a", "b", "c", "d"], parallelism=2) as item:
        train(data=item).set_cpu_request("8")
"#,
    detect: Detect::Answer(explain),
};

fn explain(answer: &Answer, namespace: &str) -> Option<(String, String)> {
    match answer {
        Answer::OverQuota { quota, resource, limit, peak } => Some((
            format!("tasks need {peak} of {resource} at one time, and the quota {quota} of the namespace {namespace} allows {limit}"),
            "limit a loop with `parallelism`, order the tasks with `after()`, or ask for a larger quota".to_owned(),
        )),
        Answer::Refused { dry_run, refusal: Refusal::Quota { name, is_busy: true, .. } }
            if dry_run.role != Role::Claim =>
        {
            Some((
                format!("the quota {name} of the namespace {namespace} is too full now, so the run waits until there is room"),
                format!("see what is in use with `kubectl describe quota {name} -n {namespace}`"),
            ))
        }
        _ => None,
    }
}
