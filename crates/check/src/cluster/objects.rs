//! The objects that a run needs to exist.

use kfpod_driver::k8s_openapi::api::core::v1::PersistentVolumeClaimSpec;
use kfpod_pipeline::{Layer, TaskPod};
use kfpod_types::FieldPath;

/// The kind of an object that a run needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ObjectKind {
    /// A Secret.
    Secret,
    /// A ConfigMap.
    ConfigMap,
    /// A PersistentVolumeClaim.
    Claim,
    /// A StorageClass.
    StorageClass,
    /// A ResourceClaimTemplate.
    ClaimTemplate,
}

impl std::fmt::Display for ObjectKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Secret => "secret",
            Self::ConfigMap => "config map",
            Self::Claim => "claim",
            Self::StorageClass => "storage class",
            Self::ClaimTemplate => "resource claim template",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Reference {
    pub(crate) kind: ObjectKind,
    pub(crate) name: String,
    pub(crate) key: Option<String>,
    /// Without a pull secret the pod still starts, if the image is public.
    pub(crate) is_for_pulls: bool,
}

impl Reference {
    pub(super) fn to(kind: ObjectKind, name: &str) -> Self {
        Self { kind, name: name.to_owned(), key: None, is_for_pulls: false }
    }
}

/// A claim that names its volume needs no provisioner, and so no class object.
pub(super) fn of_claim(spec: &PersistentVolumeClaimSpec) -> Option<Reference> {
    let class = spec
        .storage_class_name
        .as_ref()
        .filter(|name| !name.is_empty() && spec.volume_name.is_none())?;
    Some(Reference::to(ObjectKind::StorageClass, class))
}

/// What the task's settings need, each with its field in the pipeline. Optional objects, the backend's
/// own, and names that are known only at run time are left out.
pub(super) fn of_pod(pod: &TaskPod) -> Vec<(FieldPath, Reference)> {
    let (Some(spec), Some((main_field, main))) = (&pod.pod.spec, pod.main()) else {
        return Vec::new();
    };
    let item =
        |list: &'static str, index| FieldPath::default().field("spec").field(list).index(index);
    let required =
        |kind, name: &str, optional| (optional != Some(true)).then(|| Reference::to(kind, name));
    let mut found = Vec::new();
    for (index, volume) in spec.volumes.iter().flatten().enumerate() {
        let references = [
            volume.secret.as_ref().and_then(|secret| {
                required(ObjectKind::Secret, secret.secret_name.as_ref()?, secret.optional)
            }),
            volume
                .config_map
                .as_ref()
                .and_then(|map| required(ObjectKind::ConfigMap, &map.name, map.optional)),
            volume
                .persistent_volume_claim
                .as_ref()
                .map(|claim| Reference::to(ObjectKind::Claim, &claim.claim_name)),
            volume
                .ephemeral
                .as_ref()
                .and_then(|source| of_claim(&source.volume_claim_template.as_ref()?.spec)),
        ];
        found.extend(
            references.into_iter().flatten().map(|reference| (item("volumes", index), reference)),
        );
    }
    for (index, variable) in main.env.iter().flatten().enumerate() {
        let Some(source) = &variable.value_from else { continue };
        let secret = source
            .secret_key_ref
            .iter()
            .map(|key| (ObjectKind::Secret, &key.name, &key.key, key.optional));
        let map = source
            .config_map_key_ref
            .iter()
            .map(|key| (ObjectKind::ConfigMap, &key.name, &key.key, key.optional));
        for (kind, name, key, optional) in secret.chain(map) {
            let reference = required(kind, name, optional)
                .map(|object| Reference { key: Some(key.clone()), ..object });
            found.extend(
                reference
                    .map(|reference| (main_field.clone().field("env").index(index), reference)),
            );
        }
    }
    for (index, source) in main.env_from.iter().flatten().enumerate() {
        let secret = source
            .secret_ref
            .iter()
            .filter_map(|secret| required(ObjectKind::Secret, &secret.name, secret.optional));
        let map = source
            .config_map_ref
            .iter()
            .filter_map(|map| required(ObjectKind::ConfigMap, &map.name, map.optional));
        found.extend(
            secret
                .chain(map)
                .map(|reference| (main_field.clone().field("envFrom").index(index), reference)),
        );
    }
    for (index, claim) in spec.resource_claims.iter().flatten().enumerate() {
        let template = claim.resource_claim_template_name.iter();
        found.extend(template.map(|name| {
            (item("resourceClaims", index), Reference::to(ObjectKind::ClaimTemplate, name))
        }));
    }
    for (index, secret) in spec.image_pull_secrets.iter().flatten().enumerate() {
        let reference =
            Reference { is_for_pulls: true, ..Reference::to(ObjectKind::Secret, &secret.name) };
        found.push((item("imagePullSecrets", index), reference));
    }
    let traced = found.into_iter().map(|(field, reference)| (pod.origin(&field), reference));
    let known = traced.filter(|(origin, _)| origin.layer != Layer::Backend && !origin.has_stand_in);
    known.map(|(origin, reference)| (origin.path, reference)).collect()
}
