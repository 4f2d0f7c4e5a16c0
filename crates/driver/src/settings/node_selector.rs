//! The node selector.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::PodSpec;
use kfpod_k8s::validate::{label_key, label_value};
use kfpod_types::kfp_kubernetes::NodeSelector;
use serde_json::Value;

use super::SPEC;
use crate::field::At;
use crate::report::Report;
use crate::resolver::Resolver;

#[derive(Clone, Debug, Default)]
pub(super) struct Labels {
    pub(super) labels: BTreeMap<String, String>,
    is_from_json: bool,
}

pub(super) fn resolve(r: &mut Resolver, selector: NodeSelector) -> Labels {
    Labels { is_from_json: selector.node_selector_json.is_some(), labels: labels(r, selector) }
}

fn labels(r: &mut Resolver, selector: NodeSelector) -> BTreeMap<String, String> {
    let NodeSelector { labels, node_selector_json } = selector;
    let at = At::Top("nodeSelector");
    let Some(parameter) = node_selector_json else {
        return r.entries(at.field("labels"), labels, |r, at, (key, value)| {
            r.known_setting(|r| (r.valid(at, key, label_key), r.valid(at, value, label_value)))
        });
    };
    if !labels.is_empty() {
        r.superseded(at.field("labels"), "these labels", "nodeSelectorJson");
    }
    let at = at.field("nodeSelectorJson");
    r.json(at, &parameter).map(|value| from_json(r, at.inside(), &value)).unwrap_or_default()
}

fn from_json(r: &mut Resolver, at: At, value: &Value) -> BTreeMap<String, String> {
    let Some(labels) = value.as_object() else {
        return r.wrong_type(at, "an object of labels", value);
    };
    let read = |(key, value): (&String, &Value)| {
        r.setting(|r| {
            let at = at.key(key);
            let value = r.string(at, Some(value));
            r.check(at, label_key(key));
            r.check(at, label_value(&value));
            (key.clone(), value)
        })
    };
    labels.iter().filter(|(_, value)| !value.is_null()).filter_map(read).collect()
}

pub(super) fn merge(
    Labels { mut labels, is_from_json }: Labels,
    spec: &mut PodSpec,
    report: &mut Report,
) {
    let at = At::Top("nodeSelector");
    let (json, literal) = (at.field("nodeSelectorJson"), at.field("labels"));
    for key in labels.keys() {
        report.trace(
            SPEC.field("nodeSelector").key(key),
            if is_from_json { json } else { literal.key(key) },
        );
    }
    if !labels.is_empty() {
        spec.node_selector.get_or_insert_default().append(&mut labels);
    }
}
