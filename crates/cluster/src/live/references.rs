//! The objects that a task needs to exist.

use kfpod_driver::k8s_openapi::api::core::v1::{Container, PodSpec, PodTemplateSpec};
use kfpod_driver::{Code, Options, Settings, Values, annotation};
use kfpod_pipeline::{Task, paths};
use kfpod_types::{FieldPath, KubernetesExecutorConfig as Config};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Secret,
    ConfigMap,
    Claim,
    StorageClass,
    ClaimTemplate,
}

impl Kind {
    pub(super) fn noun(self) -> &'static str {
        match self {
            Self::Secret => "secret",
            Self::ConfigMap => "config map",
            Self::Claim => "claim",
            Self::StorageClass => "storage class",
            Self::ClaimTemplate => "resource claim template",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Reference {
    pub(super) kind: Kind,
    pub(super) name: String,
    pub(super) key: Option<String>,
    /// Without a pull secret the pod still starts, if the image is public.
    pub(super) is_for_pulls: bool,
}

impl Reference {
    pub(super) fn to(kind: Kind, name: &str) -> Self {
        Self { kind, name: name.to_owned(), key: None, is_for_pulls: false }
    }
}

/// What the task's config and its webhook's config need, each with its field. Optional objects and
/// names that are known only at run time are left out.
pub(super) fn of_task(task: &Task) -> Vec<(FieldPath, Reference)> {
    let Some(config) = task.pod_config() else { return Vec::new() };
    let mut found = of_config(&config, task, &paths::config(task.executor()));
    let moved = config
        .pod_metadata
        .as_ref()
        .and_then(|metadata| annotation::decode(metadata.annotations.get(annotation::KEY)?).ok());
    if let Some((moved, _)) = moved {
        let values = annotation::values_before_the_run();
        found.extend(of_config(&moved, &values, &paths::webhook_config(task.executor())));
    }
    found
}

/// Applies each item on its own, so that what it adds to a pod can be traced back to it.
fn of_config(config: &Config, values: &dyn Values, at: &FieldPath) -> Vec<(FieldPath, Reference)> {
    let mut found = Vec::new();
    macro_rules! lists {
        ($($field:ident $name:literal,)+) => {$(
            for (index, item) in config.$field.iter().enumerate() {
                let spec = applied(Config { $field: vec![item.clone()], ..Default::default() }, values);
                found.extend(spec.iter().flat_map(of_pod).map(|reference| (at.clone().field($name).index(index), reference)));
            }
        )+};
    }
    lists! {
        secret_as_volume "secretAsVolume",
        secret_as_env "secretAsEnv",
        config_map_as_volume "configMapAsVolume",
        config_map_as_env "configMapAsEnv",
        pvc_mount "pvcMount",
        image_pull_secret "imagePullSecret",
        generic_ephemeral_volume "genericEphemeralVolume",
        pod_resource_claims "podResourceClaims",
    }
    found
}

fn applied(config: Config, values: &dyn Values) -> Option<PodSpec> {
    let spec = PodSpec { containers: vec![Container::default()], ..Default::default() };
    let mut pod = PodTemplateSpec { spec: Some(spec), metadata: None };
    let said = Settings::resolve(config, values).apply(&mut pod, &Options::default()).ok()?;
    pod.spec.filter(|_| said.iter().all(|said| said.code != Code::Unresolved))
}

fn of_pod(spec: &PodSpec) -> Vec<Reference> {
    let mut found = Vec::new();
    let mut need = |kind, name: Option<&String>, key: Option<&String>, optional: Option<bool>| {
        let name = name.filter(|name| !name.is_empty() && optional != Some(true));
        found.extend(name.map(|name| Reference { key: key.cloned(), ..Reference::to(kind, name) }));
    };
    for volume in spec.volumes.iter().flatten() {
        volume.secret.iter().for_each(|secret| {
            need(Kind::Secret, secret.secret_name.as_ref(), None, secret.optional)
        });
        volume
            .config_map
            .iter()
            .for_each(|map| need(Kind::ConfigMap, Some(&map.name), None, map.optional));
        volume
            .persistent_volume_claim
            .iter()
            .for_each(|claim| need(Kind::Claim, Some(&claim.claim_name), None, None));
        let template =
            volume.ephemeral.as_ref().and_then(|source| source.volume_claim_template.as_ref());
        need(
            Kind::StorageClass,
            template.and_then(|template| template.spec.storage_class_name.as_ref()),
            None,
            None,
        );
    }
    for source in spec
        .containers
        .iter()
        .flat_map(|main| main.env.iter().flatten())
        .filter_map(|variable| variable.value_from.as_ref())
    {
        source
            .secret_key_ref
            .iter()
            .for_each(|key| need(Kind::Secret, Some(&key.name), Some(&key.key), key.optional));
        source
            .config_map_key_ref
            .iter()
            .for_each(|key| need(Kind::ConfigMap, Some(&key.name), Some(&key.key), key.optional));
    }
    spec.resource_claims.iter().flatten().for_each(|claim| {
        need(Kind::ClaimTemplate, claim.resource_claim_template_name.as_ref(), None, None)
    });
    let pulls = spec.image_pull_secrets.iter().flatten();
    found.extend(pulls.map(|secret| Reference {
        is_for_pulls: true,
        ..Reference::to(Kind::Secret, &secret.name)
    }));
    found
}
