//! What a pod asks of a node, as kube-scheduler counts it.

use std::collections::BTreeMap;

use kfpod_driver::k8s_openapi::api::core::v1::{Container, Node, PodSpec};
use kfpod_driver::k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use kfpod_driver::validate;

/// Thousandths of each resource.
pub(super) type Amounts = BTreeMap<String, i128>;

fn millis(quantity: &Quantity) -> i128 {
    quantity.0.parse::<validate::Quantity>().map_or(0, validate::Quantity::millis)
}

/// The scheduler counts CPU in thousandths, and all else in whole units, rounded up.
fn as_counted(resource: &str, millis: i128) -> i128 {
    if resource == "cpu" { millis } else { (millis + 999) / 1000 * 1000 }
}

/// A limit stands in for a missing request.
fn of_container(container: &Container) -> Amounts {
    let resources =
        container.resources.iter().flat_map(|resources| [&resources.limits, &resources.requests]);
    resources
        .flatten()
        .flatten()
        .map(|(resource, amount)| (resource.clone(), millis(amount)))
        .collect()
}

fn combine(mut total: Amounts, other: &Amounts, by: fn(i128, i128) -> i128) -> Amounts {
    for (resource, amount) in other {
        let entry = total.entry(resource.clone()).or_default();
        *entry = by(*entry, *amount);
    }
    total
}

/// The most that the pod needs at any one time. Each init container runs beside the sidecars before
/// it, and the main containers run beside them all.
pub(super) fn of_pod(spec: &PodSpec) -> Amounts {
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
    let needed = combine(main, &peak, i128::max).into_iter().filter(|(_, amount)| *amount > 0);
    needed.map(|(resource, amount)| (resource.clone(), as_counted(&resource, amount))).collect()
}

/// `None` if the node does not list the resource.
pub(super) fn allocatable(node: &Node, resource: &str) -> Option<i128> {
    Some(as_counted(resource, millis(node.status.as_ref()?.allocatable.as_ref()?.get(resource)?)))
}

/// An amount with the largest suffix that keeps it whole.
pub(super) fn show(resource: &str, millis: i128) -> String {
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
    let is_bytes = units > 0 && resource != "cpu" && !resource.contains('/');
    let (factor, suffix) =
        BYTES.into_iter().find(|(factor, _)| is_bytes && units % factor == 0).unwrap_or((1, ""));
    format!("{}{suffix}", units / factor)
}
