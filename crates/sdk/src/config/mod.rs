//! The builder of a config.

pub(crate) mod init_container;
pub(crate) mod param;
pub(crate) mod scheduling;
pub(crate) mod validity;
pub(crate) mod volumes;

use std::time::Duration;

use kfpod_types::kfp_kubernetes::pvc_mount::PvcReference;
use kfpod_types::kfp_kubernetes::{config_map_as_env, secret_as_env};
use kfpod_types::{KubernetesExecutorConfig, kfp_kubernetes as proto};

use crate::{
    EmptyDir, EphemeralVolume, Error, InitContainer, NodeTerm, Object, Param, PodTerm, Toleration,
};

/// When the kubelet pulls the task's image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PullPolicy {
    /// Every time, so that a moved tag is noticed.
    Always,
    /// When the node does not have it.
    IfNotPresent,
    /// Never: the node has to have it.
    Never,
}

/// Builds the message that the Python SDK's `kubernetes` functions write.
///
/// A method for a list adds to it, and one for a single value replaces it.
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct Config(KubernetesExecutorConfig);

#[allow(
    deprecated,
    reason = "like the Python SDK, this writes a literal name to its older field too"
)]
impl Config {
    /// A config with no settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Checks the settings by the driver's rules. What a [`Param`] will hold at run time is not checked.
    pub fn build(self) -> Result<KubernetesExecutorConfig, Error> {
        validity::validate(&self.0).map(|()| self.0)
    }

    /// Sets the image's pull policy.
    pub fn image_pull_policy(mut self, policy: PullPolicy) -> Self {
        self.0.image_pull_policy = format!("{policy:?}");
        self
    }

    /// Adds a secret with credentials for a registry.
    pub fn image_pull_secret(mut self, name: impl Into<Param>) -> Self {
        let name = name.into();
        self.0.image_pull_secret.push(proto::ImagePullSecret {
            secret_name: name.literal(),
            secret_name_parameter: Some(name.0),
        });
        self
    }

    /// Sets variables from a secret. Each pair is a key of the secret and a variable's name.
    pub fn secret_as_env(
        mut self,
        secret: impl Into<Object>,
        keys: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>,
    ) -> Self {
        let Object { name, optional } = secret.into();
        let keys = keys.into_iter().map(|(key, variable)| secret_as_env::SecretKeyToEnvMap {
            secret_key: key.into(),
            env_var: variable.into(),
        });
        self.0.secret_as_env.push(proto::SecretAsEnv {
            secret_name: name.literal(),
            secret_name_parameter: Some(name.0),
            key_to_env: keys.collect(),
            optional: Some(optional),
        });
        self
    }

    /// Mounts a secret, with a file for each key.
    pub fn secret_as_volume(
        mut self,
        secret: impl Into<Object>,
        mount_path: impl Into<String>,
    ) -> Self {
        let Object { name, optional } = secret.into();
        self.0.secret_as_volume.push(proto::SecretAsVolume {
            secret_name: name.literal(),
            secret_name_parameter: Some(name.0),
            mount_path: mount_path.into(),
            optional: Some(optional),
        });
        self
    }

    /// Sets variables from a config map. Each pair is a key of the config map and a variable's name.
    pub fn config_map_as_env(
        mut self,
        config_map: impl Into<Object>,
        keys: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>,
    ) -> Self {
        let Object { name, optional } = config_map.into();
        let keys =
            keys.into_iter().map(|(key, variable)| config_map_as_env::ConfigMapKeyToEnvMap {
                config_map_key: key.into(),
                env_var: variable.into(),
            });
        self.0.config_map_as_env.push(proto::ConfigMapAsEnv {
            config_map_name: name.literal(),
            config_map_name_parameter: Some(name.0),
            key_to_env: keys.collect(),
            optional: Some(optional),
        });
        self
    }

    /// Mounts a config map, with a file for each key.
    pub fn config_map_as_volume(
        mut self,
        config_map: impl Into<Object>,
        mount_path: impl Into<String>,
    ) -> Self {
        let Object { name, optional } = config_map.into();
        self.0.config_map_as_volume.push(proto::ConfigMapAsVolume {
            config_map_name: name.literal(),
            config_map_name_parameter: Some(name.0),
            mount_path: mount_path.into(),
            optional: Some(optional),
        });
        self
    }

    /// Sets a variable from a field of the pod, such as `spec.nodeName`.
    pub fn field_path_as_env(
        mut self,
        variable: impl Into<String>,
        field_path: impl Into<String>,
    ) -> Self {
        self.0
            .field_path_as_env
            .push(proto::FieldPathAsEnv { name: variable.into(), field_path: field_path.into() });
        self
    }

    /// Mounts a persistent volume claim.
    pub fn claim(self, name: impl Into<Param>, mount_path: impl Into<String>) -> Self {
        self.claim_sub_path(name, mount_path, "")
    }

    /// Mounts one folder of a persistent volume claim.
    pub fn claim_sub_path(
        mut self,
        name: impl Into<Param>,
        mount_path: impl Into<String>,
        sub_path: impl Into<String>,
    ) -> Self {
        let Param(name) = name.into();
        self.0.pvc_mount.push(proto::PvcMount {
            pvc_reference: PvcReference::from_parameter(&name),
            pvc_name_parameter: Some(name),
            mount_path: mount_path.into(),
            sub_path: sub_path.into(),
        });
        self
    }

    /// Mounts a volume that is provisioned for the pod.
    pub fn ephemeral_volume(mut self, volume: EphemeralVolume) -> Self {
        self.0.generic_ephemeral_volume.push(volume.0);
        self
    }

    /// Mounts an empty folder.
    pub fn empty_dir(mut self, folder: EmptyDir) -> Self {
        self.0.empty_dir_mounts.push(folder.0);
        self
    }

    /// Gives `/dev/shm` this size, such as `8Gi`. Stock KFP ignores it.
    pub fn shared_memory(mut self, size: impl Into<String>) -> Self {
        self.0.enabled_shared_memory =
            Some(proto::EnabledSharedMemory { size: size.into(), ..Default::default() });
        self
    }

    /// Keeps the pod to nodes with this label.
    pub fn node_selector(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.0.node_selector.get_or_insert_default().labels.insert(key.into(), value.into());
        self
    }

    /// Takes the whole selector from an object of labels. It replaces [`Self::node_selector`].
    pub fn node_selector_json(mut self, selector: impl Into<Param>) -> Self {
        self.0.node_selector.get_or_insert_default().node_selector_json = Some(selector.into().0);
        self
    }

    /// Adds a toleration.
    pub fn toleration(mut self, toleration: Toleration) -> Self {
        self.0.tolerations.push(toleration.0);
        self
    }

    /// Adds a Kubernetes `Toleration`, or a list of them.
    pub fn toleration_json(mut self, tolerations: impl Into<Param>) -> Self {
        self.0.tolerations.extend(tolerations.into().items().map(scheduling::toleration_from_json));
        self
    }

    /// Adds a term of node affinity. A node has to match one of the required terms, not all.
    pub fn node_affinity(mut self, term: NodeTerm) -> Self {
        self.0.node_affinity.push(term.0);
        self
    }

    /// Adds the terms of a Kubernetes `NodeAffinity`.
    pub fn node_affinity_json(mut self, affinity: impl Into<Param>) -> Self {
        self.0.node_affinity.push(proto::NodeAffinityTerm {
            node_affinity_json: Some(affinity.into().0),
            ..Default::default()
        });
        self
    }

    /// Runs the pod near some others. Stock KFP ignores it.
    pub fn pod_affinity(mut self, term: PodTerm) -> Self {
        self.0.pod_affinity.push(term.0);
        self
    }

    /// Keeps the pod away from some others. Stock KFP ignores it.
    pub fn pod_anti_affinity(mut self, term: PodTerm) -> Self {
        self.0.pod_affinity.push(proto::PodAffinityTerm { anti: Some(true), ..term.0 });
        self
    }

    /// Labels the pod.
    pub fn label(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.0.pod_metadata.get_or_insert_default().labels.insert(key.into(), value.into());
        self
    }

    /// Annotates the pod.
    pub fn annotation(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.0.pod_metadata.get_or_insert_default().annotations.insert(key.into(), value.into());
        self
    }

    /// Stops the pod after this long, rounded up to whole seconds. Zero sets no deadline.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.0.active_deadline_seconds =
            timeout.as_nanos().div_ceil(1_000_000_000).try_into().unwrap_or(i64::MAX);
        self
    }

    /// Sets the task's user id.
    pub fn run_as_user(mut self, id: u32) -> Self {
        self.0.security_context.get_or_insert_default().run_as_user = Some(id.into());
        self
    }

    /// Sets the task's group id.
    pub fn run_as_group(mut self, id: u32) -> Self {
        self.0.security_context.get_or_insert_default().run_as_group = Some(id.into());
        self
    }

    /// Says whether the task must not run as root.
    pub fn run_as_non_root(mut self, non_root: bool) -> Self {
        self.0.security_context.get_or_insert_default().run_as_non_root = Some(non_root);
        self
    }

    /// Adds an init container or a sidecar.
    pub fn init_container(mut self, container: InitContainer) -> Self {
        self.0.init_containers.push(container.0);
        self
    }

    /// Asks for the devices that a `ResourceClaimTemplate` describes.
    pub fn resource_claim(mut self, template_name: impl Into<String>) -> Self {
        self.0.pod_resource_claims.push(proto::PodResourceClaim {
            resource_claim_template_name: template_name.into(),
            ..Default::default()
        });
        self
    }

    /// Like [`Self::resource_claim`], from an object with `resourceClaimTemplateName` or a list of them.
    pub fn resource_claim_json(mut self, claims: impl Into<Param>) -> Self {
        self.0.pod_resource_claims.extend(claims.into().items().map(|Param(claim)| {
            proto::PodResourceClaim { resource_claim_json: Some(claim), ..Default::default() }
        }));
        self
    }
}
