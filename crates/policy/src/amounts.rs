//! A container's requests and limits.

use std::collections::BTreeMap;

use kfpod_driver::k8s_openapi::api::core::v1::{Container, ResourceRequirements};
use kfpod_driver::k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use kfpod_k8s::validate;
use kfpod_types::FieldPath;

pub(crate) type Amounts = BTreeMap<String, Quantity>;

pub(crate) const REQUESTS: &str = "requests";
pub(crate) const LIMITS: &str = "limits";
pub(crate) const LISTS: [&str; 2] = [LIMITS, REQUESTS];

pub(crate) fn of<'a>(container: &'a Container, list: &str) -> Option<&'a Amounts> {
    let resources = container.resources.as_ref()?;
    if list == LIMITS { &resources.limits } else { &resources.requests }.as_ref()
}

pub(crate) fn of_mut<'a>(
    resources: &'a mut ResourceRequirements,
    list: &str,
) -> &'a mut Option<Amounts> {
    if list == LIMITS { &mut resources.limits } else { &mut resources.requests }
}

/// A limit without a request is the request too, as the API server makes it.
pub(crate) fn effective<'a>(
    container: &'a Container,
    list: &str,
    resource: &str,
) -> Option<&'a str> {
    let amount = |list| of(container, list)?.get(resource);
    amount(list).or_else(|| amount(LIMITS)).map(|amount| amount.0.as_str())
}

/// Whether both ask for the same, however it is written.
pub(crate) fn are_equal(one: &Container, other: &Container) -> bool {
    LISTS.into_iter().all(|list| {
        let mut resources = [one, other].into_iter().filter_map(|own| of(own, list)).flatten();
        resources.all(|(name, _)| {
            effective(one, list, name).map(parse) == effective(other, list, name).map(parse)
        })
    })
}

pub(crate) fn parse(amount: &str) -> Option<validate::Quantity> {
    amount.parse().ok()
}

/// Every fault, each at a path such as `limits["cpu"]`. Huge pages need CPU or memory beside them,
/// which is taken as given.
pub(crate) fn faults(
    requests: &BTreeMap<String, String>,
    limits: &BTreeMap<String, String>,
) -> Vec<(FieldPath, validate::Violation)> {
    let mut requests = requests.clone();
    requests.entry("memory".to_owned()).or_insert_with(|| "0".to_owned());
    validate::resources(&requests, limits)
}

/// Whether a container can have this limit.
pub(crate) fn check(resource: &str, amount: &str) -> Result<(), validate::Violation> {
    let faults = faults(&BTreeMap::new(), &[(resource.to_owned(), amount.to_owned())].into());
    faults.into_iter().next().map_or(Ok(()), |(_, violation)| Err(violation))
}

/// Sets one amount, and returns the lists that it wrote. Where that would leave a request that
/// Kubernetes refuses beside its limit, the side that does not win takes the other's amount.
pub(crate) fn set(
    container: &mut Container,
    (list, resource, amount): (&'static str, &str, &str),
    overrides: bool,
) -> Vec<&'static str> {
    let own = |list| of(container, list)?.get(resource).map(|amount| amount.0.clone());
    if own(list).is_some_and(|own| !overrides || parse(&own) == parse(amount)) {
        return Vec::new();
    }
    let other_list = if list == LIMITS { REQUESTS } else { LIMITS };
    let is_in_conflict = |other: &String| {
        let [new, other] =
            [amount, other].map(|amount| [(resource.to_owned(), amount.to_owned())].into());
        !if list == LIMITS { faults(&other, &new) } else { faults(&new, &other) }.is_empty()
    };
    let (amount, lists) = match own(other_list).filter(is_in_conflict) {
        None => (amount.to_owned(), vec![list]),
        Some(_) if overrides => (amount.to_owned(), LISTS.to_vec()),
        Some(other) => (other, vec![list]),
    };
    for list in &lists {
        let amounts = of_mut(container.resources.get_or_insert_default(), list);
        amounts.get_or_insert_default().insert(resource.to_owned(), Quantity(amount.clone()));
    }
    lists
}
