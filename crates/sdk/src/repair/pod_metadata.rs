//! Two releases give all pods the labels and annotations of one task, but give a root task with a
//! retry policy its own. So a root task whose metadata differs gets a policy of no retries.

use std::collections::HashSet;

use kfpod_stock::Feature;
use kfpod_types::kfp_kubernetes::PodMetadata;

use super::draft::{Draft, TaskId};

pub(super) fn repair(draft: &mut Draft) {
    if !draft.has(Feature::RootTaskRetries) {
        return;
    }
    let metadata = |task: TaskId| {
        draft
            .config(task)
            .and_then(|config| config.pod_metadata.as_ref())
            .filter(|own| **own != PodMetadata::default())
    };
    let pods = (0..draft.tasks.len()).filter(|&task| draft.tasks[task].executor.is_some());
    let (of_root, nested): (Vec<_>, Vec<_>) =
        pods.partition(|&task| draft.tasks[task].dag.is_none());
    let sharing: Vec<TaskId> =
        of_root.into_iter().filter(|&task| draft.tasks[task].spec.retry_policy.is_none()).collect();
    // A nested task cannot have its own, and one that has a root task's name gets that task's.
    let names: HashSet<&str> = nested.iter().map(|&task| draft.tasks[task].name).collect();
    let plain = sharing.iter().find(|&&task| metadata(task).is_none());
    let shared = nested.first().or(plain).or(sharing.first()).and_then(|&task| metadata(task));
    let differing = sharing
        .iter()
        .filter(|&&task| metadata(task) != shared && !names.contains(draft.tasks[task].name));
    for task in Vec::from_iter(differing.copied()) {
        draft.tasks[task].spec.to_mut().retry_policy = Some(Default::default());
        draft.report(
            task,
            "it has a policy of no retries, with which it keeps its own labels and annotations",
        );
    }
}
