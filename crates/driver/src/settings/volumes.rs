//! Reads the six kinds of volume.

use k8s_openapi::api::core::v1::{
    ConfigMapVolumeSource, EmptyDirVolumeSource, EphemeralVolumeSource, PersistentVolumeClaimSpec,
    PersistentVolumeClaimTemplate, PersistentVolumeClaimVolumeSource, SecretVolumeSource, Volume,
    VolumeMount, VolumeResourceRequirements,
};
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use kfpod_k8s::validate::{self, Violation, quote};
use kfpod_types::FieldPath;
use kfpod_types::kfp_kubernetes::pvc_mount::PvcReference;
use kfpod_types::kfp_kubernetes::{
    ConfigMapAsVolume, EmptyDirMount, EnabledSharedMemory, GenericEphemeralVolume, PvcMount,
    SecretAsVolume,
};

use super::{Setting, metadata, unless_empty};
use crate::field::{At, Field};
use crate::resolver::{Name, Resolver};
use crate::{Code, Severity};

/// A volume, and where the main container sees it.
#[derive(Clone, Debug, PartialEq)]
pub struct Mount {
    pub(super) name: String,
    /// The setting's field that holds the name.
    pub(super) name_field: &'static str,
    pub(super) source: VolumeKind,
    pub(super) mount_path: String,
    pub(super) sub_path: Option<String>,
}

impl Mount {
    /// The volume and its mount, under the name that the config gives the volume or its object.
    pub fn into_parts(self) -> (Volume, VolumeMount) {
        let Self { name, source, mount_path, sub_path, .. } = self;
        let mut volume = Volume { name: name.clone(), ..Default::default() };
        source.write(&name, &mut volume);
        (volume, VolumeMount { name, mount_path, sub_path, ..Default::default() })
    }
}

impl Setting<Mount> {
    /// The config's field that holds the volume's name.
    pub fn name_path(&self) -> FieldPath {
        self.field.path().field(self.value.name_field)
    }
}

/// What a volume holds. k8s-openapi's `Volume` has room for thirty kinds, and is slow to move.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum VolumeKind {
    Claim,
    Secret { optional: bool },
    ConfigMap { optional: bool },
    Ephemeral(Box<PersistentVolumeClaimTemplate>),
    EmptyDir(EmptyDirVolumeSource),
}

impl VolumeKind {
    /// Whether it says which data it is. Two emptyDirs are alike, and yet two folders.
    pub(super) fn is_object(&self) -> bool {
        !matches!(self, Self::Ephemeral(_) | Self::EmptyDir(_))
    }

    /// Makes it the source of `volume`. `name` is the mount's.
    pub(super) fn write(self, name: &str, volume: &mut Volume) {
        match self {
            Self::Claim => {
                volume.persistent_volume_claim = Some(PersistentVolumeClaimVolumeSource {
                    claim_name: name.to_owned(),
                    ..Default::default()
                })
            }
            Self::Secret { optional } => {
                volume.secret = Some(SecretVolumeSource {
                    secret_name: Some(name.to_owned()),
                    optional: optional.then_some(true),
                    ..Default::default()
                })
            }
            Self::ConfigMap { optional } => {
                volume.config_map = Some(ConfigMapVolumeSource {
                    name: name.to_owned(),
                    optional: optional.then_some(true),
                    ..Default::default()
                })
            }
            Self::Ephemeral(template) => {
                volume.ephemeral =
                    Some(EphemeralVolumeSource { volume_claim_template: Some(*template) })
            }
            Self::EmptyDir(folder) => volume.empty_dir = Some(folder),
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Volumes {
    /// Those of claims, secrets and config maps come first.
    pub(super) mounts: Vec<Setting<Mount>>,
    /// A volume was faulty or has a stand-in for a name, so the list of names is not the real one.
    pub(super) names_are_uncertain: bool,
}

type Read<T> = fn(&mut Resolver, At, T) -> Mount;

impl Volumes {
    pub(super) fn with_capacity(mounts: usize) -> Self {
        Self { mounts: Vec::with_capacity(mounts), names_are_uncertain: false }
    }

    pub(super) fn add<T>(
        &mut self,
        r: &mut Resolver,
        field: &'static str,
        items: Vec<T>,
        read: Read<T>,
    ) {
        for (index, item) in items.into_iter().enumerate() {
            self.add_one(r, Field::item(field, index), item, read);
        }
    }

    pub(super) fn add_one<T>(&mut self, r: &mut Resolver, field: Field, item: T, read: Read<T>) {
        let reported = r.report.diagnostics.len();
        let mount = r.setting(|r| read(r, At::Setting(&field), item));
        let mut new = r.report.diagnostics[reported..].iter();
        self.names_are_uncertain |=
            new.any(|new| new.severity == Severity::Error || new.code == Code::Unresolved);
        self.mounts.extend(mount.map(|value| Setting { field, value }));
    }
}

fn mount(
    r: &mut Resolver,
    at: At,
    (name_field, name): (&'static str, String),
    source: VolumeKind,
    mount_path: String,
) -> Mount {
    let rule = |path: &str| {
        validate::require(!path.is_empty(), path, "is no mount path: name a folder, such as /data")
    };
    let mount_path = r.valid(at.field("mountPath"), mount_path, rule);
    Mount { name, name_field, source, mount_path, sub_path: None }
}

#[allow(deprecated)]
pub(super) fn claim(r: &mut Resolver, at: At, claim: PvcMount) -> Mount {
    const PARAMETER: &str = "pvcNameParameter";
    let PvcMount { pvc_reference, pvc_name_parameter, mount_path, sub_path } = claim;
    let deprecated = pvc_reference.as_ref().map(|reference| {
        let field = match reference {
            PvcReference::Constant(_) => "constant",
            PvcReference::ComponentInputParameter(_) => "componentInputParameter",
            PvcReference::TaskOutputParameter(_) => "taskOutputParameter",
        };
        (field, reference.to_parameter())
    });
    let reported = r.report.diagnostics.len();
    let name = match (&pvc_name_parameter, &deprecated) {
        (Some(parameter), deprecated) => {
            if let Some((field, _)) = deprecated.as_ref().filter(|(_, old)| old != parameter) {
                r.superseded(at.field(field), field, PARAMETER);
            }
            (PARAMETER, r.name_from(at.field(PARAMETER), parameter, validate::object_name))
        }
        (None, Some((field, parameter))) => {
            (*field, r.name_from(at.field(field), parameter, validate::object_name))
        }
        (None, None) => {
            r.error(Code::InvalidValue, at, format!("names no claim: set {PARAMETER}"));
            (PARAMETER, String::new())
        }
    };
    for null in r.report.diagnostics[reported..]
        .iter_mut()
        .filter(|diagnostic| diagnostic.code == Code::NullValue)
    {
        null.severity = Severity::Error;
        null.message = format!(
            "is null, but a claim needs a name: without it, data written to {} is lost",
            quote(&mount_path)
        );
    }

    let mount = mount(r, at, name, VolumeKind::Claim, mount_path);
    Mount {
        sub_path: unless_empty(r.valid(at.field("subPath"), sub_path, validate::sub_path)),
        ..mount
    }
}

#[allow(deprecated)]
pub(super) fn secret(r: &mut Resolver, at: At, secret: SecretAsVolume) -> Mount {
    let SecretAsVolume { secret_name, secret_name_parameter, mount_path, optional } = secret;
    let name = Name::of_secret(secret_name, secret_name_parameter);
    let name = (name.field(), r.name(at, name, validate::object_name));
    mount(r, at, name, VolumeKind::Secret { optional: optional == Some(true) }, mount_path)
}

#[allow(deprecated)]
pub(super) fn config_map(r: &mut Resolver, at: At, config_map: ConfigMapAsVolume) -> Mount {
    let ConfigMapAsVolume { config_map_name, config_map_name_parameter, mount_path, optional } =
        config_map;
    let name = Name::of_config_map(config_map_name, config_map_name_parameter);
    let name = (name.field(), r.name(at, name, validate::object_name));
    mount(r, at, name, VolumeKind::ConfigMap { optional: optional == Some(true) }, mount_path)
}

fn chosen_name(r: &mut Resolver, at: At, name: String) -> (&'static str, String) {
    ("volumeName", r.valid(at.field("volumeName"), name, validate::dns_label))
}

pub(super) fn ephemeral(r: &mut Resolver, at: At, volume: GenericEphemeralVolume) -> Mount {
    let GenericEphemeralVolume {
        volume_name,
        mount_path,
        access_modes,
        size,
        default_storage_class,
        storage_class_name,
        metadata,
    } = volume;
    let name = chosen_name(r, at, volume_name);
    let modes = at.field("accessModes");
    let access_modes: Vec<String> =
        access_modes.into_iter().map(|mode| r.text(modes, mode)).collect();
    r.check(modes, validate::access_modes(&access_modes));
    let size = Quantity(r.valid(at.field("size"), size, validate::storage_size));

    let class = at.field("storageClassName");
    if default_storage_class && !storage_class_name.is_empty() {
        r.superseded(class, &quote(&storage_class_name), "defaultStorageClass");
    }
    let spec = PersistentVolumeClaimSpec {
        access_modes: Some(access_modes),
        resources: Some(VolumeResourceRequirements {
            requests: Some([("storage".to_owned(), size)].into()),
            ..Default::default()
        }),
        storage_class_name: (!default_storage_class)
            .then(|| r.valid(class, storage_class_name, validate::storage_class)),
        ..Default::default()
    };
    let metadata = metadata
        .and_then(|metadata| metadata::resolve_for_claim(r, at.field("metadata"), metadata));
    let source = VolumeKind::Ephemeral(Box::new(PersistentVolumeClaimTemplate { metadata, spec }));
    mount(r, at, name, source, mount_path)
}

pub(super) fn empty_dir(r: &mut Resolver, at: At, folder: EmptyDirMount) -> Mount {
    let EmptyDirMount { volume_name, mount_path, medium, size_limit } = folder;
    let name = chosen_name(r, at, volume_name);
    let medium = r.text(at.field("medium"), medium.unwrap_or_default());
    if !matches!(medium.as_str(), "" | "Memory" | "HugePages") && !medium.starts_with("HugePages-")
    {
        let help = "is no medium that a kubelet knows, so the pod would not start: use Memory, or nothing for disk";
        r.warn_ineffective(at.field("medium"), Violation::new(&medium, help));
    }
    let source = folder_of(r, medium, at.field("sizeLimit"), size_limit.unwrap_or_default());
    mount(r, at, name, source, mount_path)
}

pub(super) fn shared_memory(r: &mut Resolver, at: At, memory: EnabledSharedMemory) -> Mount {
    let EnabledSharedMemory { volume_name, size } = memory;
    let name = chosen_name(r, at, unless_empty(volume_name).unwrap_or_else(|| "kfpod-shm".into()));
    let source = folder_of(r, "Memory".to_owned(), at.field("size"), size);
    mount(r, at, name, source, "/dev/shm".to_owned())
}

/// A size that is null or unknown is left out, and the volume stays.
fn folder_of(r: &mut Resolver, medium: String, size_at: At, size: String) -> VolumeKind {
    let size = r.setting(|r| r.valid(size_at, size, validate::size_limit));
    VolumeKind::EmptyDir(EmptyDirVolumeSource {
        medium: unless_empty(medium),
        size_limit: size.and_then(unless_empty).map(Quantity),
        ..Default::default()
    })
}
