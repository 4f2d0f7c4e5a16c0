//! Node affinity.

use k8s_openapi::api::core::v1::{
    NodeSelectorRequirement, NodeSelectorTerm, PodSpec, PreferredSchedulingTerm,
};
use kfpod_types::kfp_kubernetes::NodeAffinityTerm;
use serde_json::Value;

use super::requirement::{self, Subject};
use super::{AFFINITY, Item, add_missing};
use crate::Code;
use crate::field::At;
use crate::report::Report;
use crate::resolver::Resolver;

const AT: At = At::Top("nodeAffinity");
pub(super) const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
pub(super) const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";

/// How many tests the terms may hold once the pod's and the config's are multiplied out.
const MAX_TESTS: usize = 100_000;

#[derive(Clone, Debug, Default)]
pub(super) struct Terms {
    /// Alternatives.
    required: Vec<Item<NodeSelectorTerm>>,
    preferred: Vec<Item<PreferredSchedulingTerm>>,
}

pub(super) fn resolve(r: &mut Resolver, terms: Vec<NodeAffinityTerm>) -> Terms {
    let mut resolved = Terms::default();
    for (index, NodeAffinityTerm { match_expressions, match_fields, weight, node_affinity_json }) in
        terms.into_iter().enumerate()
    {
        let at = AT.index(index);
        let has_tests = !match_expressions.is_empty() || !match_fields.is_empty();
        if let Some(parameter) = node_affinity_json {
            if has_tests || weight.is_some() {
                r.superseded(at, "this term's other fields", "nodeAffinityJson");
            }
            let at = at.field("nodeAffinityJson");
            if let Some(value) = r.json(at, &parameter) {
                add_json(r, at.inside(), (index, &value), &mut resolved);
            }
            continue;
        }
        if !has_tests {
            r.warn_ineffective(at, "has no matchExpressions and no matchFields, so it is left out");
            continue;
        }
        let term = r.known_setting(|r| {
            weight.inspect(|&weight| requirement::check_weight(r, at, weight));
            let labels = if weight.is_some() {
                Subject::PreferredNodeLabel
            } else {
                Subject::RequiredNodeLabel
            };
            NodeSelectorTerm {
                match_expressions: requirement::from_proto(
                    r,
                    at.field("matchExpressions"),
                    match_expressions,
                    labels,
                ),
                match_fields: requirement::from_proto(
                    r,
                    at.field("matchFields"),
                    match_fields,
                    Subject::NodeField,
                ),
            }
        });
        match weight {
            Some(weight) => resolved.preferred.extend(
                term.map(|preference| (index, PreferredSchedulingTerm { weight, preference })),
            ),
            None => resolved.required.extend(term.map(|term| (index, term))),
        }
    }
    resolved
}

fn add_json(r: &mut Resolver, at: At, (index, value): Item<&Value>, terms: &mut Terms) {
    let [required, preferred] = r.object(at, Some(value), [REQUIRED, PREFERRED]);

    let selector = at.field(REQUIRED);
    let [required] = r.object(selector, required, ["nodeSelectorTerms"]);
    let required = r.list(selector.field("nodeSelectorTerms"), required, |r, at, value| {
        r.setting(|r| json_term(r, at, Some(value), Subject::RequiredNodeLabel))
    });
    terms.required.extend(required.into_iter().flatten().map(|term| (index, term)));

    let preferred = r.list(at.field(PREFERRED), preferred, |r, at, value| {
        r.setting(|r| {
            let [weight, preference] = r.object(at, Some(value), ["weight", "preference"]);
            let read = r.integer(at.field("weight"), weight);
            if read.is_some() || weight.is_none() {
                requirement::check_weight(r, at, read.unwrap_or_default());
            }
            let preference =
                json_term(r, at.field("preference"), preference, Subject::PreferredNodeLabel);
            PreferredSchedulingTerm { weight: read.unwrap_or_default(), preference }
        })
    });
    terms.preferred.extend(preferred.into_iter().flatten().map(|term| (index, term)));
}

fn json_term(r: &mut Resolver, at: At, value: Option<&Value>, labels: Subject) -> NodeSelectorTerm {
    let reported = r.report.diagnostics.len();
    let [expressions, fields] = r.object(at, value, ["matchExpressions", "matchFields"]);
    let term = NodeSelectorTerm {
        match_expressions: requirement::from_json(
            r,
            at.field("matchExpressions"),
            expressions,
            labels,
        ),
        match_fields: requirement::from_json(
            r,
            at.field("matchFields"),
            fields,
            Subject::NodeField,
        ),
    };
    if size(&term) == 0 && r.report.diagnostics.len() == reported {
        r.warn_ineffective(at, "has no matchExpressions and no matchFields, so it matches no node");
    }
    term
}

pub(super) fn merge(terms: Terms, spec: &mut PodSpec, report: &mut Report) {
    if terms.required.is_empty() && terms.preferred.is_empty() {
        return;
    }
    let affinity = spec.affinity.get_or_insert_default().node_affinity.get_or_insert_default();
    let (to, preferred) = (
        AFFINITY.field("nodeAffinity"),
        &mut affinity.preferred_during_scheduling_ignored_during_execution,
    );
    add_missing(preferred, terms.preferred, (to.field(PREFERRED), AT), report);
    if terms.required.is_empty() {
        return;
    }
    let own = &mut affinity
        .required_during_scheduling_ignored_during_execution
        .get_or_insert_default()
        .node_selector_terms;
    let selector = to.field(REQUIRED);
    let to = selector.field("nodeSelectorTerms");
    if own.is_empty() {
        for (index, term) in terms.required {
            report.trace(to.index(own.len()), AT.index(index));
            own.push(term);
        }
    } else if let Some(both) = conjunction(own, &terms.required) {
        *own = both;
        report.trace(to, AT);
    } else {
        let (own, added) = (own.len(), terms.required.len());
        let message = format!(
            "{added} required terms ANDed with the pod's {own} pass the limit of {MAX_TESTS} tests"
        );
        report.error(Code::TooLarge, AT, message);
    }
}

/// `(a or b) and (c or d)` as `ac or ad or bc or bd`, since Kubernetes has only the latter form.
fn conjunction(
    own: &[NodeSelectorTerm],
    added: &[Item<NodeSelectorTerm>],
) -> Option<Vec<NodeSelectorTerm>> {
    // An empty term matches no node, and so does anything ANDed with it.
    let added: Vec<&NodeSelectorTerm> =
        added.iter().map(|(_, term)| term).filter(|term| size(term) > 0).collect();
    let (mut product, mut tests) = (Vec::new(), 0);
    for term in own {
        // A term that already implies an added one stays as it is. That makes a second run a no-op.
        if size(term) == 0 || added.iter().any(|added| implies(term, added)) {
            product.push(term.clone());
            continue;
        }
        for added in &added {
            tests += weight(term) + weight(added);
            if tests > MAX_TESTS {
                return None;
            }
            let mut both = term.clone();
            for (tests, added) in [
                (&mut both.match_expressions, &added.match_expressions),
                (&mut both.match_fields, &added.match_fields),
            ] {
                let is_new = |test: &&_| !tests.iter().flatten().any(|present| present == *test);
                let new: Vec<_> = added.iter().flatten().filter(is_new).cloned().collect();
                new.into_iter().for_each(|test| tests.get_or_insert_default().push(test));
            }
            product.push(both);
        }
    }
    Some(if product.is_empty() { vec![NodeSelectorTerm::default()] } else { product })
}

fn implies(term: &NodeSelectorTerm, other: &NodeSelectorTerm) -> bool {
    let has_all = |tests: &Option<Vec<NodeSelectorRequirement>>,
                   wanted: &Option<Vec<NodeSelectorRequirement>>| {
        wanted.iter().flatten().all(|wanted| tests.iter().flatten().any(|test| test == wanted))
    };
    has_all(&term.match_expressions, &other.match_expressions)
        && has_all(&term.match_fields, &other.match_fields)
}

/// What a copy of the term counts as towards [`MAX_TESTS`]. A test with many values counts as several.
fn weight(term: &NodeSelectorTerm) -> usize {
    const BYTES_OF_A_TEST: usize = 256;
    let of_test = |test: &NodeSelectorRequirement| {
        let texts = test.values.iter().flatten().chain([&test.key, &test.operator]);
        1 + texts.map(|text| size_of::<String>() + text.len()).sum::<usize>() / BYTES_OF_A_TEST
    };
    [&term.match_expressions, &term.match_fields].into_iter().flatten().flatten().map(of_test).sum()
}

fn size(term: &NodeSelectorTerm) -> usize {
    [&term.match_expressions, &term.match_fields].into_iter().flatten().map(Vec::len).sum()
}
