//! Splits a task's settings between its own pod and its `TaskConfig` input.

use kfpod_driver::k8s_openapi::api::core::v1::PodSpec;
use kfpod_types::KubernetesExecutorConfig;
use serde_json::{Value, json};

use crate::walk::Task;
pub(crate) use kfpod_types::ml_pipelines::task_config_passthrough_type::TaskConfigPassthroughTypeEnum as Group;

/// Who gets a setting.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Receiver {
    Pod,
    TaskConfig,
}

impl Task<'_> {
    pub(super) fn has_passthroughs(&self) -> bool {
        !self.call.component.task_config_passthroughs.is_empty()
    }

    pub(super) fn config_for(
        &self,
        receiver: Receiver,
        mut config: KubernetesExecutorConfig,
    ) -> KubernetesExecutorConfig {
        let is_for_input = receiver == Receiver::TaskConfig;
        let taken = kfpod_spec::take_groups(&mut config, |group| {
            self.gives(receiver, group) == is_for_input
        });
        if is_for_input { taken } else { config }
    }

    /// The pod gets all but the groups that the component passes through without `apply_to_task`.
    pub(super) fn gives(&self, receiver: Receiver, group: Group) -> bool {
        let mut passthroughs = self.call.component.task_config_passthroughs.iter();
        let passthrough = passthroughs.find(|passthrough| passthrough.field() == group);
        match receiver {
            Receiver::Pod => passthrough.is_none_or(|passthrough| passthrough.apply_to_task),
            Receiver::TaskConfig => passthrough.is_some(),
        }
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
