//! LimitRanges from a file. People also type these, and a misspelt bound would bind nothing.

use kfpod_document::{Fault, Node, Text, objects};
use kfpod_driver::k8s_openapi::api::core::v1::LimitRange;
use kfpod_k8s::validate::{self, Quantity};
use serde::Deserialize;

const ITEM_FIELDS: [&str; 6] =
    ["type", "max", "min", "default", "defaultRequest", "maxLimitRequestRatio"];

/// Reads what `kubectl get limitranges` prints in JSON or YAML, or a stream of LimitRanges.
pub fn read_limit_ranges(text: &Text) -> Result<Vec<LimitRange>, Fault> {
    let documents = text.documents()?;
    if documents.is_empty() {
        return Err(Fault::new("is empty; write it with kubectl get limitranges -o yaml"));
    }
    let read = |item: &Node| {
        let range = LimitRange::deserialize(item.to_json()).map_err(|error| {
            Fault::new(format!("expected a LimitRange: {error}")).at(item.span())
        })?;
        validate_range(item).map(|()| range)
    };
    objects(&documents).map(read).collect()
}

fn validate_range(range: &Node) -> Result<(), Fault> {
    only_fields(range, &["apiVersion", "kind", "metadata", "spec"])?;
    let Some(spec) = range.get("spec") else { return Ok(()) };
    only_fields(spec, &["limits"])?;
    for item in spec.get("limits").and_then(Node::as_list).unwrap_or_default() {
        only_fields(item, &ITEM_FIELDS)?;
        let written = item.get("type");
        let kind = written.and_then(Node::as_text).unwrap_or_default();
        // Kubernetes leaves a type with a domain to extensions.
        if !kind.contains('/') {
            validate::one_of(kind, &["Container", "Pod", "PersistentVolumeClaim"]).map_err(
                |error| Fault::new(format!("the type {error}")).at(written.unwrap_or(item).span()),
            )?;
        }
        let bounds = item.entries().into_iter().flatten().filter_map(|(_, bound)| bound.entries());
        for (_, amount) in bounds.flatten() {
            let text = amount.as_text().map_or_else(|| amount.to_json().to_string(), str::to_owned);
            text.parse::<Quantity>()
                .map_err(|error| Fault::new(error.to_string()).at(amount.span()))?;
        }
    }
    Ok(())
}

fn only_fields(map: &Node, fields: &[&str]) -> Result<(), Fault> {
    map.entries().into_iter().flatten().try_for_each(|(name, value)| {
        validate::one_of(name, fields)
            .map_err(|error| Fault::new(format!("the field {error}")).at(value.span()))
    })
}
