//! Gives volumes their names in the pod, and mounts them.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{PodSpec, Volume, VolumeMount};
use kfpod_types::FieldPath;

use super::volumes::Volumes;
use super::{Mount, Setting};
use crate::report::{At, Report, quote};
use crate::{Code, validate};

/// Maps the names that a config uses for its volumes to their names in the pod.
#[derive(Default)]
pub(super) struct VolumeNames {
    in_pod: BTreeMap<String, String>,
    pub(super) are_uncertain: bool,
}

impl VolumeNames {
    /// Where volumes share a name, the one that the config gave it to by `volumeName` has it, or
    /// else the first.
    pub(super) fn find(&self, name: &str, spec: &PodSpec) -> Option<String> {
        let own = || {
            spec.volumes.iter().flatten().any(|volume| volume.name == name).then(|| name.to_owned())
        };
        self.in_pod.get(name).cloned().or_else(own)
    }
}

pub(super) fn merge(
    volumes: Volumes,
    pod_name: Option<&str>,
    spec: &mut PodSpec,
    main: usize,
    report: &mut Report,
) -> VolumeNames {
    let mut names =
        VolumeNames { are_uncertain: volumes.names_are_uncertain, ..Default::default() };
    if volumes.mounts.is_empty() {
        return names;
    }
    let mut mounts = volumes.mounts;
    // An object's volume can take any name, so the names that the user chose are handed out first.
    mounts.sort_by_key(|mount| is_object(&mount.value.volume));
    check_chosen_names(&mounts, report);

    let pod_volumes = spec.volumes.get_or_insert_default();
    pod_volumes.reserve(mounts.len());
    let container = &mut spec.containers[main];
    let devices = container.volume_devices.as_deref().unwrap_or_default();
    let pod_mounts = container.volume_mounts.get_or_insert_default();
    let own = pod_mounts.len();
    pod_mounts.reserve(mounts.len());
    // Each folder that the config mounts: the first field to do so, and its mount's index.
    let mut mounted: BTreeMap<String, (FieldPath, usize)> = BTreeMap::new();
    for Setting { field, value: Mount { volume, name_field, mount_path, sub_path } } in mounts {
        let (wanted, chosen) = (volume.name.clone(), !is_object(&volume));
        if let Some(claim) = pod_name.and_then(|pod| contested_claim(pod, &volume, pod_volumes)) {
            let message = format!(
                "the claim {} is the one that an ephemeral volume of this pod creates; rename one",
                quote(&claim)
            );
            report.error(Code::NameConflict, At::Path(&name_field), message);
        }
        let name = add_volume(volume, pod_volumes);
        if name != wanted {
            let message = format!(
                "{} is taken or is no legal volume name, so the volume is {}",
                quote(&wanted),
                quote(&name)
            );
            (if chosen { Report::warn } else { Report::note })(
                report,
                Code::VolumeRenamed,
                At::Path(&name_field),
                message,
            );
        }
        if devices.iter().any(|device| device.name == name) {
            let message = format!(
                "{} is a block device of the container, and cannot be mounted",
                quote(&wanted)
            );
            report.error(Code::InvalidValue, At::Path(&name_field), message);
        }
        names.in_pod.entry(wanted).or_insert_with(|| name.clone());

        let mount = VolumeMount { name, mount_path, sub_path, ..Default::default() };
        let at = At::Path(&field);
        let at = at.field("mountPath");
        let folder = folder(&mount.mount_path);
        if devices.iter().any(|device| self::folder(&device.device_path) == folder) {
            let message = format!(
                "{} is the path of a block device of the container; choose another",
                quote(&mount.mount_path)
            );
            report.error(Code::DuplicateMount, at, message);
        }
        if let Some((first_field, first)) = mounted.get(&folder) {
            if !is_same_mount(&pod_mounts[*first], &mount) {
                let message = format!(
                    "{} is also mounted by {first_field}; give each mount its own path",
                    quote(&mount.mount_path)
                );
                report.error(Code::DuplicateMount, at, message);
            }
            continue;
        }
        let index = pod_mounts[..own]
            .iter()
            .position(|present| self::folder(&present.mount_path) == folder);
        let index = index.unwrap_or(pod_mounts.len());
        match pod_mounts.get_mut(index) {
            None => pod_mounts.push(mount),
            Some(present) if is_same_mount(present, &mount) => {}
            Some(present) => {
                let message = format!(
                    "replaces the pod's mount of {} at {}",
                    quote(&present.name),
                    quote(&present.mount_path)
                );
                report.warn(Code::Replaced, at, message);
                // The pod's spelling of the path stays: it is the key by which a patch finds the mount.
                *present =
                    VolumeMount { mount_path: std::mem::take(&mut present.mount_path), ..mount };
            }
        }
        mounted.insert(folder, (field, index));
    }
    names
}

impl Mount {
    /// Whether the mount hides or is hidden by one at `path`, however the two paths are spelt.
    pub fn is_at(&self, path: &str) -> bool {
        folder(&self.mount_path) == folder(path)
    }
}

/// One spelling for `/data`, `/data/` and `//data/.`.
pub(super) fn folder(path: &str) -> String {
    let mut folder = String::with_capacity(path.len());
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." => folder.truncate(folder.rfind('/').unwrap_or(0)),
            part => folder.extend(["/", part]),
        }
    }
    folder
}

fn is_same_mount(a: &VolumeMount, b: &VolumeMount) -> bool {
    a.name == b.name && a.sub_path == b.sub_path && a.sub_path_expr == b.sub_path_expr
}

/// Whether the source says which data it is. Two emptyDirs are alike, and yet two folders.
fn is_object(volume: &Volume) -> bool {
    volume.empty_dir.is_none() && volume.ephemeral.is_none()
}

fn check_chosen_names(mounts: &[Setting<Mount>], report: &mut Report) {
    let mut first_of = BTreeMap::new();
    for mount in mounts.iter().filter(|mount| !is_object(&mount.value.volume)) {
        let first: &Setting<Mount> = first_of.entry(&mount.value.volume.name).or_insert(mount);
        if first.value.volume != mount.value.volume {
            let name = quote(&first.value.volume.name);
            let message = format!(
                "{name} is also the name of a different volume, {}; rename one",
                first.field
            );
            report.error(Code::NameConflict, At::Path(&mount.value.name_field), message);
        }
    }
}

/// An ephemeral volume's claim is named `POD-VOLUME`, and no other volume of the pod may refer to it.
fn contested_claim(pod: &str, added: &Volume, volumes: &[Volume]) -> Option<String> {
    let contested = |ephemeral: &Volume, other: &Volume| {
        ephemeral.ephemeral.as_ref()?;
        let claim = &other.persistent_volume_claim.as_ref()?.claim_name;
        (*claim == format!("{pod}-{}", ephemeral.name)).then(|| claim.clone())
    };
    volumes
        .iter()
        .find_map(|present| contested(present, added).or_else(|| contested(added, present)))
}

/// Adds the volume unless the pod has it, and returns its name there.
fn add_volume(mut volume: Box<Volume>, volumes: &mut Vec<Volume>) -> String {
    if is_object(&volume) {
        let equal = volumes.iter().filter(|present| has_same_source(present, &volume));
        if let Some(present) = equal.min_by_key(|present| present.name != volume.name) {
            return present.name.clone();
        }
    }
    let wanted = volume.name.clone();
    for name in candidate_names(&wanted) {
        match volumes.iter().find(|present| present.name == name) {
            Some(present) if has_same_source(present, &volume) => return name,
            Some(_) => {}
            None => {
                volume.name = name.clone();
                volumes.push(*volume);
                return name;
            }
        }
    }
    wanted
}

/// DNS labels to try for something called `name`: itself if it is one, then an endless row that
/// depends on nothing but `name`.
pub(super) fn candidate_names(name: &str) -> impl Iterator<Item = String> {
    const STEM: usize = 54;
    let derived = (0_u64..).map(move |attempt| {
        // FNV-1a. The standard library's hash may change, and these names must not.
        let bytes = name.bytes().chain(attempt.to_le_bytes());
        let hash = bytes
            .fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
        let stem: String = name
            .chars()
            .take(STEM)
            .map(|character| if character == '.' { '-' } else { character })
            .collect();
        format!("{}-{hash:08x}", stem.trim_end_matches('-'))
    });
    validate::dns_label(name).is_ok().then(|| name.to_owned()).into_iter().chain(derived)
}

/// Equality that looks past the name, and past the defaults which the API server fills in.
fn has_same_source(present: &Volume, wanted: &Volume) -> bool {
    const DEFAULT_MODE: i32 = 0o644;
    fn object(volume: &Volume) -> [Option<&String>; 3] {
        [
            volume.secret.as_ref().and_then(|secret| secret.secret_name.as_ref()),
            volume.config_map.as_ref().map(|config_map| &config_map.name),
            volume.persistent_volume_claim.as_ref().map(|claim| &claim.claim_name),
        ]
    }
    if is_object(present) != is_object(wanted) || object(present) != object(wanted) {
        return false;
    }
    let mut plain = Volume { name: wanted.name.clone(), ..present.clone() };
    if let Some(secret) = &mut plain.secret {
        secret.optional.take_if(|optional| !*optional);
        secret.default_mode.take_if(|mode| *mode == DEFAULT_MODE);
    }
    if let Some(config_map) = &mut plain.config_map {
        config_map.optional.take_if(|optional| !*optional);
        config_map.default_mode.take_if(|mode| *mode == DEFAULT_MODE);
    }
    if let Some(claim) = &mut plain.persistent_volume_claim {
        claim.read_only.take_if(|read_only| !*read_only);
    }
    if let Some(template) =
        plain.ephemeral.as_mut().and_then(|source| source.volume_claim_template.as_mut())
    {
        template.spec.volume_mode.take_if(|mode| mode == "Filesystem");
        template.metadata.take_if(|metadata| *metadata == Default::default());
    }
    // The API server also respells quantities: 1024Mi comes back as 1Gi.
    if let (Some(size), Some(wanted)) = (size_mut(&mut plain), size_mut(&mut wanted.clone()))
        && size.parse::<validate::Quantity>().is_ok_and(|size| Ok(size) == wanted.parse())
    {
        size.clone_from(wanted);
    }
    plain == *wanted
}

fn size_mut(volume: &mut Volume) -> Option<&mut String> {
    let size = match (&mut volume.empty_dir, &mut volume.ephemeral) {
        (Some(folder), _) => folder.size_limit.as_mut(),
        (_, claim) => claim
            .as_mut()?
            .volume_claim_template
            .as_mut()?
            .spec
            .resources
            .as_mut()?
            .requests
            .as_mut()?
            .get_mut("storage"),
    };
    size.map(|size| &mut size.0)
}
