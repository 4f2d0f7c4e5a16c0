//! The objects that pods and claims refer to.

use std::fmt;

use kfpod_driver::k8s_openapi::api::core::v1::{PersistentVolumeClaimSpec, Volume};
use kfpod_k8s::validate;
use kfpod_spec::TaskPath;
use kfpod_types::FieldPath;

use crate::{Layer, Run, TaskPod, Unresolved};

/// The kind of an object that a run needs. It displays in plain words.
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
    /// A ServiceAccount.
    ServiceAccount,
    /// A PriorityClass.
    PriorityClass,
    /// A RuntimeClass.
    RuntimeClass,
}

impl ObjectKind {
    /// Its `kind` in Kubernetes.
    pub fn name(self) -> &'static str {
        self.names().0
    }

    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Secret => ("Secret", "secret"),
            Self::ConfigMap => ("ConfigMap", "config map"),
            Self::Claim => ("PersistentVolumeClaim", "claim"),
            Self::StorageClass => ("StorageClass", "storage class"),
            Self::ClaimTemplate => ("ResourceClaimTemplate", "resource claim template"),
            Self::ServiceAccount => ("ServiceAccount", "service account"),
            Self::PriorityClass => ("PriorityClass", "priority class"),
            Self::RuntimeClass => ("RuntimeClass", "runtime class"),
        }
    }
}

impl fmt::Display for ObjectKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.names().1)
    }
}

/// One use of an object that the run does not create.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reference {
    /// The object's kind.
    pub kind: ObjectKind,
    /// Its name, or a stand-in.
    pub name: String,
    /// The key that a variable reads.
    pub key: Option<String>,
    /// The pod starts without the object or the key.
    pub is_optional: bool,
    /// It is a pull secret, without which the pod still starts if the image is public.
    pub is_for_pulls: bool,
    /// The name or the key is known only at run time.
    pub is_unknown: bool,
    /// The path of the task. The workspace has none.
    pub task: Option<TaskPath>,
    /// The setting's field in the pipeline.
    pub field: FieldPath,
}

impl Reference {
    fn to(kind: ObjectKind, name: &str, optional: Option<bool>) -> Self {
        let (name, is_optional, field) =
            (name.to_owned(), optional == Some(true), FieldPath::default());
        Self {
            kind,
            name,
            key: None,
            is_optional,
            is_for_pulls: false,
            is_unknown: false,
            task: None,
            field,
        }
    }
}

impl Run {
    /// The classes of the claims that the run makes, and the claims of others that it clones or deletes.
    pub fn references_of_claims(&self) -> Vec<Reference> {
        let made = self
            .claims()
            .iter()
            .filter_map(|made| Some((made.clone(), class_of(made.claim.spec.as_ref()?)?)));
        let cloned = self.claims().iter().filter_map(|made| {
            let source = made.claim.spec.as_ref()?.data_source.as_ref()?;
            (source.kind == "PersistentVolumeClaim")
                .then(|| (made.clone(), Reference::to(ObjectKind::Claim, &source.name, None)))
        });
        let deleted = self.deleted_claims().filter_map(|deleted| {
            let name = deleted
                .claim
                .metadata
                .name
                .as_ref()
                .filter(|name| validate::object_name(name).is_ok())?;
            let reference = Reference::to(ObjectKind::Claim, name, None);
            Some((deleted, reference))
        });
        let references = made
            .chain(cloned)
            .chain(deleted)
            .filter(|(claim, reference)| !claim.is_skipped && !self.creates(reference));
        let placed = references.map(|(claim, reference)| {
            let is_unknown =
                !claim.unresolved.is_empty() && Unresolved::may_stand_in(&reference.name);
            Reference { is_unknown, task: claim.task, field: claim.field, ..reference }
        });
        placed.collect()
    }

    /// What one of its pods refers to, but for the backend's own objects.
    pub fn references_of(&self, pod: &TaskPod) -> Vec<Reference> {
        let traced = of_pod(pod).into_iter().filter(|(_, reference)| !self.creates(reference));
        let traced = traced.map(|(field, reference)| (pod.origin(&field), reference));
        let placed = traced.filter(|(origin, _)| origin.layer != Layer::Backend).map(
            |(origin, reference)| {
                let is_unknown = origin.has_stand_in
                    && reference
                        .key
                        .iter()
                        .chain([&reference.name])
                        .any(|text| Unresolved::may_stand_in(text));
                Reference {
                    is_unknown,
                    task: Some(pod.task.clone()),
                    field: origin.path,
                    ..reference
                }
            },
        );
        placed.collect()
    }

    fn creates(&self, reference: &Reference) -> bool {
        reference.kind == ObjectKind::Claim && self.claim_names.contains(&reference.name)
    }
}

/// A claim that names its volume needs no provisioner, and so no class object.
fn class_of(spec: &PersistentVolumeClaimSpec) -> Option<Reference> {
    let class = spec
        .storage_class_name
        .as_ref()
        .filter(|name| !name.is_empty() && spec.volume_name.is_none())?;
    Some(Reference::to(ObjectKind::StorageClass, class, None))
}

fn of_volume(volume: &Volume) -> impl Iterator<Item = Reference> {
    let of_driver = volume.csi.as_ref().and_then(|csi| csi.node_publish_secret_ref.as_ref());
    let references = [
        volume.secret.as_ref().and_then(|secret| {
            Some(Reference::to(ObjectKind::Secret, secret.secret_name.as_ref()?, secret.optional))
        }),
        of_driver.map(|secret| Reference::to(ObjectKind::Secret, &secret.name, None)),
        volume
            .config_map
            .as_ref()
            .map(|map| Reference::to(ObjectKind::ConfigMap, &map.name, map.optional)),
        volume
            .persistent_volume_claim
            .as_ref()
            .map(|claim| Reference::to(ObjectKind::Claim, &claim.claim_name, None)),
        volume
            .ephemeral
            .as_ref()
            .and_then(|source| class_of(&source.volume_claim_template.as_ref()?.spec)),
    ];
    references.into_iter().flatten()
}

/// Each with its field in the pod.
fn of_pod(pod: &TaskPod) -> Vec<(FieldPath, Reference)> {
    let (Some(spec), Some((main_field, main))) = (&pod.pod.spec, pod.main()) else {
        return Vec::new();
    };
    let of_spec = |field: &'static str| FieldPath::default().field("spec").field(field);
    let mut found = Vec::new();
    for (index, volume) in spec.volumes.iter().flatten().enumerate() {
        found.extend(
            of_volume(volume).map(|reference| (of_spec("volumes").index(index), reference)),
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
            let reference =
                Reference { key: Some(key.clone()), ..Reference::to(kind, name, optional) };
            found.push((main_field.clone().field("env").index(index), reference));
        }
    }
    for (index, source) in main.env_from.iter().flatten().enumerate() {
        let secret = source
            .secret_ref
            .iter()
            .map(|secret| Reference::to(ObjectKind::Secret, &secret.name, secret.optional));
        let map = source
            .config_map_ref
            .iter()
            .map(|map| Reference::to(ObjectKind::ConfigMap, &map.name, map.optional));
        found.extend(
            secret
                .chain(map)
                .map(|reference| (main_field.clone().field("envFrom").index(index), reference)),
        );
    }
    for (index, claim) in spec.resource_claims.iter().flatten().enumerate() {
        let template = claim
            .resource_claim_template_name
            .iter()
            .map(|name| Reference::to(ObjectKind::ClaimTemplate, name, None));
        found.extend(template.map(|reference| (of_spec("resourceClaims").index(index), reference)));
    }
    for (index, secret) in spec.image_pull_secrets.iter().flatten().enumerate() {
        let reference = Reference {
            is_for_pulls: true,
            ..Reference::to(ObjectKind::Secret, &secret.name, None)
        };
        found.push((of_spec("imagePullSecrets").index(index), reference));
    }
    for (kind, field, name) in [
        (ObjectKind::ServiceAccount, "serviceAccountName", &spec.service_account_name),
        (ObjectKind::PriorityClass, "priorityClassName", &spec.priority_class_name),
        (ObjectKind::RuntimeClass, "runtimeClassName", &spec.runtime_class_name),
    ] {
        found.extend(name.iter().map(|name| (of_spec(field), Reference::to(kind, name, None))));
    }
    found
}
