//! What a namespace's LimitRanges give a pod, and which pods and claims they refuse.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{
    LimitRange, LimitRangeItem, PersistentVolumeClaimSpec, PodSpec, ResourceRequirements,
};
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;

use crate::requests::{self, Amounts, amounts, requests_in};

const CONTAINER: &str = "Container";

/// One bound of a LimitRange that is not kept.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// The LimitRange's name.
    pub range: String,
    /// What does not keep it.
    pub subject: Subject,
    /// The resource, such as `cpu`.
    pub resource: String,
    /// The kind of bound.
    pub bound: Bound,
    /// Its value, in thousandths.
    pub allowed: i128,
    /// Which amount breaks it: `requests` or `limits`.
    pub list: &'static str,
    /// That amount, or the ratio, in thousandths. `None` if the bound needs an amount and there is none.
    pub found: Option<i128>,
}

/// What a bound is for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Subject {
    /// The container of this name.
    Container(String),
    /// A pod's containers together.
    Pod,
    /// A claim.
    Claim,
}

/// A kind of bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bound {
    /// `min`.
    Min,
    /// `max`.
    Max,
    /// `maxLimitRequestRatio`.
    Ratio,
    /// `default`, which became the limit of a container that requests more.
    DefaultLimit,
}

fn items<'a>(
    ranges: &'a [LimitRange],
    kind: &'a str,
) -> impl Iterator<Item = (&'a str, &'a LimitRangeItem)> {
    ranges.iter().flat_map(move |range| {
        let name = range.metadata.name.as_deref().unwrap_or_default();
        let all = range.spec.iter().flat_map(|spec| &spec.limits);
        all.filter(move |item| item.type_ == kind).map(move |item| (name, item))
    })
}

/// Gives a container the requests and limits that it lacks, and returns the list and the resource of each.
///
/// The first LimitRange with a default wins. As when the API server stores one, `max` stands in for
/// a missing `default`, and that or else `min` for a missing `defaultRequest`.
pub fn set_defaults<'a>(
    ranges: &'a [LimitRange],
    resources: &mut Option<ResourceRequirements>,
    is_left_out: impl Fn(&str) -> bool,
) -> Vec<(&'static str, &'a str)> {
    let has = |list: &Option<BTreeMap<String, Quantity>>, resource: &str| {
        list.as_ref().is_some_and(|list| list.contains_key(resource))
    };
    let mut added = Vec::new();
    for (_, item) in items(ranges, CONTAINER) {
        let requests = [&item.default_request, &item.default, &item.max, &item.min];
        for (list, sources) in [("requests", &requests[..]), ("limits", &requests[1..3])] {
            let defaults = sources.iter().copied().flatten().flatten();
            for (resource, amount) in defaults.filter(|(resource, _)| !is_left_out(resource)) {
                let own = resources.get_or_insert_default();
                // A container's own limit has become its request before admission.
                let is_set = has(&own.limits, resource);
                let target = if list == "limits" { &mut own.limits } else { &mut own.requests };
                if !is_set && !has(target, resource) {
                    target.get_or_insert_default().insert(resource.clone(), amount.clone());
                    added.push((list, resource.as_str()));
                }
            }
        }
    }
    added
}

/// Why a pod is refused, after its containers have got [their defaults](set_defaults).
pub fn check_pod(ranges: &[LimitRange], spec: &PodSpec) -> Vec<Refusal> {
    let mut refusals = Vec::new();
    for container in spec.containers.iter().chain(spec.init_containers.iter().flatten()) {
        let own = container.resources.clone().unwrap_or_default();
        let (requests, limits) = (requests_in(&own), amounts([&own.limits]));
        let subject = Subject::Container(container.name.clone());
        refusals.extend(check(ranges, &subject, &requests, &limits));
    }
    let (requests, limits) = (requests::of_containers(spec), requests::limits_of_pod(spec));
    refusals.extend(check(ranges, &Subject::Pod, &requests, &limits));
    refusals
}

/// Why a claim is refused. Only its request counts.
pub fn check_claim(ranges: &[LimitRange], spec: &PersistentVolumeClaimSpec) -> Vec<Refusal> {
    let requests = amounts(spec.resources.iter().map(|resources| &resources.requests));
    check(ranges, &Subject::Claim, &requests, &Amounts::new())
}

/// At most one refusal for each resource.
fn check(
    ranges: &[LimitRange],
    subject: &Subject,
    requests: &Amounts,
    limits: &Amounts,
) -> Vec<Refusal> {
    let (kind, bounded_above) = match subject {
        Subject::Container(_) => (CONTAINER, "limits"),
        Subject::Pod => ("Pod", "limits"),
        Subject::Claim => ("PersistentVolumeClaim", "requests"),
    };
    let mut refusals = BTreeMap::new();
    for (range, item) in items(ranges, kind) {
        let bounds = [
            (Bound::Max, &item.max),
            (Bound::Min, &item.min),
            (Bound::DefaultLimit, &item.default),
            (Bound::Ratio, &item.max_limit_request_ratio),
        ];
        for (bound, values) in bounds {
            for (resource, allowed) in amounts([values]) {
                let [request, limit] = [requests, limits].map(|all| all.get(&resource).copied());
                let both = [("requests", request), ("limits", limit)];
                let fault = match bound {
                    Bound::Min => both.into_iter().find(|(list, amount)| {
                        amount.map_or(*list == "requests", |amount| amount < allowed)
                    }),
                    Bound::Max => both.into_iter().rfind(|(list, amount)| {
                        amount.map_or(*list == bounded_above, |amount| amount > allowed)
                    }),
                    Bound::DefaultLimit => {
                        (limit == Some(allowed) && request > limit).then_some(both[0])
                    }
                    Bound::Ratio if *subject == Subject::Claim => None,
                    Bound::Ratio => above_ratio(request, limit, allowed),
                };
                let Some((list, found)) = fault else { continue };
                let (range, subject) = (range.to_owned(), subject.clone());
                let refusal = Refusal { range, subject, resource, bound, allowed, list, found };
                refusals.entry(refusal.resource.clone()).or_insert(refusal);
            }
        }
    }
    refusals.into_values().collect()
}

fn above_ratio(
    request: Option<i128>,
    limit: Option<i128>,
    allowed: i128,
) -> Option<(&'static str, Option<i128>)> {
    match [request, limit].map(|amount| amount.filter(|amount| *amount > 0)) {
        [None, _] => Some(("requests", None)),
        [_, None] => Some(("limits", None)),
        [Some(request), Some(limit)] => {
            let ratio = limit.saturating_mul(1000).saturating_add(request - 1) / request;
            (ratio > allowed).then_some(("limits", Some(ratio)))
        }
    }
}
