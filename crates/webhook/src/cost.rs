//! Estimates the memory that a review takes, before it is taken.
//!
//! A review holds about five copies of the pod as a tree. A tree's size follows the number of its
//! values far more than their text, and a small config can multiply into many. The weights
//! come from the peak memory of reviews that hold little but one kind of value.

use kfpod_driver::k8s_openapi::api::core::v1::{Affinity, Container, PodSpec, PodTemplateSpec};
use kfpod_driver::{Options, Settings, annotation};
use kfpod_types::KubernetesExecutorConfig;
use kfpod_types::prost::Message;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::admission::{annotation_of, workflow_values};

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

/// What applying the config adds to [`of_text`], but for an [`AffinityProduct`].
pub(crate) fn of_config(request: &Value) -> usize {
    let Some(encoded) = annotation_of(request) else { return 0 };
    let count = |list| request["object"]["spec"][list].as_array().map_or(0, Vec::len);
    let structs = ["containers", "initContainers", "ephemeralContainers", "volumes"].map(count);
    structs.iter().sum::<usize>() * PER_CONTAINER_OR_VOLUME + encoded.len() * PER_ANNOTATION_BYTE
}

/// Node affinity in both the pod and its config, whose required terms multiply.
pub(crate) struct AffinityProduct<'a> {
    request: &'a Value,
    own: &'a Value,
    config: KubernetesExecutorConfig,
}

impl<'a> AffinityProduct<'a> {
    pub(crate) fn of(request: &'a Value) -> Option<Self> {
        let own = &request["object"]["spec"]["affinity"];
        own.get("nodeAffinity")?;
        let node_affinity = annotation::decode(annotation_of(request)?).ok()?.0.node_affinity;
        let config = KubernetesExecutorConfig { node_affinity, ..Default::default() };
        (!config.node_affinity.is_empty()).then_some(Self { request, own, config })
    }

    /// An upper bound that takes no memory to find. Each term of the config takes at least four bytes.
    pub(crate) fn cost_at_most(&self) -> usize {
        of_value(self.own).saturating_mul(self.config.encoded_len() / 4 + 1)
    }

    /// What the product adds to the pod. It is made as structs, which are far smaller than a tree of
    /// JSON and which the driver's own limit bounds. A fault costs nothing, since it denies the pod.
    pub(crate) fn cost(self) -> usize {
        let main = Container { name: kfpod_stock::pod::MAIN.into(), ..Default::default() };
        let affinity = Affinity::deserialize(self.own).ok();
        let spec = PodSpec { affinity, containers: vec![main], ..Default::default() };
        let mut pod = PodTemplateSpec { spec: Some(spec), metadata: None };
        let settings = Settings::resolve(self.config, &workflow_values(self.request));
        _ = settings.apply(&mut pod, &Options::default());
        of_value(&pod).saturating_sub(of_value(self.own))
    }
}

fn of_value(value: &impl Serialize) -> usize {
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
