//! kube-scheduler's filters that depend on the other pods: free room, and required pod affinity.

use std::collections::{BTreeMap, HashMap, HashSet};

use kfpod_driver::k8s_openapi::api::core::v1::{
    Node, NodeSelectorRequirement, Pod, PodAffinityTerm,
};
use kfpod_driver::k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kfpod_k8s::requests::{self, Amounts};
use kfpod_k8s::validate::label_matches;
use serde::Serialize;

use super::Placement;
use super::fit::{label, name};
use super::pods::{HostPort, Occupant, Occupants};

type Labels = BTreeMap<String, String>;

/// The only label of a namespace that is known without asking for it.
const NAME_LABEL: &str = "kubernetes.io/metadata.name";

/// All of a pod that matters beside other pods, but for its requests.
#[derive(Serialize)]
pub(super) struct PendingPod<'a> {
    /// Only if it is among the other pods.
    name: Option<&'a str>,
    namespace: &'a str,
    labels: Option<&'a Labels>,
    priority: i32,
    near: &'a [PodAffinityTerm],
    away: &'a [PodAffinityTerm],
    host_ports: Vec<HostPort>,
    is_gated: bool,
}

pub(super) struct OccupiedNodes<'a> {
    nodes: HashMap<&'a str, (&'a Node, Vec<&'a Occupant>)>,
    names: HashSet<(&'a str, &'a str)>,
    /// The bound pods that keep others away.
    repelling: Vec<(&'a Node, &'a Occupant)>,
}

impl<'a> OccupiedNodes<'a> {
    pub(super) fn new(nodes: &'a [Node], Occupants(all): &'a Occupants) -> Self {
        let mut nodes: HashMap<_, _> =
            nodes.iter().map(|node| (name(node), (node, Vec::new()))).collect();
        let mut repelling = Vec::new();
        for pod in all {
            let Some((node, pods)) = nodes.get_mut(pod.node.as_str()) else { continue };
            pods.push(pod);
            repelling.extend(
                (pod.nominated.is_none() && !pod.anti_affinity.is_empty()).then_some((*node, pod)),
            );
        }
        Self {
            nodes,
            names: all.iter().map(|pod| (pod.namespace.as_str(), pod.name.as_str())).collect(),
            repelling,
        }
    }

    pub(super) fn pending<'p>(&self, pod: &'p Pod) -> PendingPod<'p> {
        let namespace = pod.metadata.namespace.as_deref().unwrap_or("default");
        let affinity = pod.spec.as_ref().and_then(|spec| spec.affinity.as_ref());
        let near = affinity.and_then(|own| {
            own.pod_affinity
                .as_ref()?
                .required_during_scheduling_ignored_during_execution
                .as_deref()
        });
        let away = affinity.and_then(|own| {
            own.pod_anti_affinity
                .as_ref()?
                .required_during_scheduling_ignored_during_execution
                .as_deref()
        });
        PendingPod {
            name: pod
                .metadata
                .name
                .as_deref()
                .filter(|name| self.names.contains(&(namespace, name))),
            namespace,
            labels: pod.metadata.labels.as_ref(),
            priority: pod.spec.as_ref().and_then(|spec| spec.priority).unwrap_or(0),
            near: near.unwrap_or_default(),
            away: away.unwrap_or_default(),
            host_ports: pod.spec.iter().flat_map(HostPort::all).collect(),
            is_gated: pod
                .spec
                .iter()
                .flat_map(|spec| &spec.scheduling_gates)
                .any(|gates| !gates.is_empty()),
        }
    }

    /// Splits the nodes that the pod fits into those with room for it now, and the others.
    pub(super) fn check(&self, pod: &PendingPod, requests: &Amounts, placement: &mut Placement) {
        let affinity = Affinity::of(pod, self);
        placement.unchecked.extend(affinity.is_incomplete.then(|| "namespaceSelector".to_owned()));
        let mut fits_now = Vec::new();
        for (node, others) in placement.fits.iter().filter_map(|name| self.nodes.get(name.as_str()))
        {
            let counts = |other: &&&Occupant| {
                !pod.is(other) && other.nominated.is_none_or(|priority| priority >= pod.priority)
            };
            let mut reasons = Vec::new();
            for (resource, &amount) in requests
                .iter()
                .map(|(name, amount)| (name.as_str(), amount))
                .chain([("pods", &1000)])
            {
                let of_one = |other: &&Occupant| {
                    if resource == "pods" {
                        1000
                    } else {
                        other.requests.get(resource).copied().unwrap_or(0)
                    }
                };
                let all = requests::allocatable(node, resource).unwrap_or(0);
                let free =
                    others.iter().filter(counts).map(of_one).fold(all, i128::saturating_sub).max(0);
                if free < amount {
                    let [free, all] = [free, all].map(|amount| requests::show(resource, amount));
                    reasons.push(format!("{free} of {all} {resource} are free"));
                }
            }
            let taken = || others.iter().filter(counts).flat_map(|other| &other.host_ports);
            let clashing =
                pod.host_ports.iter().filter(|port| taken().any(|other| port.clashes_with(other)));
            reasons.extend(
                clashing.map(|port| {
                    format!("its host port {}/{} is taken", port.number, port.protocol)
                }),
            );
            reasons.extend(pod.is_gated.then(|| "a scheduling gate holds it".to_owned()));
            reasons.extend(affinity.reasons(node));
            if reasons.is_empty() {
                fits_now.push(name(node).to_owned());
            } else {
                placement.waiting.insert(name(node).to_owned(), reasons);
            }
        }
        placement.fits_now = Some(fits_now);
    }
}

impl PendingPod<'_> {
    fn is(&self, other: &Occupant) -> bool {
        self.name == Some(&other.name) && self.namespace == other.namespace
    }
}

/// A topology key, and a value of it.
type Domain<'a> = (&'a str, &'a str);

struct Affinity<'a> {
    /// The topology keys of the terms that are checked.
    near_keys: Vec<&'a str>,
    /// Where the pods are that match all of those terms.
    near: HashSet<Domain<'a>>,
    /// The first pod of a group that has affinity to itself may go anywhere.
    is_first: bool,
    avoided: HashSet<Domain<'a>>,
    repelled: HashSet<Domain<'a>>,
    is_incomplete: bool,
}

impl<'a> Affinity<'a> {
    fn of(pod: &PendingPod<'a>, now: &OccupiedNodes<'a>) -> Self {
        let domain = |node: &'a Node, term: &'a PodAffinityTerm| {
            Some((term.topology_key.as_str(), label(node, &term.topology_key)?))
        };
        let [near, away] = [pod.near, pod.away]
            .map(|terms| terms.iter().filter(|term| can_be_checked(term)).collect::<Vec<_>>());
        let mut affinity = Self {
            near_keys: near.iter().map(|term| term.topology_key.as_str()).collect(),
            near: HashSet::new(),
            is_first: false,
            avoided: HashSet::new(),
            repelled: HashSet::new(),
            is_incomplete: near.len() + away.len() < pod.near.len() + pod.away.len(),
        };
        for (node, others) in now.nodes.values().filter(|_| near.len() + away.len() > 0) {
            for other in others.iter().filter(|other| other.nominated.is_none() && !pod.is(other)) {
                let matches = |term: &&&PodAffinityTerm| {
                    selects(term, pod.namespace, &other.namespace, Some(&other.labels))
                };
                if near.iter().all(|term| matches(&term)) {
                    affinity.near.extend(near.iter().filter_map(|term| domain(node, term)));
                }
                affinity
                    .avoided
                    .extend(away.iter().filter(matches).filter_map(|term| domain(node, term)));
            }
        }
        affinity.is_first = affinity.near.is_empty()
            && near.iter().all(|term| selects(term, pod.namespace, pod.namespace, pod.labels));
        for (node, other) in now.repelling.iter().filter(|(_, other)| !pod.is(other)) {
            for term in other
                .anti_affinity
                .iter()
                .filter(|term| has_labels(term.label_selector.as_ref(), pod.labels))
            {
                affinity.is_incomplete |= !can_be_checked(term);
                if can_be_checked(term)
                    && selects(term, &other.namespace, pod.namespace, pod.labels)
                {
                    affinity.repelled.extend(domain(node, term));
                }
            }
        }
        affinity
    }

    fn reasons(&self, node: &Node) -> Vec<String> {
        let is_near = |key: &str| {
            label(node, key).is_some_and(|value| self.is_first || self.near.contains(&(key, value)))
        };
        let far = self.near_keys.iter().filter(|key| !is_near(key));
        let mut reasons: Vec<String> =
            far.map(|key| format!("no pod that its affinity needs is in this {key}")).collect();
        for (key, value) in node
            .metadata
            .labels
            .iter()
            .flatten()
            .filter(|_| !self.avoided.is_empty() || !self.repelled.is_empty())
        {
            let domain = (key.as_str(), value.as_str());
            reasons.extend(
                self.avoided
                    .contains(&domain)
                    .then(|| format!("a pod that its anti-affinity avoids is in this {key}")),
            );
            reasons.extend(
                self.repelled
                    .contains(&domain)
                    .then(|| format!("the anti-affinity of a pod in this {key} keeps it out")),
            );
        }
        reasons
    }
}

fn can_be_checked(term: &PodAffinityTerm) -> bool {
    term.namespace_selector.iter().all(|selector| {
        let tests = selector.match_expressions.iter().flatten().map(|test| &test.key);
        selector
            .match_labels
            .iter()
            .flat_map(BTreeMap::keys)
            .chain(tests)
            .all(|key| key == NAME_LABEL)
    })
}

/// Whether a term of a pod in the namespace `own` selects a pod with this namespace and these labels.
fn selects(term: &PodAffinityTerm, own: &str, namespace: &str, labels: Option<&Labels>) -> bool {
    let listed = term.namespaces.as_deref().unwrap_or_default();
    let is_in_scope = || match &term.namespace_selector {
        _ if listed.iter().any(|name| name == namespace) => true,
        None => listed.is_empty() && own == namespace,
        Some(selector) => has_labels(
            Some(selector),
            Some(&[(NAME_LABEL.to_owned(), namespace.to_owned())].into()),
        ),
    };
    has_labels(term.label_selector.as_ref(), labels) && is_in_scope()
}

/// An absent selector matches nothing, and an empty one everything.
fn has_labels(selector: Option<&LabelSelector>, labels: Option<&Labels>) -> bool {
    let value = |key: &str| labels?.get(key).map(String::as_str);
    selector.is_some_and(|selector| {
        selector.match_labels.iter().flatten().all(|(key, wanted)| value(key) == Some(wanted))
            && selector.match_expressions.iter().flatten().all(|test| {
                let same = NodeSelectorRequirement {
                    key: String::new(),
                    operator: test.operator.clone(),
                    values: test.values.clone(),
                };
                label_matches(&same, value(&test.key))
            })
    })
}
