use kfpod_driver::Severity;

use crate::answer::Answer;
use crate::rule::{Definition, Detect};

pub(super) static RULE: Definition = Definition {
    name: "over-quota",
    severity: Severity::Warning,
    summary: "With `--cluster`: tasks that can run at one time need more than a ResourceQuota allows.",
    why: "The API server refuses the later pods until earlier ones end, so those tasks wait. The peak is that of\n\
          `kfpod needs`, with KFP's own containers. It is compared with the whole quota, whatever else uses it.",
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
    let Answer::OverQuota { quota, resource, limit, peak } = answer else { return None };
    Some((
        format!("tasks need {} of {resource} at one time, and the quota {quota} of the namespace {namespace} allows {limit}", peak.amount),
        "limit a loop with `parallelism`, order the tasks with `after()`, or ask for a larger quota".to_owned(),
    ))
}
