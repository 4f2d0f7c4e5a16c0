//! What keeps one pod from running, or may, whichever node it fits.

use kfpod_driver::k8s_openapi::api::core::v1::Pod;

use super::fit::required_spread;
use super::pods::HostPort;

/// `has_others` says whether the pods on the nodes are known.
pub(super) fn of(pod: &Pod, has_others: bool) -> Vec<String> {
    let Some(spec) = &pod.spec else { return Vec::new() };
    let mut remarks = Vec::new();
    if let Some(node) = spec.node_name.as_ref().filter(|node| !node.is_empty()) {
        let phase = pod.status.as_ref().and_then(|status| status.phase.as_deref());
        let phase = phase.map(|phase| format!(", and its phase is {phase}")).unwrap_or_default();
        remarks.push(format!("it waits for no node: it is already bound to {node}{phase}"));
    }
    let gates = spec.scheduling_gates.iter().flatten();
    remarks.extend(
        gates.map(|gate| format!("it is not scheduled until the gate {} is removed", gate.name)),
    );
    remarks.extend(
        required_spread(spec).map(|key| format!("not checked: the skew of its spread over {key}")),
    );
    if !has_others && !HostPort::all(spec).is_empty() {
        remarks.push("not checked: whether its host ports are free".to_owned());
    }
    let claims =
        spec.volumes.iter().flatten().filter_map(|volume| volume.persistent_volume_claim.as_ref());
    remarks.extend(claims.map(|claim| {
        format!(
            "not checked: whether the claim {} exists, and which nodes reach its volume",
            claim.claim_name
        )
    }));
    remarks
}
