//! Lets one side win every conflict between the settings and a pod.
//!
//! By themselves the settings replace most of the pod's values, and leave its labels, annotations
//! and run-as settings.

use k8s_openapi::api::core::v1::PodTemplateSpec;
use kfpod_k8s::is_same_folder;

use super::{Settings, main_container};
use crate::Options;

impl Settings {
    /// Leaves out each setting for which the pod has a value of its own.
    pub fn keep_values_of(&mut self, pod: &PodTemplateSpec, options: &Options) {
        let Some(spec) = &pod.spec else { return };
        let Ok(main) = main_container(spec, options) else { return };
        let main = &spec.containers[main];
        self.image.policy.take_if(|_| main.image_pull_policy.is_some());
        self.deadline.take_if(|_| spec.active_deadline_seconds.is_some());
        self.variables
            .retain(|added| main.env.iter().flatten().all(|own| own.name != added.value.name));
        self.volumes.mounts.retain(|added| {
            let mut own = main.volume_mounts.iter().flatten();
            !own.any(|own| is_same_folder(&own.mount_path, &added.value.mount_path))
        });
        self.node_selector
            .labels
            .retain(|key, _| spec.node_selector.as_ref().is_none_or(|own| !own.contains_key(key)));
        self.init_containers.retain(|added| {
            spec.init_containers.iter().flatten().all(|own| own.name != added.value.name)
        });
    }

    /// Removes the values of the pod, and the operator's defaults, that would stand against the settings.
    pub fn clear_values_in(&self, pod: &mut PodTemplateSpec, options: &mut Options) {
        if let Some(metadata) = &mut pod.metadata {
            for (own, added) in [
                (&mut metadata.labels, &self.metadata.labels),
                (&mut metadata.annotations, &self.metadata.annotations),
            ] {
                own.iter_mut().for_each(|own| own.retain(|key, _| !added.contains_key(key)));
            }
        }
        let (Some(wanted), Some(spec)) = (self.security, &mut pod.spec) else { return };
        let Ok(main) = main_container(spec, options) else { return };
        let own = spec.containers[main].security_context.get_or_insert_default();
        macro_rules! clear {
            ($($field:ident),+) => {$(
                if wanted.$field.is_some() {
                    // Only the container's own value beats one of the whole pod.
                    let of_pod = spec.security_context.as_ref().and_then(|context| context.$field);
                    (own.$field, options.$field) = (of_pod.and(wanted.$field), None);
                }
            )+};
        }
        clear!(run_as_user, run_as_group, run_as_non_root);
    }
}
