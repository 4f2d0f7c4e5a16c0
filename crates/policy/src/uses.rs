//! What a task's pod uses, beyond KFP's and Argo's own parts.

use kfpod_driver::k8s_openapi::api::core::v1::{
    Container, PersistentVolumeClaimSpec, PodTemplateSpec, Volume,
};
use kfpod_driver::k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use kfpod_stock::own;
use kfpod_types::FieldPath;
use kfpod_types::kfpod::v1::site_policy::Uses;
use serde_json::{Value, json};

use crate::globs::{self, Subject};
use crate::owners::Owners;
use crate::{Context, containers_of, top};

/// A list of `forbid` and `allow`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum List {
    Images,
    Secrets,
    ConfigMaps,
    Claims,
    Tolerations,
    ServiceAccounts,
    PriorityClasses,
    RuntimeClasses,
    HostPaths,
    StorageClasses,
}

impl List {
    pub(crate) fn all_of(uses: &Uses) -> [(Self, &[String]); 10] {
        // No `..`: a new list of the proto does not compile until it is handled.
        let Uses {
            images,
            secrets,
            config_maps,
            claims,
            tolerations,
            service_accounts,
            priority_classes,
            runtime_classes,
            host_paths,
            storage_classes,
        } = uses;
        [
            (Self::Images, images),
            (Self::Secrets, secrets),
            (Self::ConfigMaps, config_maps),
            (Self::Claims, claims),
            (Self::Tolerations, tolerations),
            (Self::ServiceAccounts, service_accounts),
            (Self::PriorityClasses, priority_classes),
            (Self::RuntimeClasses, runtime_classes),
            (Self::HostPaths, host_paths),
            (Self::StorageClasses, storage_classes),
        ]
    }

    /// Its field, the noun for one entry, and what its globs are compared with.
    pub(crate) fn describe(self) -> (&'static str, &'static str, Subject) {
        match self {
            Self::Images => ("images", "image", Subject::Image),
            Self::Secrets => ("secrets", "secret", Subject::ObjectName),
            Self::ConfigMaps => ("configMaps", "config map", Subject::ObjectName),
            Self::Claims => ("claims", "claim", Subject::ObjectName),
            Self::Tolerations => ("tolerations", "toleration", Subject::TaintKey),
            Self::ServiceAccounts => ("serviceAccounts", "service account", Subject::ObjectName),
            Self::PriorityClasses => ("priorityClasses", "priority class", Subject::ObjectName),
            Self::RuntimeClasses => ("runtimeClasses", "runtime class", Subject::ObjectName),
            Self::HostPaths => ("hostPaths", "host path", Subject::Path),
            Self::StorageClasses => ("storageClasses", "storage class", Subject::ObjectName),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Use {
    pub(crate) list: List,
    pub(crate) value: String,
    pub(crate) field: FieldPath,
    /// It is an image that would count as KFP's own if `launcherImages` had it.
    pub(crate) may_be_launcher: bool,
    /// All else that decides what the pod gets from it. `None` for a volume that nothing mounts.
    details: Option<Value>,
}

impl Use {
    /// Whether it gives the pod nothing that `other` does not.
    pub(crate) fn is_within(&self, other: &Self) -> bool {
        (self.list, &self.value) == (other.list, &other.value)
            && (self.details.is_none() || self.details == other.details)
    }
}

/// `has_own_account` says that the account was asked for, even if it is one that KFP gives runs.
pub(crate) fn of(
    owners: &Owners,
    pod: &PodTemplateSpec,
    has_own_account: bool,
    context: &dyn Context,
) -> Vec<Use> {
    let mut uses = Vec::new();
    let Some(spec) = &pod.spec else { return uses };
    let of_spec = |field: &'static str| top("spec").field(field);
    let volumes = spec.volumes.as_deref().unwrap_or_default();
    let by_name: std::collections::HashMap<&str, usize> =
        volumes.iter().enumerate().map(|(index, volume)| (volume.name.as_str(), index)).collect();
    let mut is_mounted = vec![false; volumes.len()];

    for (list, index, container) in containers_of(spec) {
        let at = of_spec(list).index(index);
        let is_configured = context.has_init_container(&container.name);
        let is_authors = owners.is_authors(container, pod, context);
        if is_authors {
            let first = uses.len();
            of_container(container, &at, &mut uses);
            let could_be_listed = !is_configured && own::is_container(container, pod, &|_| true);
            for used in uses[first..].iter_mut().filter(|used| used.list == List::Images) {
                used.may_be_launcher = could_be_listed;
            }
        }
        for (position, mount) in container.volume_mounts.iter().flatten().enumerate() {
            let Some(&index) = by_name.get(mount.name.as_str()) else { continue };
            is_mounted[index] = true;
            if is_authors && !own::is_mount(mount, &volumes[index]) {
                let details = json!([
                    container.name,
                    mount.mount_path,
                    mount.sub_path,
                    mount.read_only == Some(true)
                ]);
                of_volume(
                    &volumes[index],
                    at.clone().field("volumeMounts").index(position),
                    Some(details),
                    &mut uses,
                );
            }
        }
    }
    for (index, volume) in volumes.iter().enumerate().filter(|(index, _)| !is_mounted[*index]) {
        of_volume(volume, of_spec("volumes").index(index), None, &mut uses);
    }

    let mut add = |list, value: &str, field, details: Value| {
        uses.push(Use {
            list,
            value: value.to_owned(),
            field,
            may_be_launcher: false,
            details: Some(details),
        });
    };
    for (index, secret) in spec.image_pull_secrets.iter().flatten().enumerate() {
        add(List::Secrets, &secret.name, of_spec("imagePullSecrets").index(index), json!("pull"));
    }
    for (index, toleration) in
        spec.tolerations.iter().flatten().enumerate().filter(|(_, own)| !context.is_of_cluster(own))
    {
        let key = toleration.key.as_deref().unwrap_or_default();
        add(List::Tolerations, key, of_spec("tolerations").index(index), json!(toleration));
    }
    let account = spec
        .service_account_name
        .clone()
        .filter(|name| has_own_account || !own::is_service_account(name));
    for (list, field, name) in [
        (List::ServiceAccounts, "serviceAccountName", &account),
        (List::PriorityClasses, "priorityClassName", &spec.priority_class_name),
        (List::RuntimeClasses, "runtimeClassName", &spec.runtime_class_name),
    ] {
        name.iter().for_each(|name| add(list, name, of_spec(field), Value::Null));
    }
    uses
}

fn of_container(container: &Container, at: &FieldPath, uses: &mut Vec<Use>) {
    let mut add = |list, value: &String, field, details: Value| {
        let details = Some(json!([container.name, details]));
        uses.push(Use { list, value: value.clone(), field, may_be_launcher: false, details });
    };
    // The main container's command can be large, and no policy sets it.
    let is_main = container.name == kfpod_driver::MAIN;
    let command = (!is_main).then_some((&container.command, &container.args));
    container
        .image
        .iter()
        .for_each(|image| add(List::Images, image, at.clone().field("image"), json!(command)));
    for (index, variable) in container.env.iter().flatten().enumerate() {
        let Some(source) = &variable.value_from else { continue };
        let secret = source.secret_key_ref.iter().map(|key| (List::Secrets, &key.name, &key.key));
        let map =
            source.config_map_key_ref.iter().map(|key| (List::ConfigMaps, &key.name, &key.key));
        for (list, name, key) in secret.chain(map) {
            add(list, name, at.clone().field("env").index(index), json!([variable.name, key]));
        }
    }
    for (index, source) in container.env_from.iter().flatten().enumerate() {
        let secret = source.secret_ref.iter().map(|secret| (List::Secrets, &secret.name));
        let map = source.config_map_ref.iter().map(|map| (List::ConfigMaps, &map.name));
        for (list, name) in secret.chain(map).filter(|_| !own::is_env_source(source)) {
            add(list, name, at.clone().field("envFrom").index(index), json!("all"));
        }
    }
}

fn of_volume(volume: &Volume, field: FieldPath, details: Option<Value>, uses: &mut Vec<Use>) {
    let of_driver = volume.csi.as_ref().and_then(|csi| csi.node_publish_secret_ref.as_ref());
    // A driver's secret opens whatever the volume's attributes name.
    let details = details.map(|details| json!([details, volume.csi]));
    if let Some(template) =
        volume.ephemeral.as_ref().and_then(|own| own.volume_claim_template.as_ref())
    {
        let made = of_claim(template.metadata.as_ref(), &template.spec).into_iter();
        uses.extend(made.map(|used| Use {
            field: field.clone(),
            details: details.clone(),
            ..used
        }));
    }
    for (list, value) in [
        (List::Secrets, volume.secret.as_ref().and_then(|secret| secret.secret_name.clone())),
        (List::Secrets, of_driver.map(|secret| secret.name.clone())),
        (List::ConfigMaps, volume.config_map.as_ref().map(|map| map.name.clone())),
        (
            List::Claims,
            volume.persistent_volume_claim.as_ref().map(|claim| claim.claim_name.clone()),
        ),
        (List::HostPaths, volume.host_path.as_ref().map(|host| globs::folder(&host.path))),
    ] {
        uses.extend(value.map(|value| Use {
            list,
            value,
            field: field.clone(),
            may_be_launcher: false,
            details: details.clone(),
        }));
    }
}

/// The class that a new claim names, and the claim that it is cloned from. Their fields are the claim's.
pub(crate) fn of_claim(
    metadata: Option<&ObjectMeta>,
    spec: &PersistentVolumeClaimSpec,
) -> Vec<Use> {
    /// Kubernetes still prefers it to the field.
    const CLASS_ANNOTATION: &str = "volume.beta.kubernetes.io/storage-class";
    let of_spec = |field: &'static str| top("spec").field(field);
    let class =
        match metadata.and_then(|metadata| metadata.annotations.as_ref()?.get(CLASS_ANNOTATION)) {
            Some(class) => (top("metadata").field("annotations"), Some(class)),
            None => (of_spec("storageClassName"), spec.storage_class_name.as_ref()),
        };
    let source = spec.data_source.as_ref().map(|source| (&source.kind, &source.name));
    let source =
        source.or(spec.data_source_ref.as_ref().map(|source| (&source.kind, &source.name)));
    let original =
        source.filter(|(kind, _)| *kind == "PersistentVolumeClaim").map(|(_, name)| name);
    let uses = [(List::StorageClasses, class), (List::Claims, (of_spec("dataSource"), original))];
    let named = uses.into_iter().filter_map(|(list, (field, name))| {
        let value = name.filter(|name| !name.is_empty())?.clone();
        Some(Use { list, value, field, may_be_launcher: false, details: None })
    });
    named.collect()
}
