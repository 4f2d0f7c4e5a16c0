//! Reads the six kinds of volume.

use k8s_openapi::api::core::v1::{
    ConfigMapVolumeSource, EmptyDirVolumeSource, EphemeralVolumeSource, PersistentVolumeClaimSpec,
    PersistentVolumeClaimTemplate, PersistentVolumeClaimVolumeSource, SecretVolumeSource, Volume,
    VolumeResourceRequirements,
};
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use kfpod_types::FieldPath;
use kfpod_types::kfp_kubernetes::pvc_mount::PvcReference;
use kfpod_types::kfp_kubernetes::{
    ConfigMapAsVolume, EmptyDirMount, EnabledSharedMemory, GenericEphemeralVolume, PvcMount,
    SecretAsVolume,
};

use super::{Setting, metadata, unless_empty};
use crate::report::{At, quote};
use crate::resolver::{Name, Resolver};
use crate::validate::{self, Violation};
use crate::{Code, Severity};

/// A volume, and where the main container sees it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Mount {
    /// The volume, under the name that the config gives it or its object.
    pub volume: Box<Volume>,
    /// The config's field that holds that name.
    pub name_field: FieldPath,
    /// The folder in the container.
    pub mount_path: String,
    /// The folder in the volume.
    pub sub_path: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Volumes {
    pub(super) mounts: Vec<Setting<Mount>>,
    /// A volume was faulty or has a stand-in for a name, so the list of names is not the real one.
    pub(super) names_are_uncertain: bool,
}

type Read<T> = fn(&mut Resolver, At, &T) -> Mount;

impl Volumes {
    pub(super) fn add<T>(
        &mut self,
        r: &mut Resolver,
        field: &'static str,
        items: &[T],
        read: Read<T>,
    ) {
        for (index, item) in items.iter().enumerate() {
            self.add_one(r, At::Top(field).index(index), item, read);
        }
    }

    pub(super) fn add_one<T>(&mut self, r: &mut Resolver, at: At, item: &T, read: Read<T>) {
        let said = r.report.diagnostics.len();
        let mount = r.whole(|r| read(r, at, item));
        let mut new = r.report.diagnostics[said..].iter();
        self.names_are_uncertain |=
            new.any(|new| new.severity == Severity::Error || new.code == Code::Unresolved);
        self.mounts.extend(mount.map(|value| Setting { field: at.path(), value }));
    }
}

fn mount(
    r: &mut Resolver,
    at: At,
    name_field: &'static str,
    mount_path: &str,
    volume: Volume,
) -> Mount {
    let rule = |path: &str| {
        validate::require(!path.is_empty(), path, "is no mount path: name a folder, such as /data")
    };
    Mount {
        volume: Box::new(volume),
        name_field: at.field(name_field).path(),
        mount_path: r.valid(at.field("mountPath"), mount_path, rule),
        sub_path: None,
    }
}

#[allow(deprecated)]
pub(super) fn claim(r: &mut Resolver, at: At, claim: &PvcMount) -> Mount {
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
    let said = r.report.diagnostics.len();
    let (field, name) = match (pvc_name_parameter, &deprecated) {
        (Some(parameter), deprecated) => {
            if let Some((field, _)) = deprecated.as_ref().filter(|(_, twin)| twin != parameter) {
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
    for null in r.report.diagnostics[said..].iter_mut().filter(|said| said.code == Code::NullValue)
    {
        null.severity = Severity::Error;
        null.message = format!(
            "is null, but a claim needs a name: without it, data written to {} is lost",
            quote(mount_path)
        );
    }

    let source =
        PersistentVolumeClaimVolumeSource { claim_name: name.clone(), ..Default::default() };
    let volume = Volume { name, persistent_volume_claim: Some(source), ..Default::default() };
    let mount = mount(r, at, field, mount_path, volume);
    Mount {
        sub_path: unless_empty(r.valid(at.field("subPath"), sub_path, validate::sub_path)),
        ..mount
    }
}

#[allow(deprecated)]
pub(super) fn secret(r: &mut Resolver, at: At, secret: &SecretAsVolume) -> Mount {
    let SecretAsVolume { secret_name, secret_name_parameter, mount_path, optional } = secret;
    let spellings = Name::of_secret(secret_name, secret_name_parameter);
    let name = r.name(at, &spellings, validate::object_name);
    let optional = optional.filter(|&optional| optional);
    let source =
        SecretVolumeSource { secret_name: Some(name.clone()), optional, ..Default::default() };
    mount(
        r,
        at,
        spellings.field(),
        mount_path,
        Volume { name, secret: Some(source), ..Default::default() },
    )
}

#[allow(deprecated)]
pub(super) fn config_map(r: &mut Resolver, at: At, config_map: &ConfigMapAsVolume) -> Mount {
    let ConfigMapAsVolume { config_map_name, config_map_name_parameter, mount_path, optional } =
        config_map;
    let spellings = Name::of_config_map(config_map_name, config_map_name_parameter);
    let name = r.name(at, &spellings, validate::object_name);
    let optional = optional.filter(|&optional| optional);
    let source = ConfigMapVolumeSource { name: name.clone(), optional, ..Default::default() };
    mount(
        r,
        at,
        spellings.field(),
        mount_path,
        Volume { name, config_map: Some(source), ..Default::default() },
    )
}

pub(super) fn ephemeral(r: &mut Resolver, at: At, volume: &GenericEphemeralVolume) -> Mount {
    let GenericEphemeralVolume {
        volume_name,
        mount_path,
        access_modes,
        size,
        default_storage_class,
        storage_class_name,
        metadata,
    } = volume;
    let name = r.valid(at.field("volumeName"), volume_name, validate::dns_label);
    let modes = at.field("accessModes");
    let access_modes: Vec<String> = access_modes.iter().map(|mode| r.text(modes, mode)).collect();
    r.check(modes, validate::access_modes(&access_modes));
    let size = Quantity(r.valid(at.field("size"), size, validate::storage_size));

    let class = at.field("storageClassName");
    if *default_storage_class && !storage_class_name.is_empty() {
        r.superseded(class, &quote(storage_class_name), "defaultStorageClass");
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
        .as_ref()
        .and_then(|metadata| metadata::resolve_for_claim(r, at.field("metadata"), metadata));
    let source = EphemeralVolumeSource {
        volume_claim_template: Some(PersistentVolumeClaimTemplate { metadata, spec }),
    };
    mount(
        r,
        at,
        "volumeName",
        mount_path,
        Volume { name, ephemeral: Some(source), ..Default::default() },
    )
}

pub(super) fn empty_dir(r: &mut Resolver, at: At, folder: &EmptyDirMount) -> Mount {
    let EmptyDirMount { volume_name, mount_path, medium, size_limit } = folder;
    let name = r.valid(at.field("volumeName"), volume_name, validate::dns_label);
    let medium = r.text(at.field("medium"), medium.as_deref().unwrap_or_default());
    if !matches!(medium.as_str(), "" | "Memory" | "HugePages") && !medium.starts_with("HugePages-")
    {
        let help = "is no medium that a kubelet knows, so the pod would not start: use Memory, or nothing for disk";
        r.doubt(at.field("medium"), Violation::new(&medium, help));
    }
    let size_limit = limit(r, at.field("sizeLimit"), size_limit.as_deref().unwrap_or_default());
    let source =
        EmptyDirVolumeSource { medium: unless_empty(medium), size_limit, ..Default::default() };
    mount(
        r,
        at,
        "volumeName",
        mount_path,
        Volume { name, empty_dir: Some(source), ..Default::default() },
    )
}

pub(super) fn shared_memory(r: &mut Resolver, at: At, memory: &EnabledSharedMemory) -> Mount {
    let EnabledSharedMemory { volume_name, size } = memory;
    let name = if volume_name.is_empty() { "kfpod-shm" } else { volume_name };
    let name = r.valid(at.field("volumeName"), name, validate::dns_label);
    let size_limit = limit(r, at.field("size"), size);
    let source = EmptyDirVolumeSource {
        medium: Some("Memory".to_owned()),
        size_limit,
        ..Default::default()
    };
    mount(
        r,
        at,
        "volumeName",
        "/dev/shm",
        Volume { name, empty_dir: Some(source), ..Default::default() },
    )
}

/// A limit that is null or unknown is left out, and the volume stays.
fn limit(r: &mut Resolver, at: At, size: &str) -> Option<Quantity> {
    r.whole(|r| r.valid(at, size, validate::size_limit)).and_then(unless_empty).map(Quantity)
}
