//! Adds to a diagnosis what is wrong with each node, where the scheduler only counts them.

use std::collections::BTreeMap;

use kfpod_diagnose::{CauseKind, Diagnosis, Pod, RunObjects};
use kfpod_document::Text;
use kfpod_spec::abbreviated;
use serde_json::json;

use crate::place::{PlaceOptions, Placements, read_pods};

const MAX_REASONS: usize = 5;

/// [`Diagnosis::of`], with the reasons of `place` if the run's objects include the cluster's nodes.
pub fn diagnose(run: &RunObjects) -> Diagnosis {
    let mut diagnosis = Diagnosis::of(run);
    for cause in &mut diagnosis.causes {
        if cause.cause == CauseKind::Unschedulable && !run.nodes.is_empty() {
            let pod = run.pods.iter().find(|pod| Some(pod.name()) == cause.pod.as_deref());
            cause.evidence.extend(pod.and_then(|pod| reasons(pod, run)).unwrap_or_default());
        }
    }
    diagnosis
}

fn reasons(pod: &Pod, run: &RunObjects) -> Option<Vec<String>> {
    let mut pod = json!(pod);
    pod["kind"] = "Pod".into();
    let pods = read_pods(&Text::decode(pod.to_string().as_bytes()).ok()?)?.ok()?;
    let placements = Placements::new(&pods, &run.nodes, &PlaceOptions::default());
    let (_, placement) = placements.tasks.first()?;
    if !placement.fits.is_empty() {
        return Some(vec![format!(
            "by its selectors, tolerations and size, it fits {} when empty",
            abbreviated(&placement.fits)
        )]);
    }
    let mut nodes: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for (node, reasons) in &placement.rejected {
        nodes.entry(reasons.join("; ")).or_default().push(node);
    }
    let by_node = nodes.iter().map(|(reasons, nodes)| format!("{}: {reasons}", abbreviated(nodes)));
    Some(placement.near_misses.iter().cloned().chain(by_node).take(MAX_REASONS).collect())
}
