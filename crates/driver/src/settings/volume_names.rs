//! Gives a config's volumes their names in the pod.

use k8s_openapi::api::core::v1::{PodSpec, Volume};
use kfpod_k8s::validate::{self, quote};

use super::{Mount, Setting, VolumeKind, repeats};
use crate::Code;
use crate::field::At;
use crate::report::Report;

/// Maps the names that a config uses for its volumes to their names in the pod.
pub(super) struct VolumeNames {
    /// For each mount, its volume's index in the pod, and its name in the config if that differs.
    added: Vec<(usize, Option<String>)>,
    pub(super) are_uncertain: bool,
}

impl VolumeNames {
    pub(super) fn new(mounts: usize, are_uncertain: bool) -> Self {
        Self { added: Vec::with_capacity(mounts), are_uncertain }
    }

    /// Where volumes share a name, the one that the config gave it to by `volumeName` has it, or
    /// else the first.
    pub(super) fn find<'a>(&self, name: &str, spec: &'a PodSpec) -> Option<&'a str> {
        let volumes = spec.volumes.as_deref().unwrap_or_default();
        let of_config = self.added.iter().find_map(|(index, wanted)| {
            volumes.get(*index).filter(|volume| wanted.as_ref().unwrap_or(&volume.name) == name)
        });
        Some(&of_config.or_else(|| volumes.iter().find(|volume| volume.name == name))?.name)
    }

    /// Adds the volume unless the pod has it, and returns its name there. `at` holds `wanted`.
    pub(super) fn add(
        &mut self,
        (at, wanted): (At, String),
        source: VolumeKind,
        volumes: &mut Vec<Volume>,
        report: &mut Report,
    ) -> String {
        let add = if source.is_object() { Report::note } else { Report::warn };
        let index = add_volume(&wanted, source, volumes);
        let name = &volumes[index].name;
        if *name == wanted {
            self.added.push((index, None));
            return wanted;
        }
        let message = format!(
            "{} is taken or is no legal volume name, so the volume is {}",
            quote(&wanted),
            quote(name)
        );
        add(report, Code::VolumeRenamed, at, message);
        self.added.push((index, Some(wanted)));
        name.clone()
    }
}

/// `mounts` are those whose volume's name the user chose.
pub(super) fn check_chosen(mounts: &[Setting<Mount>], report: &mut Report) {
    for (index, first) in repeats(mounts.iter().map(|mount| &mount.value.name)) {
        let (Setting { field, value: mount }, first) = (&mounts[index], &mounts[first]);
        if mount.source != first.value.source {
            let message = format!(
                "{} is also the name of a different volume, {}; rename one",
                quote(&mount.name),
                first.field
            );
            report.error(Code::NameConflict, At::Setting(field).field(mount.name_field), message);
        }
    }
}

/// An ephemeral volume's claim is named `POD-VOLUME`, and no other volume of the pod may refer to it.
pub(super) fn contested_claim<'a>(
    pod: &str,
    added: &'a Mount,
    volumes: &'a [Volume],
) -> Option<&'a String> {
    volumes.iter().find_map(|present| {
        let (ephemeral, claim) = match (&added.source, &present.persistent_volume_claim) {
            (VolumeKind::Claim, _) if present.ephemeral.is_some() => (&present.name, &added.name),
            (VolumeKind::Ephemeral(_), Some(claim)) => (&added.name, &claim.claim_name),
            _ => return None,
        };
        (*claim == format!("{pod}-{ephemeral}")).then_some(claim)
    })
}

/// Returns the index of the volume, which is new unless the pod has it.
fn add_volume(wanted: &str, source: VolumeKind, volumes: &mut Vec<Volume>) -> usize {
    let is_equal = |index: &usize| has_source(&volumes[*index], wanted, &source);
    if source.is_object() {
        let equal = (0..volumes.len()).filter(is_equal);
        if let Some(index) = equal.min_by_key(|&index| volumes[index].name != wanted) {
            return index;
        }
    }
    let (name, present) = candidate_names(wanted)
        .map(|name| {
            let present = volumes.iter().position(|present| present.name == name);
            (name, present)
        })
        .find(|(_, present)| present.as_ref().is_none_or(is_equal))
        .unwrap_or_default();
    present.unwrap_or_else(|| {
        let volume = volumes.push_mut(Volume::default());
        volume.name = name;
        source.write(wanted, volume);
        volumes.len() - 1
    })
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

/// Equality that looks past the defaults which the API server fills in. `name` is the mount's.
fn has_source(present: &Volume, name: &str, source: &VolumeKind) -> bool {
    const DEFAULT_MODE: i32 = 0o644;
    let is_alike = match source {
        VolumeKind::Claim => {
            present.persistent_volume_claim.as_ref().is_some_and(|own| own.claim_name == name)
        }
        VolumeKind::Secret { .. } => {
            present.secret.as_ref().is_some_and(|own| own.secret_name.as_deref() == Some(name))
        }
        VolumeKind::ConfigMap { .. } => {
            present.config_map.as_ref().is_some_and(|own| own.name == name)
        }
        VolumeKind::Ephemeral(_) | VolumeKind::EmptyDir(_) => true,
    };
    if !is_alike {
        return false;
    }
    let mut wanted = Volume::default();
    source.clone().write(name, &mut wanted);
    let mut plain = Volume { name: String::new(), ..present.clone() };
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
    // The API server also rewrites quantities: 1024Mi comes back as 1Gi.
    if let (Some(size), Some(wanted)) = (size_mut(&mut plain), size_mut(&mut wanted))
        && size.parse::<validate::Quantity>().is_ok_and(|size| Ok(size) == wanted.parse())
    {
        size.clone_from(wanted);
    }
    plain == wanted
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
