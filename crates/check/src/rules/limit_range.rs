use kfpod_driver::Severity;
use kfpod_k8s::limit_range::{Bound, Refusal, Subject};
use kfpod_k8s::requests::show;
use kfpod_pipeline::Problem;

use crate::rule::{Definition, Detect, Explanation};

pub(super) static RULE: Definition = Definition {
    name: "limit-range",
    severity: Severity::Error,
    summary: "A LimitRange of the namespace refuses a pod or a claim.",
    why: "The LimitRanges come from `limit-range` in the settings, from `--limit-range` or from `--cluster`. They bind KFP's\n\
          and Argo's own containers too. A container without a limit gets the default one, and cannot request more.",
    backend: None,
    bad: r#"
@dsl.pipeline
def pipeline():
    train().set_cpu_limit("20")

# With kfpod.toml: limit-range = "limits.yaml"
# With limits.yaml: {kind: LimitRange, metadata: {name: cpus}, spec: {limits: [{type: Container, max: {cpu: "16"}}]}}
"#,
    good: r#"
@dsl.pipeline
def pipeline():
    train().set_cpu_limit("16")

# With kfpod.toml: limit-range = "limits.yaml"
# With limits.yaml: {kind: LimitRange, metadata: {name: cpus}, spec: {limits: [{type: Container, max: {cpu: "16"}}]}}
"#,
    detect: Detect::Violation,
};

pub(super) fn explain(refusal: &Refusal, is_backends: bool, problem: &Problem) -> Explanation {
    let Refusal { range, subject, resource, bound, allowed, list, found } = refusal;
    let (range, name) = (range.escape_debug(), resource.escape_debug());
    let who = match subject {
        Subject::Container(name) if is_backends => format!("KFP's own container {name:?}"),
        Subject::Container(name) => format!("the container {name:?}"),
        Subject::Pod if is_backends => "KFP's own pod".to_owned(),
        Subject::Pod => "the pod, with KFP's own containers,".to_owned(),
        Subject::Claim => "the claim".to_owned(),
    };
    let amount = |millis: i128| match bound {
        Bound::Ratio => (millis as f64 / 1000.0).to_string(),
        _ => show(resource, millis),
    };
    let (word, allowed) = (list.trim_end_matches('s'), amount(*allowed));
    let has = match (found, bound) {
        (None, _) => format!("has no {name} {word}"),
        (Some(found), Bound::Ratio) => {
            format!("has a {name} limit of {} times its request", amount(*found))
        }
        (Some(found), _) => format!("has a {name} {word} of {}", amount(*found)),
    };
    let (wants, fix) = match bound {
        Bound::Min => (format!("requires at least {allowed}"), format!("raise the {name} {word}")),
        Bound::Max => (format!("allows at most {allowed}"), format!("lower the {name} {word}")),
        Bound::Ratio => (
            format!("allows a limit of at most {allowed} times the request"),
            format!("set the {name} request and limit closer to each other"),
        ),
        Bound::DefaultLimit => (
            format!("gives it a limit of {allowed}"),
            format!("give the task a {name} limit that is at least its request"),
        ),
    };
    let help = if is_backends {
        "no task's settings reach it: ask the cluster's operator to change the LimitRange"
            .to_owned()
    } else if *subject != Subject::Claim && !super::invalid_resources::is_resource(problem) {
        format!("give the task a {name} request and limit that the LimitRange allows")
    } else if found.is_none() {
        format!("give the task a {name} {word}")
    } else {
        format!("{fix}, or ask the cluster's operator")
    };
    RULE.says(format!("{who} {has}, and the LimitRange {range} {wants}"), help)
}
