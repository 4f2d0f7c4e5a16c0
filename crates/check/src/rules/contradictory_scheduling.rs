use kfpod_driver::Severity;
use kfpod_driver::k8s_openapi::api::core::v1::NodeSelectorTerm;
use kfpod_k8s::validate;
use kfpod_pipeline::TaskPod;
use kfpod_spec::paths;
use kfpod_types::FieldPath;

use crate::context::{Context, is_certain};
use crate::help::Help;
use crate::rule::{Definition, Detect, Hit};

pub(super) static RULE: Definition = Definition {
    name: "contradictory-scheduling",
    severity: Severity::Warning,
    summary: "No node can match both the node selector and the required affinity.",
    why: "A node has to match both, so the pod stays Pending for ever.",
    backend: None,
    bad: r#"
@dsl.pipeline
def pipeline():
    task = kubernetes.add_node_selector(train(), "pool", "t4")
    kubernetes.add_node_affinity(task, [{"key": "pool", "operator": "In", "values": ["a100"]}])
"#,
    good: r#"
@dsl.pipeline
def pipeline():
    kubernetes.add_node_affinity(train(), [{"key": "pool", "operator": "In", "values": ["a100", "t4"]}])
"#,
    detect: Detect::Pod(find),
};

fn find(pod: &TaskPod, _: &Context) -> Vec<Hit> {
    let hit = || {
        let (labels, (path, terms)) =
            (pod.pod.spec.as_ref()?.node_selector.as_ref()?, required_terms(pod)?);
        let contradicted = |term: &NodeSelectorTerm| {
            term.match_expressions.iter().flatten().find_map(|test| {
                labels
                    .get_key_value(&test.key)
                    .filter(|(_, value)| !validate::label_matches(test, Some(value)))
            })
        };
        let (key, value) = *terms.iter().map(contradicted).collect::<Option<Vec<_>>>()?.first()?;
        is_certain(pod, "nodeAffinity").then(|| Hit {
            path,
            origin: pod.origin(&FieldPath::default().field("spec").field("nodeSelector").key(key)).value,
            message: format!("the node selector needs {key}={value}, which the required affinity rules out, so no node can take the pod"),
            help: Help::Call("make `kubernetes.add_node_selector()` and `kubernetes.add_node_affinity()` agree, or keep one".to_owned()),
        })
    };
    hit().into_iter().collect()
}

/// The pod's required node affinity, and the config's list that it comes from.
pub(super) fn required_terms(pod: &TaskPod) -> Option<(FieldPath, &[NodeSelectorTerm])> {
    let affinity = pod.pod.spec.as_ref()?.affinity.as_ref()?.node_affinity.as_ref()?;
    let terms =
        &affinity.required_during_scheduling_ignored_during_execution.as_ref()?.node_selector_terms;
    let fields = [
        "spec",
        "affinity",
        "nodeAffinity",
        "requiredDuringSchedulingIgnoredDuringExecution",
        "nodeSelectorTerms",
    ];
    let first =
        pod.origin(&fields.into_iter().fold(FieldPath::default(), FieldPath::field).index(0)).path;
    Some((paths::config(paths::config_label(&first)?).field("nodeAffinity"), terms))
}
