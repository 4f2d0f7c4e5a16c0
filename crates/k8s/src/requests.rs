//! What a pod asks of a node, as kube-scheduler counts it.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{Container, Node, PodSpec, ResourceRequirements};
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;

use crate::validate;

/// Thousandths of each resource.
pub type Amounts = BTreeMap<String, i128>;

fn millis(quantity: &Quantity) -> i128 {
    quantity.0.parse::<validate::Quantity>().map_or(0, validate::Quantity::millis)
}

/// The scheduler counts CPU in thousandths, and all else in whole units, rounded up.
fn as_counted(resource: &str, millis: i128) -> i128 {
    if resource == "cpu" { millis } else { millis.saturating_add(999) / 1000 * 1000 }
}

pub(crate) fn amounts<'a>(
    lists: impl IntoIterator<Item = &'a Option<BTreeMap<String, Quantity>>>,
) -> Amounts {
    lists
        .into_iter()
        .flatten()
        .flatten()
        .map(|(resource, amount)| (resource.clone(), millis(amount)))
        .collect()
}

/// A limit stands in for a missing request.
pub(crate) fn requests_in(resources: &ResourceRequirements) -> Amounts {
    amounts([&resources.limits, &resources.requests])
}

fn combine(mut total: Amounts, other: &Amounts, by: fn(i128, i128) -> i128) -> Amounts {
    for (resource, amount) in other {
        let entry = total.entry(resource.clone()).or_default();
        *entry = by(*entry, *amount);
    }
    total
}

/// The most that the pod needs at any one time, with its own amounts and its runtime's overhead.
pub fn of_pod(spec: &PodSpec) -> Amounts {
    let mut needed = of_containers(spec);
    if let Some(resources) = &spec.resources {
        amounts([&resources.limits])
            .into_iter()
            .for_each(|(resource, limit)| _ = needed.entry(resource).or_insert(limit));
        needed.extend(amounts([&resources.requests]));
    }
    let needed = combine(needed, &amounts([&spec.overhead]), i128::saturating_add)
        .into_iter()
        .filter(|(_, amount)| *amount > 0);
    needed.map(|(resource, amount)| (resource.clone(), as_counted(&resource, amount))).collect()
}

/// The limits of its containers, as a quota counts them.
pub fn limits_of_pod(spec: &PodSpec) -> Amounts {
    peak(spec, |resources| amounts([&resources.limits]))
}

/// The most that the pod's containers request at any one time.
pub fn of_containers(spec: &PodSpec) -> Amounts {
    peak(spec, requests_in)
}

/// Each init container runs beside the sidecars before it, and the main containers run beside them all.
fn peak(spec: &PodSpec, read: fn(&ResourceRequirements) -> Amounts) -> Amounts {
    let of_container =
        |container: &Container| container.resources.as_ref().map(read).unwrap_or_default();
    let (mut sidecars, mut peak) = (Amounts::new(), Amounts::new());
    for container in spec.init_containers.iter().flatten() {
        let running = combine(of_container(container), &sidecars, i128::saturating_add);
        peak = combine(peak, &running, i128::max);
        if container.restart_policy.as_deref() == Some("Always") {
            sidecars = running;
        }
    }
    let main = spec.containers.iter().fold(sidecars, |sum, container| {
        combine(sum, &of_container(container), i128::saturating_add)
    });
    combine(main, &peak, i128::max)
}

/// `None` if the node does not list the resource.
pub fn allocatable(node: &Node, resource: &str) -> Option<i128> {
    Some(as_counted(resource, millis(node.status.as_ref()?.allocatable.as_ref()?.get(resource)?)))
}

/// An amount with the largest suffix that keeps it whole.
pub fn show(resource: &str, millis: i128) -> String {
    const BYTES: [(i128, &str); 8] = [
        (1 << 40, "Ti"),
        (1_000_000_000_000, "T"),
        (1 << 30, "Gi"),
        (1_000_000_000, "G"),
        (1 << 20, "Mi"),
        (1_000_000, "M"),
        (1 << 10, "Ki"),
        (1000, "k"),
    ];
    if millis % 1000 != 0 {
        return format!("{millis}m");
    }
    let units = millis / 1000;
    let is_bytes = units > 0
        && ["memory", "storage", "hugepages-"].iter().any(|word| resource.contains(word))
        && !resource.contains('/');
    let (factor, suffix) =
        BYTES.into_iter().find(|(factor, _)| is_bytes && units % factor == 0).unwrap_or((1, ""));
    format!("{}{suffix}", units / factor)
}
