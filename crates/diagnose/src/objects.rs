//! The fields of Argo's and Kubernetes' objects that a diagnosis needs. No other field is kept in
//! memory or saved, so a pod's variables and arguments never are.

use std::collections::BTreeMap;

use kfpod_driver::k8s_openapi::api::core::v1::{self as core, Affinity, Toleration};
use kfpod_driver::k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use kfpod_driver::k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use serde::{Deserialize, Deserializer, Serialize};

/// An object as kubectl prints it.
#[derive(Debug, Deserialize)]
#[serde(tag = "kind")]
pub enum Object {
    /// A run.
    Workflow(Box<Workflow>),
    /// A pod of any run.
    Pod(Box<Pod>),
    /// An event about any object.
    Event(Box<Event>),
    /// A claim.
    PersistentVolumeClaim(Box<Claim>),
    /// A node of the cluster.
    Node(Box<core::Node>),
    /// Any other kind.
    #[serde(other)]
    Other,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

fn null_as_default<'de, D: Deserializer<'de>, T: Default + Deserialize<'de>>(
    deserializer: D,
) -> Result<T, D::Error> {
    Ok(Option::deserialize(deserializer)?.unwrap_or_default())
}

/// Structs in which every field may be absent or null, as in Go.
macro_rules! objects {
    ($($(#[$doc:meta])* $visibility:vis struct $name:ident { $($field:ident: $type:ty),+ $(,)? })+) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
        #[serde(default, rename_all = "camelCase")]
        $visibility struct $name {$(
            #[serde(skip_serializing_if = "is_default", deserialize_with = "null_as_default")]
            pub(crate) $field: $type,
        )+}
    )+};
}

type Strings = BTreeMap<String, String>;
type Quantities = BTreeMap<String, Quantity>;

objects! {
    pub(crate) struct Metadata { name: String, namespace: String, uid: String, labels: Strings, annotations: Strings }

    /// An Argo Workflow.
    pub struct Workflow { metadata: Metadata, spec: WorkflowSpec, status: WorkflowStatus }
    pub(crate) struct WorkflowSpec {
        active_deadline_seconds: Option<i64>,
        shutdown: String,
        arguments: Arguments,
        templates: Vec<Template>,
    }
    pub(crate) struct Arguments { parameters: Vec<Parameter> }
    pub(crate) struct Parameter { name: String, value: String }
    pub(crate) struct Template { name: String, container: Container, init_containers: Vec<Container>, dag: Dag }
    pub(crate) struct Dag { tasks: Vec<DagTask> }
    pub(crate) struct DagTask { name: String, arguments: Arguments }
    pub(crate) struct WorkflowStatus {
        phase: String,
        message: String,
        started_at: Option<Time>,
        finished_at: Option<Time>,
        nodes: BTreeMap<String, Node>,
        compressed_nodes: String,
        offload_node_status_version: String,
    }
    pub(crate) struct Node {
        name: String,
        r#type: String,
        template_name: String,
        phase: String,
        message: String,
        inputs: NodeInputs,
        outputs: NodeOutputs,
    }
    pub(crate) struct NodeOutputs { exit_code: String }

    /// A pod.
    pub struct Pod { metadata: Metadata, spec: PodSpec, status: PodStatus }
    pub(crate) struct PodSpec {
        containers: Vec<Container>,
        init_containers: Vec<Container>,
        volumes: Vec<Volume>,
        active_deadline_seconds: Option<i64>,
        node_name: String,
        node_selector: Strings,
        tolerations: Vec<Toleration>,
        affinity: Option<Box<Affinity>>,
    }
    pub(crate) struct Container { name: String, image: String, resources: Resources, restart_policy: String }
    pub(crate) struct Resources { limits: Quantities, requests: Quantities }
    pub(crate) struct Volume { name: String, persistent_volume_claim: ClaimSource, ephemeral: Option<Present> }
    pub(crate) struct ClaimSource { claim_name: String }
    pub(crate) struct PodStatus {
        phase: String,
        reason: String,
        message: String,
        conditions: Vec<Condition>,
        init_container_statuses: Vec<ContainerStatus>,
        container_statuses: Vec<ContainerStatus>,
    }
    pub(crate) struct Condition { r#type: String, status: String, reason: String, message: String }
    pub(crate) struct ContainerStatus { name: String, state: ContainerState }
    pub(crate) struct ContainerState { waiting: Option<Reason>, running: Option<Present>, terminated: Option<Reason> }
    pub(crate) struct Reason { reason: String, message: String, exit_code: i32 }

    /// An event of the core API.
    pub struct Event { involved_object: Involved, reason: String, message: String, last_timestamp: String, event_time: String }
    pub(crate) struct Involved { kind: String, name: String, namespace: String, uid: String }

    /// A PersistentVolumeClaim.
    pub struct Claim { metadata: Metadata, spec: ClaimSpec, status: ClaimStatus }
    pub(crate) struct ClaimSpec { storage_class_name: String }
    pub(crate) struct ClaimStatus { phase: String }
}

/// An object whose fields do not matter.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub(crate) struct Present {}

/// A node's input `pod-spec-patch`, which outlives its pod.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(from = "Arguments", into = "Arguments")]
pub(crate) struct NodeInputs(pub(crate) Option<Box<PodSpec>>);

const PATCH: &str = "pod-spec-patch";

impl From<Arguments> for NodeInputs {
    fn from(inputs: Arguments) -> Self {
        Self(inputs.get(PATCH).and_then(|patch| serde_json::from_str(patch).ok()))
    }
}

impl From<NodeInputs> for Arguments {
    fn from(NodeInputs(patch): NodeInputs) -> Self {
        let value = patch.and_then(|patch| serde_json::to_string(&patch).ok());
        Self {
            parameters: Vec::from_iter(value.map(|value| Parameter { name: PATCH.into(), value })),
        }
    }
}

impl Arguments {
    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        Some(&self.parameters.iter().find(|own| own.name == name)?.value)
    }
}

impl PodSpec {
    pub(crate) fn container(&self, name: &str) -> Option<&Container> {
        self.containers.iter().chain(&self.init_containers).find(|own| own.name == name)
    }

    /// The claims that it mounts. That of an ephemeral volume is named after the pod.
    pub(crate) fn claims<'a>(&'a self, pod: &'a str) -> impl Iterator<Item = String> + 'a {
        let name = move |volume: &Volume| match volume.ephemeral {
            Some(_) => format!("{pod}-{}", volume.name),
            None => volume.persistent_volume_claim.claim_name.clone(),
        };
        self.volumes.iter().map(name).filter(|name| !name.is_empty())
    }
}

impl Pod {
    /// Its name.
    pub fn name(&self) -> &str {
        &self.metadata.name
    }

    /// Whether it waits for a node.
    pub fn is_unscheduled(&self) -> bool {
        self.status.phase == "Pending"
            && self.spec.node_name.is_empty()
            && self.condition("PodScheduled", "True").is_none()
    }

    pub(crate) fn condition(&self, name: &str, status: &str) -> Option<&Condition> {
        self.status.conditions.iter().find(|own| own.r#type == name && own.status == status)
    }

    /// In the order in which they start.
    pub(crate) fn containers(&self) -> impl Iterator<Item = &ContainerStatus> {
        self.status.init_container_statuses.iter().chain(&self.status.container_statuses)
    }
}

impl Event {
    /// The name of the object that it is about.
    pub fn subject(&self) -> &str {
        &self.involved_object.name
    }
}

impl Claim {
    /// Its name.
    pub fn name(&self) -> &str {
        &self.metadata.name
    }
}
