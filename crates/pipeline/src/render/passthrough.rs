//! Splits a task's settings between its own pod and its `TaskConfig` input.

use std::borrow::Cow;

use kfpod_driver::k8s_openapi::api::core::v1::PodSpec;
use kfpod_types::KubernetesExecutorConfig;
pub(super) use kfpod_types::ml_pipelines::task_config_passthrough_type::TaskConfigPassthroughTypeEnum as Group;
use serde_json::{Value, json};

use crate::Task;

/// Who gets a setting.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Receiver {
    Pod,
    TaskConfig,
}

impl<'p> Task<'p> {
    /// The part of its config that goes to its own pod: all but the groups that the component
    /// passes through without `apply_to_task`.
    pub fn pod_config(&self) -> Option<Cow<'p, KubernetesExecutorConfig>> {
        self.config_for(Receiver::Pod)
    }

    /// Whether some settings go to a `TaskConfig` input.
    pub fn has_passthroughs(&self) -> bool {
        !self.call.component.task_config_passthroughs.is_empty()
    }

    /// Whether a field of its config, by its JSON name, goes to a `TaskConfig` input.
    pub fn passes_through(&self, field: &str) -> bool {
        let group = match field {
            "secretAsEnv" | "configMapAsEnv" | "fieldPathAsEnv" => Group::Env,
            "nodeAffinity" | "podAffinity" => Group::KubernetesAffinity,
            "tolerations" => Group::KubernetesTolerations,
            "nodeSelector" => Group::KubernetesNodeSelector,
            "pvcMount" | "secretAsVolume" | "configMapAsVolume" => Group::KubernetesVolumes,
            "podResourceClaims" => Group::KubernetesResourceClaims,
            _ => return false,
        };
        self.gives(Receiver::TaskConfig, group)
    }

    pub(super) fn gives(&self, receiver: Receiver, group: Group) -> bool {
        let passthrough = self
            .call
            .component
            .task_config_passthroughs
            .iter()
            .find(|passthrough| passthrough.field() == group);
        match receiver {
            Receiver::Pod => passthrough.is_none_or(|passthrough| passthrough.apply_to_task),
            Receiver::TaskConfig => passthrough.is_some(),
        }
    }

    pub(super) fn config_for(
        &self,
        receiver: Receiver,
    ) -> Option<Cow<'p, KubernetesExecutorConfig>> {
        let whole = self.pipeline.configs.get(self.label)?;
        if receiver == Receiver::Pod && !self.has_passthroughs() {
            return Some(Cow::Borrowed(whole));
        }
        let mut part = if receiver == Receiver::Pod {
            whole.clone()
        } else {
            KubernetesExecutorConfig::default()
        };
        macro_rules! group {
            ($group:ident: $($field:ident),+) => {
                $(part.$field = if self.gives(receiver, Group::$group) { whole.$field.clone() } else { Default::default() };)+
            };
        }
        group!(Env: secret_as_env, config_map_as_env, field_path_as_env);
        group!(KubernetesAffinity: node_affinity, pod_affinity);
        group!(KubernetesTolerations: tolerations);
        group!(KubernetesNodeSelector: node_selector);
        group!(KubernetesVolumes: pvc_mount, secret_as_volume, config_map_as_volume);
        group!(KubernetesResourceClaims: pod_resource_claims);
        Some(Cow::Owned(part))
    }
}

/// The value of a `TaskConfig` input, from a pod that got only the settings which pass through.
pub(super) fn task_config(spec: &PodSpec) -> Value {
    let main = spec.containers.first();
    let mut config = json!({
        "affinity": spec.affinity,
        "env": main.and_then(|main| main.env.as_ref()),
        "nodeSelector": spec.node_selector,
        "resourceClaims": spec.resource_claims,
        "resources": main.and_then(|main| main.resources.as_ref()),
        "tolerations": spec.tolerations,
        "volumeMounts": main.and_then(|main| main.volume_mounts.as_ref()),
        "volumes": spec.volumes,
    });
    if let Value::Object(fields) = &mut config {
        fields.retain(|_, value| !value.is_null());
    }
    config
}
