//! Adds extras to those that a task already asks for.

use kfpod_k8s::is_same_folder;
use kfpod_policy::annotation::{self, EXTRAS_KEY};
use kfpod_types::KubernetesExecutorConfig;
use kfpod_types::kfpod::v1::PodExtras;

use super::OnConflict;
use super::merge::{Merger, add_missing};

/// Returns the settings where the task kept its own value. The error says why its extras cannot be read whole.
pub(super) fn add(
    config: &mut KubernetesExecutorConfig,
    added: PodExtras,
    on_conflict: OnConflict,
) -> Result<Vec<String>, String> {
    let encoded =
        config.pod_metadata.as_ref().and_then(|metadata| metadata.annotations.get(EXTRAS_KEY));
    let mut own = match encoded.map(|encoded| annotation::decode_extras(encoded)) {
        None => PodExtras::default(),
        Some(Ok((own, false))) => own,
        Some(Ok(_)) => {
            return Err(format!(
                "the annotation {EXTRAS_KEY} has fields of a newer kfpod, which would be lost"
            ));
        }
        Some(Err(reason)) => return Err(format!("the annotation {EXTRAS_KEY} {reason}")),
    };
    let mut merger = Merger { on_conflict, kept: Vec::new() };
    // No `..`: a new field of the proto does not compile until it is handled.
    let PodExtras {
        runtime_class_name,
        priority_class_name,
        service_account_name,
        scheduler_name,
        fs_group,
        supplemental_groups,
        resources,
        env_from,
        mounts,
        env,
    } = added;
    merger.single("runtimeClassName", &mut own.runtime_class_name, runtime_class_name);
    merger.single("priorityClassName", &mut own.priority_class_name, priority_class_name);
    merger.single("serviceAccountName", &mut own.service_account_name, service_account_name);
    merger.single("schedulerName", &mut own.scheduler_name, scheduler_name);
    merger.single("fsGroup", &mut own.fs_group, fs_group);
    add_missing(&mut own.supplemental_groups, supplemental_groups, Clone::clone);
    add_missing(&mut own.env_from, env_from, Clone::clone);
    merger.map("variable", &mut own.env, env);
    if let Some(added) = resources {
        let own = own.resources.get_or_insert_default();
        merger.map("request for", &mut own.requests, added.requests);
        merger.map("limit for", &mut own.limits, added.limits);
    }
    for mount in mounts {
        match own.mounts.iter_mut().find(|own| is_same_folder(&own.mount_path, &mount.mount_path)) {
            Some(own) => merger.single(&format!("mount at {}", mount.mount_path), own, mount),
            None => own.mounts.push(mount),
        }
    }
    if let Some(fault) = kfpod_policy::extras::faults(&own).first() {
        return Err(format!("with the extras that it has, {fault}"));
    }
    annotation::write_extras(config, &own);
    Ok(merger.kept)
}
