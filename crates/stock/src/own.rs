//! Tells the parts that KFP and Argo put into a task's pod from those of its author.
//!
//! An author can use any of these names, so a name alone never decides.

use k8s_openapi::api::core::v1::{Container, EnvFromSource, PodSpec, Volume, VolumeMount};

use crate::pod::{
    ARGO_INIT, ARGO_WAIT, LAUNCHER, METADATA_CONFIG_MAP, SERVICE_ACCOUNT, WORKSPACE_VOLUME,
};

/// Whether it is Argo's executor or KFP's launcher. From 2.18 an author's init container of the same
/// name overwrites the image of one.
pub fn is_container(container: &Container, spec: &PodSpec) -> bool {
    let image = container.image.as_deref().unwrap_or_default();
    let wait = spec.containers.iter().find(|other| other.name == ARGO_WAIT);
    match container.name.as_str() {
        ARGO_WAIT | ARGO_INIT => wait.is_some_and(|wait| wait.image == container.image),
        LAUNCHER => image.rsplit('/').next().is_some_and(|name| name.contains("launcher")),
        _ => false,
    }
}

/// Whether it is the run's workspace, the operator's CA bundle, or the config map into which Argo
/// moves large arguments. An author's volume has its object's name, and shows all of its keys.
pub fn is_mount(mount: &VolumeMount, volume: &Volume) -> bool {
    if let Some(claim) = &volume.persistent_volume_claim {
        let suffix = claim.claim_name.strip_suffix(WORKSPACE_VOLUME);
        return volume.name == WORKSPACE_VOLUME && suffix.is_some_and(|start| start.ends_with('-'));
    }
    let secret = volume.secret.iter().map(|secret| (secret.secret_name.as_ref(), &secret.items));
    let config_map = volume.config_map.iter().map(|map| (Some(&map.name), &map.items));
    ["custom-ca", "ca-bundle", "argo-env-config"].contains(&volume.name.as_str())
        && secret.chain(config_map).any(|(object, items)| {
            object != Some(&volume.name) || items.is_some() || mount.sub_path.is_some()
        })
}

/// Whether it is the config map with the address of KFP's metadata store.
pub fn is_env_source(source: &EnvFromSource) -> bool {
    let config_map = source.config_map_ref.as_ref();
    config_map.is_some_and(|map| map.name == METADATA_CONFIG_MAP && map.optional == Some(true))
}

/// Whether a run gets this account when nobody chooses one: in a single-user install, in a
/// multi-user one, or from Kubernetes.
pub fn is_service_account(name: &str) -> bool {
    [SERVICE_ACCOUNT, "default-editor", "default"].contains(&name)
}
