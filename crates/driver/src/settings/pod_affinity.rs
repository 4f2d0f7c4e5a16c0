//! Pod affinity and anti-affinity.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{PodAffinityTerm, PodSpec, WeightedPodAffinityTerm};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{LabelSelector, LabelSelectorRequirement};
use kfpod_k8s::validate::{self, label_key, label_value};
use kfpod_types::kfp_kubernetes as proto;

use super::node_affinity::{PREFERRED, REQUIRED};
use super::requirement::{self, Subject};
use super::{AFFINITY, Item, add_missing, unless_empty};
use crate::field::At;
use crate::report::Report;
use crate::resolver::Resolver;

#[derive(Clone, Debug)]
pub(super) struct Term {
    anti: bool,
    weight: Option<i32>,
    term: PodAffinityTerm,
}

pub(super) fn resolve(r: &mut Resolver, terms: Vec<proto::PodAffinityTerm>) -> Vec<Item<Term>> {
    let at = At::Top("podAffinity");
    terms
        .into_iter()
        .enumerate()
        .filter_map(|(index, term)| r.setting(|r| (index, resolve_term(r, at.index(index), term))))
        .collect()
}

fn resolve_term(r: &mut Resolver, at: At, term: proto::PodAffinityTerm) -> Term {
    let proto::PodAffinityTerm {
        match_pod_expressions,
        match_pod_labels,
        topology_key,
        namespaces,
        match_namespace_expressions,
        match_namespace_labels,
        weight,
        anti,
    } = term;
    weight.inspect(|&weight| requirement::check_weight(r, at, weight));
    let label_selector = selector(
        r,
        (at.field("matchPodLabels"), match_pod_labels),
        (at.field("matchPodExpressions"), match_pod_expressions),
    );
    if label_selector.is_none() {
        r.warn_ineffective(
            at,
            "has no matchPodLabels and no matchPodExpressions, so it matches no pod",
        );
    }
    let namespace_selector = selector(
        r,
        (at.field("matchNamespaceLabels"), match_namespace_labels),
        (at.field("matchNamespaceExpressions"), match_namespace_expressions),
    );
    let topology_key = r.valid(at.field("topologyKey"), topology_key, |key| {
        validate::require(
            !key.is_empty(),
            key,
            "is no topology key: name a node label, such as kubernetes.io/hostname",
        )?;
        label_key(key)
    });
    let at = at.field("namespaces");
    let namespaces = namespaces
        .into_iter()
        .enumerate()
        .map(|(index, name)| r.valid(at.index(index), name, validate::dns_label));
    let namespaces = unless_empty(namespaces.collect());
    let term = PodAffinityTerm {
        label_selector,
        namespace_selector,
        namespaces,
        topology_key,
        ..Default::default()
    };
    Term { anti: anti.unwrap_or_default(), weight, term }
}

/// With no tests there is no selector: an empty one would match everything.
fn selector(
    r: &mut Resolver,
    (labels_at, labels): (At, BTreeMap<String, String>),
    (tests_at, tests): (At, Vec<proto::SelectorRequirement>),
) -> Option<LabelSelector> {
    // The labels are one condition, so a fault in any of them discards the term.
    let labels = r.entries(labels_at, labels, |r, at, (key, value)| {
        Some((r.valid(at, key, label_key), r.valid(at, value, label_value)))
    });
    let match_expressions =
        requirement::from_proto(r, tests_at, tests, Subject::PodOrNamespaceLabel).map(|tests| {
            tests
                .into_iter()
                .map(|test| LabelSelectorRequirement {
                    key: test.key,
                    operator: test.operator,
                    values: test.values,
                })
                .collect()
        });
    unless_empty(LabelSelector { match_labels: unless_empty(labels), match_expressions })
}

pub(super) fn merge(terms: Vec<Item<Term>>, spec: &mut PodSpec, report: &mut Report) {
    if terms.is_empty() {
        return;
    }
    let affinity = spec.affinity.get_or_insert_default();
    let [mut near, mut away] = <[Lists; 2]>::default();
    for (index, Term { anti, weight, term }) in terms {
        let (required, preferred) = if anti { &mut away } else { &mut near };
        match weight {
            Some(weight) => {
                preferred.push((index, WeightedPodAffinityTerm { weight, pod_affinity_term: term }))
            }
            None => required.push((index, term)),
        }
    }
    macro_rules! add {
        ($lists:ident to $field:ident $name:literal) => {
            if $lists != Lists::default() {
                let (own, to, from) = (
                    affinity.$field.get_or_insert_default(),
                    AFFINITY.field($name),
                    At::Top("podAffinity"),
                );
                let required = &mut own.required_during_scheduling_ignored_during_execution;
                add_missing(required, $lists.0, (to.field(REQUIRED), from), report);
                let preferred = &mut own.preferred_during_scheduling_ignored_during_execution;
                add_missing(preferred, $lists.1, (to.field(PREFERRED), from), report);
            }
        };
    }
    add!(near to pod_affinity "podAffinity");
    add!(away to pod_anti_affinity "podAntiAffinity");
}

/// The required terms and the preferred ones.
type Lists = (Vec<Item<PodAffinityTerm>>, Vec<Item<WeightedPodAffinityTerm>>);
