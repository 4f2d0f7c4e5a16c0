//! kube-scheduler's filters that depend only on a pod and a node.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use kfpod_driver::k8s_openapi::api::core::v1::{
    Node, NodeSelectorRequirement, NodeSelectorTerm, PodSpec, PreferredSchedulingTerm, Taint,
    Toleration,
};
use kfpod_k8s::requests::{self, Amounts};
use kfpod_k8s::validate::{self, label_matches};
use serde::Serialize;

use super::Placement;

/// All of a pod that decides where it can go.
#[derive(Serialize)]
pub(super) struct Constraints {
    selector: BTreeMap<String, String>,
    /// Alternatives. None at all means any node.
    pub(super) required: Vec<NodeSelectorTerm>,
    preferred: Vec<PreferredSchedulingTerm>,
    pub(super) tolerations: Vec<Toleration>,
    pub(super) requests: Amounts,
    /// The labels over which it has to spread, and which a node therefore needs.
    spread_keys: Vec<String>,
}

pub(super) fn name(node: &Node) -> &str {
    node.metadata.name.as_deref().unwrap_or_default()
}

pub(super) fn label<'a>(node: &'a Node, key: &str) -> Option<&'a str> {
    node.metadata.labels.as_ref()?.get(key).map(String::as_str)
}

/// The key of each topology spread that the pod insists on.
pub(super) fn required_spread(spec: &PodSpec) -> impl Iterator<Item = &str> {
    let all = spec.topology_spread_constraints.iter().flatten();
    all.filter(|spread| spread.when_unsatisfiable == "DoNotSchedule")
        .map(|spread| spread.topology_key.as_str())
}

impl Constraints {
    pub(super) fn of(spec: &PodSpec) -> Self {
        let affinity = spec
            .affinity
            .as_ref()
            .and_then(|affinity| affinity.node_affinity.clone())
            .unwrap_or_default();
        Self {
            selector: spec.node_selector.clone().unwrap_or_default(),
            required: affinity
                .required_during_scheduling_ignored_during_execution
                .unwrap_or_default()
                .node_selector_terms,
            preferred: affinity
                .preferred_during_scheduling_ignored_during_execution
                .unwrap_or_default(),
            tolerations: spec.tolerations.clone().unwrap_or_default(),
            requests: requests::of_pod(spec),
            spread_keys: required_spread(spec).map(str::to_owned).collect(),
        }
    }

    /// Does what the admission plugin ExtendedResourceToleration does. Returns whether that added one.
    pub(super) fn tolerate_extended_resources(&mut self) -> bool {
        let before = self.tolerations.len();
        for resource in
            self.requests.keys().filter(|resource| validate::is_extended_resource(resource))
        {
            let [key, operator, effect] =
                [resource, "Exists", "NoSchedule"].map(|text| Some(text.to_owned()));
            let toleration = Toleration { key, operator, effect, ..Default::default() };
            self.tolerations
                .extend((!self.tolerations.contains(&toleration)).then_some(toleration));
        }
        self.tolerations.len() > before
    }

    pub(super) fn place(&self, nodes: &[Node]) -> Placement {
        let (mut fits, mut rejected) = (Vec::new(), BTreeMap::new());
        for node in nodes {
            match self.rejection_reasons(node) {
                reasons if reasons.is_empty() => fits.push(node),
                reasons => _ = rejected.insert(name(node).to_owned(), reasons),
            }
        }
        fits.sort_by_cached_key(|node| {
            (Reverse(self.preference(node)), self.untolerated(node).count(), name(node))
        });
        let near_misses = if fits.is_empty() { self.near_misses(nodes) } else { Vec::new() };
        Placement {
            at_once: fits.iter().map(|node| self.copies_on(node)).fold(0, usize::saturating_add),
            fits: fits.into_iter().map(|node| name(node).to_owned()).collect(),
            rejected,
            near_misses,
            ..Default::default()
        }
    }

    /// How many such pods an empty node has room for.
    fn copies_on(&self, node: &Node) -> usize {
        let needs = self
            .requests
            .iter()
            .map(|(name, amount)| (name.as_str(), *amount))
            .chain([("pods", 1000)]);
        let counts = needs.filter_map(|(resource, amount)| {
            requests::allocatable(node, resource)?.checked_div(amount)
        });
        counts.min().map_or(0, |count| count.try_into().unwrap_or(usize::MAX))
    }

    /// Nothing in a reason is particular to the node, so that equal ones group.
    fn rejection_reasons(&self, node: &Node) -> Vec<String> {
        let mut reasons = Vec::new();
        let cordon = Taint {
            key: "node.kubernetes.io/unschedulable".to_owned(),
            effect: "NoSchedule".to_owned(),
            ..Default::default()
        };
        let is_cordoned = node.spec.as_ref().is_some_and(|spec| spec.unschedulable == Some(true))
            && !self.tolerates(&cordon);
        reasons.extend(is_cordoned.then(|| "is cordoned".to_owned()));

        let unmet = self.selector.iter().filter(|(key, value)| label(node, key) != Some(value));
        reasons.extend(unmet.map(|(key, value)| format!("fails the node selector {key}={value}")));
        let failed: Option<Vec<String>> =
            self.required.iter().map(|term| first_failure(term, node)).collect();
        reasons.extend(
            failed
                .filter(|tests| !tests.is_empty())
                .map(|tests| format!("fails the required affinity {}", tests.join(", or "))),
        );

        let unlabelled = self.spread_keys.iter().filter(|key| label(node, key).is_none());
        reasons.extend(
            unlabelled.map(|key| format!("lacks the label {key}, over which the pod must spread")),
        );

        for taint in self.untolerated(node).filter(|taint| {
            taint.effect != "PreferNoSchedule" && !(is_cordoned && taint.key == cordon.key)
        }) {
            let value = taint
                .value
                .as_ref()
                .filter(|value| !value.is_empty())
                .map(|value| format!("={value}"))
                .unwrap_or_default();
            reasons
                .push(format!("has the untolerated taint {}{value}:{}", taint.key, taint.effect));
        }
        for (resource, &amount) in &self.requests {
            if amount > requests::allocatable(node, resource).unwrap_or(0) {
                reasons.push(format!(
                    "has less than {} of {resource} allocatable",
                    requests::show(resource, amount)
                ));
            }
        }
        reasons.extend(
            (requests::allocatable(node, "pods").unwrap_or(0) <= 0)
                .then(|| "has no pods allocatable".to_owned()),
        );
        reasons
    }

    fn preference(&self, node: &Node) -> i64 {
        self.preferred
            .iter()
            .filter(|term| first_failure(&term.preference, node).is_none())
            .map(|term| i64::from(term.weight))
            .sum()
    }

    fn untolerated<'a>(&'a self, node: &'a Node) -> impl Iterator<Item = &'a Taint> {
        node.spec
            .iter()
            .flat_map(|spec| spec.taints.iter().flatten())
            .filter(|taint| !self.tolerates(taint))
    }

    fn tolerates(&self, taint: &Taint) -> bool {
        self.tolerations.iter().any(|toleration| {
            let covers = |own: &Option<String>, other: &str| {
                own.as_deref().is_none_or(|own| own.is_empty() || own == other)
            };
            let same_value = toleration.value.as_deref().unwrap_or_default()
                == taint.value.as_deref().unwrap_or_default();
            covers(&toleration.key, &taint.key)
                && covers(&toleration.effect, &taint.effect)
                && (toleration.operator.as_deref() == Some("Exists") || same_value)
        })
    }

    /// The single needs that no node meets, each with what the nodes do have.
    fn near_misses(&self, nodes: &[Node]) -> Vec<String> {
        let available_values = |key: &str| {
            let values: BTreeSet<&str> = nodes.iter().filter_map(|node| label(node, key)).collect();
            if values.is_empty() {
                format!("no node has the label {key}")
            } else {
                format!("nodes have {}", super::table::abbreviate(values))
            }
        };
        let selector = self
            .selector
            .iter()
            .filter(|(key, value)| nodes.iter().all(|node| label(node, key) != Some(value)));
        let mut misses: Vec<String> = selector
            .map(|(key, value)| format!("{key}={value} matches no node; {}", available_values(key)))
            .collect();

        let tests = self.required.iter().flat_map(|term| term.match_expressions.iter().flatten());
        let unmatched = tests
            .filter(|test| nodes.iter().all(|node| !label_matches(test, label(node, &test.key))));
        misses.extend(unmatched.map(|test| {
            format!("{} matches no node; {}", show(test), available_values(&test.key))
        }));

        for (resource, &amount) in &self.requests {
            let most = nodes
                .iter()
                .filter_map(|node| requests::allocatable(node, resource))
                .max()
                .unwrap_or(0);
            if most < amount {
                let [amount, most] = [amount, most].map(|amount| requests::show(resource, amount));
                misses.push(format!(
                    "{amount} of {resource} fits no node; the most that one has is {most}"
                ));
            }
        }
        misses
    }
}

/// The first test of the term that the node fails, as text.
fn first_failure(term: &NodeSelectorTerm, node: &Node) -> Option<String> {
    let labels = term.match_expressions.iter().flatten().map(|test| (test, label(node, &test.key)));
    let mut tests = labels
        .chain(term.match_fields.iter().flatten().map(|test| (test, Some(name(node)))))
        .peekable();
    if tests.peek().is_none() {
        return Some("with no tests".to_owned());
    }
    tests.find(|(test, value)| !label_matches(test, *value)).map(|(test, _)| show(test))
}

fn show(test: &NodeSelectorRequirement) -> String {
    let values =
        test.values.as_ref().map(|values| format!(" [{}]", values.join(", "))).unwrap_or_default();
    format!("{} {}{values}", test.key, test.operator)
}
