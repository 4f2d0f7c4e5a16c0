//! Pods from a file or a cluster, cut down to what scheduling reads.

use std::collections::{BTreeMap, HashSet};
use std::io::BufRead;

use kfpod_document::{Fault, Text, objects};
use kfpod_driver::k8s_openapi::api::core::v1::{
    Affinity, Container, ContainerPort, Node, Pod, PodAffinityTerm, PodSchedulingGate, PodSpec,
    PodStatus, ResourceRequirements, Toleration, TopologySpreadConstraint, Volume,
};
use kfpod_driver::k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use kfpod_driver::k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use kfpod_k8s::requests::{self, Amounts};
use kfpod_k8s::validate;
use kfpod_pipeline::{Problem, Run, Selection, SystemPod};
use kfpod_types::FieldPath;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_path_to_error::Segment;

use super::json_stream;
use super::nodes::refuse_misspelled_keys;

#[derive(Deserialize)]
pub(crate) struct ListedPod {
    #[serde(default)]
    metadata: Metadata,
    spec: Spec,
    status: Option<Status>,
}

#[derive(Default, Deserialize)]
struct Metadata {
    name: Option<String>,
    namespace: Option<String>,
    labels: Option<BTreeMap<String, String>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Spec {
    node_name: Option<String>,
    priority: Option<i32>,
    node_selector: Option<BTreeMap<String, String>>,
    tolerations: Option<Vec<Toleration>>,
    affinity: Option<Affinity>,
    containers: Vec<ListedContainer>,
    init_containers: Option<Vec<ListedContainer>>,
    overhead: Option<BTreeMap<String, Amount>>,
    resources: Option<Resources>,
    scheduling_gates: Option<Vec<PodSchedulingGate>>,
    topology_spread_constraints: Option<Vec<TopologySpreadConstraint>>,
    volumes: Option<Vec<Volume>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ListedContainer {
    ports: Option<Vec<ContainerPort>>,
    restart_policy: Option<String>,
    resources: Option<Resources>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Resources {
    requests: Option<BTreeMap<String, Amount>>,
    limits: Option<BTreeMap<String, Amount>>,
    #[serde(rename = "claims")]
    _claims: Option<serde::de::IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Status {
    phase: Option<String>,
    nominated_node_name: Option<String>,
}

/// A valid quantity, which YAML can hold as a number.
#[derive(Deserialize)]
#[serde(try_from = "Value")]
struct Amount(Quantity);

impl TryFrom<Value> for Amount {
    type Error = validate::Violation;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        text.parse::<validate::Quantity>().map(|_| Self(Quantity(text)))
    }
}

fn quantities(amounts: Option<BTreeMap<String, Amount>>) -> Option<BTreeMap<String, Quantity>> {
    Some(amounts?.into_iter().map(|(resource, Amount(amount))| (resource, amount)).collect())
}

impl From<Resources> for ResourceRequirements {
    fn from(Resources { requests, limits, .. }: Resources) -> Self {
        Self { requests: quantities(requests), limits: quantities(limits), ..Default::default() }
    }
}

impl From<ListedContainer> for Container {
    fn from(ListedContainer { ports, restart_policy, resources }: ListedContainer) -> Self {
        Self { ports, restart_policy, resources: resources.map(Into::into), ..Default::default() }
    }
}

impl From<ListedPod> for Pod {
    fn from(
        ListedPod { metadata: Metadata { name, namespace, labels }, spec, status }: ListedPod,
    ) -> Self {
        let containers =
            |listed: Vec<ListedContainer>| listed.into_iter().map(Into::into).collect();
        let spec = PodSpec {
            node_name: spec.node_name,
            priority: spec.priority,
            scheduling_gates: spec.scheduling_gates,
            topology_spread_constraints: spec.topology_spread_constraints,
            volumes: spec.volumes,
            node_selector: spec.node_selector,
            tolerations: spec.tolerations,
            affinity: spec.affinity,
            containers: containers(spec.containers),
            init_containers: spec.init_containers.map(containers),
            overhead: quantities(spec.overhead),
            resources: spec.resources.map(Into::into),
            ..Default::default()
        };
        Self {
            metadata: ObjectMeta { name, namespace, labels, ..Default::default() },
            spec: Some(spec),
            status: status.map(|status| PodStatus { phase: status.phase, ..Default::default() }),
        }
    }
}

/// A port of the node that a pod takes.
#[derive(Clone, Debug, Serialize)]
pub(super) struct HostPort {
    pub(super) number: i32,
    pub(super) protocol: String,
    /// `None` is every address.
    address: Option<String>,
}

impl HostPort {
    /// Those of the containers, and of the init containers that keep running.
    pub(super) fn all(spec: &PodSpec) -> Vec<Self> {
        let sidecars =
            spec.init_containers.iter().flatten().filter(|own| own.restart_policy.is_some());
        let ports =
            spec.containers.iter().chain(sidecars).flat_map(|own| own.ports.iter().flatten());
        let of_host = |port: &ContainerPort| {
            Some(Self {
                number: port.host_port.filter(|number| *number > 0)?,
                protocol: port.protocol.clone().unwrap_or_else(|| "TCP".to_owned()),
                address: port
                    .host_ip
                    .clone()
                    .filter(|address| !["", "0.0.0.0"].contains(&address.as_str())),
            })
        };
        ports.filter_map(of_host).collect()
    }

    pub(super) fn clashes_with(&self, other: &Self) -> bool {
        let is_apart = self
            .address
            .as_ref()
            .zip(other.address.as_ref())
            .is_some_and(|(own, other)| own != other);
        (self.number, &self.protocol) == (other.number, &other.protocol) && !is_apart
    }
}

/// A pod that takes room on a node.
#[derive(Clone, Debug)]
pub(super) struct Occupant {
    pub(super) node: String,
    /// Its priority, if it is only nominated to the node.
    pub(super) nominated: Option<i32>,
    pub(super) name: String,
    pub(super) namespace: String,
    pub(super) labels: BTreeMap<String, String>,
    pub(super) requests: Amounts,
    pub(super) host_ports: Vec<HostPort>,
    pub(super) anti_affinity: Vec<PodAffinityTerm>,
}

/// A listed pod, as soon as it is read. `None` if it is on no node, or has ended.
#[derive(Deserialize)]
#[serde(from = "ListedPod")]
pub(crate) struct MaybeOccupant(Option<Box<Occupant>>);

impl From<ListedPod> for MaybeOccupant {
    fn from(mut listed: ListedPod) -> Self {
        let (phase, nominated) = listed
            .status
            .take()
            .map_or((None, None), |status| (status.phase, status.nominated_node_name));
        let bound = listed.spec.node_name.take().filter(|node| !node.is_empty());
        let (is_bound, has_ended) =
            (bound.is_some(), matches!(phase.as_deref(), Some("Succeeded" | "Failed")));
        Self(bound.or(nominated).filter(|_| !has_ended).map(|node| {
            let Pod { metadata, spec, .. } = listed.into();
            let spec = spec.unwrap_or_default();
            let (requests, host_ports) = (requests::of_pod(&spec), HostPort::all(&spec));
            let away = spec.affinity.and_then(|affinity| {
                affinity.pod_anti_affinity?.required_during_scheduling_ignored_during_execution
            });
            Box::new(Occupant {
                node,
                nominated: (!is_bound).then_some(spec.priority.unwrap_or(0)),
                name: metadata.name.unwrap_or_default(),
                namespace: metadata.namespace.unwrap_or_else(|| "default".to_owned()),
                labels: metadata.labels.unwrap_or_default(),
                requests,
                host_ports,
                anti_affinity: away.unwrap_or_default(),
            })
        }))
    }
}

/// The pods that are on a cluster's nodes.
#[derive(Clone, Debug, Default)]
pub struct Occupants(pub(super) Vec<Occupant>);

impl Occupants {
    /// Reads what `kubectl get pods --all-namespaces` prints in JSON or YAML, or a stream of Pods.
    pub fn read(text: &Text) -> Result<Self, Fault> {
        let mut occupants = Self::default();
        each_pod(text, is_unused, |listed| occupants.extend([listed.into()]))?;
        Ok(occupants)
    }

    /// Like [`Self::read`], for JSON as it arrives, so that its size does not matter.
    pub fn read_json(reader: impl BufRead) -> Result<Self, Fault> {
        let mut occupants = Self::default();
        json_stream::each_object(reader, is_unused, &mut |pod| {
            let read =
                Text::try_from(pod.to_string().into_bytes()).and_then(|text| Self::read(&text));
            read.map(|Self(one)| occupants.0.extend(one)).map_err(|fault| fault.message)
        })
        .map_err(|error| Fault::new(error.to_string()))?;
        Ok(occupants)
    }

    /// The node of some pod, if no pod is on any of `nodes`: they may well be of another cluster.
    pub fn foreign_node(&self, nodes: &[Node]) -> Option<&str> {
        let names: HashSet<_> =
            nodes.iter().filter_map(|node| node.metadata.name.as_ref()).collect();
        let is_foreign = self.0.iter().all(|pod| !names.contains(&pod.node));
        self.0.first().filter(|_| is_foreign).map(|pod| pod.node.as_str())
    }

    pub(crate) fn extend(&mut self, listed: impl IntoIterator<Item = MaybeOccupant>) {
        self.0.extend(listed.into_iter().filter_map(|MaybeOccupant(occupant)| Some(*occupant?)));
    }
}

/// The pods that need a node.
#[derive(Clone, Debug, Default)]
pub struct PodsToPlace {
    pub(super) pods: Vec<Pod>,
    pub(super) system_pods: Vec<SystemPod>,
    /// The warnings and notes of rendering them.
    pub problems: Vec<Problem>,
}

impl PodsToPlace {
    /// Those of the tasks with these paths, names or globs, or of all if there are none, and KFP's own.
    pub fn of(run: &Run, tasks: &[String]) -> Result<Self, kfpod_pipeline::Error> {
        let selection =
            Selection { tasks: tasks.to_vec(), without_commands: true, ..Selection::default() };
        let list = run.render(&selection, |manifest, _| manifest.into_pod().map(cut_down))?;
        let pods = list.items.into_iter().flatten().collect();
        Ok(Self { pods, system_pods: run.system_pods(), problems: list.problems })
    }
}

/// Without KFP's scratch volumes, and what else scheduling does not read. They are most of a pod's size.
fn cut_down(mut pod: Pod) -> Pod {
    let Some(spec) = &mut pod.spec else { return pod };
    if let Some(volumes) = &mut spec.volumes {
        volumes.retain(|volume| volume.persistent_volume_claim.is_some());
        volumes.shrink_to_fit();
    }
    for containers in
        [Some(&mut spec.containers), spec.init_containers.as_mut()].into_iter().flatten()
    {
        for container in containers.iter_mut() {
            let Container { ports, restart_policy, resources, .. } = std::mem::take(container);
            *container = Container { ports, restart_policy, resources, ..Default::default() };
        }
        containers.shrink_to_fit();
    }
    pod
}

/// Reads Pods, whose names stand for tasks. `None` if the text has no object of the kind `Pod`.
pub fn read_pods(text: &Text) -> Option<Result<PodsToPlace, Fault>> {
    let documents = text.documents().ok()?;
    objects(&documents)
        .find(|item| item.get("kind").is_some_and(|kind| kind.as_text() == Some("Pod")))?;
    let mut read = PodsToPlace::default();
    Some(
        each_pod(
            text,
            |above, key| key != "volumes" && is_unused(above, key),
            |listed| read.pods.push(listed.into()),
        )
        .map(|()| read),
    )
}

fn each_pod(
    text: &Text,
    is_unused: fn(&str, &str) -> bool,
    mut take: impl FnMut(ListedPod),
) -> Result<(), Fault> {
    const FIELDS: &[&str] = &[
        "spec",
        "status.phase",
        "metadata.labels",
        "spec.nodeName",
        "spec.nodeSelector",
        "spec.tolerations",
        "spec.affinity",
        "spec.initContainers",
        "status.nominatedNodeName",
    ];
    let documents = text.documents_without(is_unused)?;
    if documents.is_empty() {
        return Err(Fault::new(
            "is empty; write it with kubectl get pods --all-namespaces -o json",
        ));
    }
    for item in objects(&documents) {
        let not_a_pod = || {
            Fault::new("expected a Pod, as kubectl get pods -o json prints them").at(item.span())
        };
        if item.entries().is_none()
            || item.get("kind").is_some_and(|kind| kind.as_text() != Some("Pod"))
        {
            return Err(not_a_pod());
        }
        refuse_misspelled_keys(item, FIELDS)?;
        take(serde_path_to_error::deserialize(item.to_json()).map_err(|error| {
            let path =
                error.path().iter().fold(FieldPath::default(), |path, segment| match segment {
                    Segment::Seq { index } => path.index(*index),
                    Segment::Map { key } => path.field(key.clone()),
                    _ => path,
                });
            Fault::new(format!("{path}: {}", error.inner()).trim_start_matches(": "))
                .at(item.locate(&path))
        })?);
    }
    Ok(())
}

/// The large parts of a real pod that scheduling does not read.
fn is_unused(above: &str, key: &str) -> bool {
    match above {
        "metadata" => !matches!(key, "name" | "namespace" | "labels"),
        "status" => !matches!(key, "phase" | "nominatedNodeName" | "nominated_node_name"),
        "spec" => matches!(key, "volumes" | "securityContext"),
        "" => matches!(
            key,
            "env"
                | "command"
                | "args"
                | "volumeMounts"
                | "securityContext"
                | "livenessProbe"
                | "readinessProbe"
        ),
        _ => false,
    }
}
