//! The node selector.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::PodSpec;
use kfpod_types::kfp_kubernetes::NodeSelector;
use serde_json::Value;

use crate::field::At;
use crate::resolver::Resolver;
use crate::validate::{label_key, label_value};

pub(super) fn resolve(r: &mut Resolver, selector: NodeSelector) -> BTreeMap<String, String> {
    let NodeSelector { labels, node_selector_json } = selector;
    let at = At::Top("nodeSelector");
    let Some(parameter) = node_selector_json else {
        return r.entries(at.field("labels"), labels, |r, at, (key, value)| {
            r.exact(|r| (r.valid(at, key, label_key), r.valid(at, value, label_value)))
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
        r.whole(|r| {
            let at = at.key(key);
            let value = r.string(at, Some(value));
            r.check(at, label_key(key));
            r.check(at, label_value(&value));
            (key.clone(), value)
        })
    };
    labels.iter().filter(|(_, value)| !value.is_null()).filter_map(read).collect()
}

pub(super) fn merge(mut labels: BTreeMap<String, String>, spec: &mut PodSpec) {
    if !labels.is_empty() {
        spec.node_selector.get_or_insert_default().append(&mut labels);
    }
}
