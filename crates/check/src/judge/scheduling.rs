//! The node selector and the required node affinity, taken together.

use kfpod_driver::k8s_openapi::api::core::v1::{
    Container, NodeSelectorTerm, PodSpec, PodTemplateSpec,
};
use kfpod_driver::{Code, Options, Settings, validate};
use kfpod_types::{FieldPath, KubernetesExecutorConfig};

use super::stock_values::StockValues;
use super::{Findings, Pod};
use crate::rules;

pub(super) fn judge(pod: &Pod, findings: &mut Findings) {
    let Some(spec) = scheduling_of(pod) else { return };
    let required = spec.affinity.and_then(|affinity| {
        affinity.node_affinity?.required_during_scheduling_ignored_during_execution
    });
    let terms = required.map(|required| required.node_selector_terms).unwrap_or_default();
    let subject = || pod.subject(&FieldPath::default().field("nodeAffinity"));

    let literal_terms = pod
        .config
        .node_affinity
        .iter()
        .filter(|term| term.weight.is_none() && term.node_affinity_json.is_none());
    if terms.len() > 1 && literal_terms.count() > 0 {
        let message = format!(
            "the {} required terms are alternatives: a node that matches any one of them will do",
            terms.len()
        );
        findings.add(
            rules::ALTERNATIVE_AFFINITY_TERMS,
            subject(),
            message,
            "if all must hold, put them in one call of `kubernetes.add_node_affinity()`",
        );
    }

    let labels = spec.node_selector.unwrap_or_default();
    let contradicted = |term: &NodeSelectorTerm| {
        let mut tests = term.match_expressions.iter().flatten();
        tests.find_map(|test| {
            labels
                .get_key_value(&test.key)
                .filter(|(_, value)| !validate::label_matches(test, Some(value)))
        })
    };
    let contradictions: Option<Vec<_>> = terms.iter().map(contradicted).collect();
    if let Some((key, value)) =
        contradictions.iter().flatten().next().filter(|_| pod.is_certain("nodeAffinity"))
    {
        let message = format!(
            "the node selector needs {key}={value}, which the required affinity rules out, so no node can take the pod"
        );
        findings.add(rules::CONTRADICTORY_SCHEDULING, subject(), message, "make `kubernetes.add_node_selector()` and `kubernetes.add_node_affinity()` agree, or keep one");
    }
}

/// `None` if there is no affinity, or if stock KFP would read it in another way than the driver.
fn scheduling_of(pod: &Pod) -> Option<PodSpec> {
    if pod.config.node_affinity.is_empty() {
        return None;
    }
    let (node_selector, node_affinity) =
        (pod.config.node_selector.clone(), pod.config.node_affinity.clone());
    let config = KubernetesExecutorConfig { node_selector, node_affinity, ..Default::default() };
    let spec = PodSpec { containers: vec![Container::default()], ..Default::default() };
    let mut template = PodTemplateSpec { spec: Some(spec), metadata: None };
    let said = Settings::resolve(config, &StockValues(pod.task))
        .apply(&mut template, &Options::default())
        .ok()?;
    template.spec.filter(|_| {
        !said.iter().any(|said| matches!(said.code, Code::SnakeCaseKey | Code::JsonText))
    })
}
