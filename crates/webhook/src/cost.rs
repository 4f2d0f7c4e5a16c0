//! Estimates the memory that a review takes, before it is taken.
//!
//! A review holds about five copies of the pod as a tree. A tree's size follows the number of its
//! values far more than their text, and a small config can multiply into many. The weights
//! come from the peak memory of reviews that hold little but one kind of value.

use kfpod_policy::annotation;
use kfpod_types::KubernetesExecutorConfig;
use kfpod_types::prost::Message;
use serde::Serialize;
use serde_json::Value;

use crate::admission::annotations_of;

const PER_BYTE: usize = 8;
const PER_OBJECT: usize = 1450;
const PER_LIST: usize = 1000;
/// For each `:` and `,`.
const PER_SEPARATOR: usize = 580;
/// Kubernetes' struct has room for every field of a container or a volume, however few are set.
const PER_CONTAINER_OR_VOLUME: usize = 4000;
/// Two bytes of a binary config can be a whole struct.
const PER_ANNOTATION_BYTE: usize = 200;

/// The cost of a review with this JSON text.
pub(crate) fn of_text(json: &[u8]) -> usize {
    let mut cost = TextCost::default();
    cost.add(json);
    cost.bytes
}

/// What changing the pod adds to [`of_text`], but for node affinity.
pub(crate) fn of_changes(request: &Value) -> usize {
    let encoded: usize = annotations_of(request).into_iter().flatten().map(str::len).sum();
    let count = |list| request["object"]["spec"][list].as_array().map_or(0, Vec::len);
    let structs = ["containers", "initContainers", "ephemeralContainers", "volumes"].map(count);
    structs.iter().sum::<usize>() * PER_CONTAINER_OR_VOLUME + encoded * PER_ANNOTATION_BYTE
}

/// An upper bound for node affinity in both the pod and its config, whose required terms multiply.
/// Each term of the config takes at least four bytes.
pub(crate) fn of_affinity_product(request: &Value) -> Option<usize> {
    let (own, [config, _]) = (&request["object"]["spec"]["affinity"], annotations_of(request));
    own.get("nodeAffinity")?;
    let node_affinity = annotation::decode(config?).ok()?.0.node_affinity;
    let terms = KubernetesExecutorConfig { node_affinity, ..Default::default() }.encoded_len() / 4;
    Some(of_value(own).saturating_mul(terms))
}

/// What it would cost as JSON. Structs are far smaller, and the driver's own limits bound them.
pub(crate) fn of_value(value: &impl Serialize) -> usize {
    let mut cost = TextCost::default();
    serde_json::to_writer(&mut cost, value).map_or(usize::MAX, |()| cost.bytes)
}

#[derive(Default)]
struct TextCost {
    bytes: usize,
    is_in_string: bool,
    is_escaped: bool,
}

impl TextCost {
    fn add(&mut self, json: &[u8]) {
        for byte in json {
            let mut cost = PER_BYTE;
            match byte {
                _ if self.is_escaped => self.is_escaped = false,
                b'\\' => self.is_escaped = true,
                b'"' => self.is_in_string = !self.is_in_string,
                _ if self.is_in_string => {}
                b'{' => cost = PER_OBJECT,
                b'[' => cost = PER_LIST,
                b':' | b',' => cost = PER_SEPARATOR,
                _ => {}
            }
            self.bytes = self.bytes.saturating_add(cost);
        }
    }
}

impl std::io::Write for TextCost {
    fn write(&mut self, json: &[u8]) -> std::io::Result<usize> {
        self.add(json);
        Ok(json.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_inside_a_string_costs_only_its_bytes() {
        assert_eq!(of_text(br#""{\"a\":[1,2]}\\""#), 17 * PER_BYTE);
        assert_eq!(of_text(br#"["\\",{}]"#), PER_LIST + PER_SEPARATOR + PER_OBJECT + 6 * PER_BYTE);
    }
}
