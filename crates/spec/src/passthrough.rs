//! The groups of settings that a component can pass through to its `TaskConfig` input.

use kfpod_types::KubernetesExecutorConfig;
use kfpod_types::ml_pipelines::task_config_passthrough_type::TaskConfigPassthroughTypeEnum as Group;

macro_rules! groups {
    ($($group:ident: $($field:ident $name:literal),+;)+) => {
        /// The group of a config's field, given by its JSON name. Any other field always goes to the pod.
        pub(crate) fn group_of(field: &str) -> Option<Group> {
            match field {
                $($($name)|+ => Some(Group::$group),)+
                _ => None,
            }
        }

        /// Moves the settings of the chosen groups out of a config.
        pub fn take_groups(config: &mut KubernetesExecutorConfig, is_chosen: impl Fn(Group) -> bool) -> KubernetesExecutorConfig {
            let mut taken = KubernetesExecutorConfig::default();
            $(if is_chosen(Group::$group) {
                $(taken.$field = std::mem::take(&mut config.$field);)+
            })+
            taken
        }
    };
}

groups! {
    Env: secret_as_env "secretAsEnv", config_map_as_env "configMapAsEnv", field_path_as_env "fieldPathAsEnv";
    KubernetesAffinity: node_affinity "nodeAffinity", pod_affinity "podAffinity";
    KubernetesTolerations: tolerations "tolerations";
    KubernetesNodeSelector: node_selector "nodeSelector";
    KubernetesVolumes: pvc_mount "pvcMount", secret_as_volume "secretAsVolume", config_map_as_volume "configMapAsVolume";
    KubernetesResourceClaims: pod_resource_claims "podResourceClaims";
}
