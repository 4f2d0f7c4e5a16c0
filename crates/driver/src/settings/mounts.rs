//! Mounts a config's volumes in the main container.

use k8s_openapi::api::core::v1::{PodSpec, VolumeDevice, VolumeMount};
use kfpod_k8s::validate::quote;
use kfpod_k8s::{is_same_folder, normalized_folder};

use super::volume_names::{self, VolumeNames};
use super::volumes::Volumes;
use super::{CONTAINERS, Mount, SPEC, Setting, repeats};
use crate::Code;
use crate::field::{At, Field};
use crate::report::Report;

pub(super) fn merge(
    volumes: Volumes,
    pod_name: Option<&str>,
    spec: &mut PodSpec,
    main: usize,
    report: &mut Report,
) -> VolumeNames {
    let Volumes { mut mounts, names_are_uncertain } = volumes;
    let mut names = VolumeNames::new(mounts.len(), names_are_uncertain);
    if mounts.is_empty() {
        return names;
    }
    // An object's volume can take any name, so the names that the user chose are handed out first.
    let objects = mounts.partition_point(|mount| mount.value.source.is_object());
    volume_names::check_chosen(&mounts[objects..], report);
    mounts.rotate_left(objects);

    let pod_volumes = spec.volumes.get_or_insert_default();
    pod_volumes.reserve_exact(mounts.len());
    let container = &mut spec.containers[main];
    let devices = container.volume_devices.as_deref().unwrap_or_default();
    let pod_mounts = container.volume_mounts.get_or_insert_default();
    let own = pod_mounts.len();
    pod_mounts.reserve_exact(mounts.len());

    let repeats = repeats(mounts.iter().map(|mount| normalized_folder(&mount.value.mount_path)));
    let mut repeats = repeats.into_iter().peekable();
    // Each mount so far: its field, and the index of the pod's mount at its folder.
    let mut placed: Vec<(Field, usize)> = Vec::with_capacity(mounts.len());
    for Setting { field, value: mount } in mounts {
        let at = At::Setting(&field);
        let (name_at, path_at) = (at.field(mount.name_field), at.field("mountPath"));
        if let Some(claim) =
            pod_name.and_then(|pod| volume_names::contested_claim(pod, &mount, pod_volumes))
        {
            let message = format!(
                "the claim {} is the one that an ephemeral volume of this pod creates; rename one",
                quote(claim)
            );
            report.error(Code::NameConflict, name_at, message);
        }
        let Mount { name, name_field: _, source, mount_path, sub_path } = mount;
        let volume_count = pod_volumes.len();
        let name = names.add((name_at, name), source, pod_volumes, report);
        if pod_volumes.len() > volume_count {
            report.trace(SPEC.field("volumes").index(volume_count), at);
        }
        let mount = VolumeMount { name, mount_path, sub_path, ..Default::default() };
        check_devices(&mount, devices, name_at, path_at, report);

        let first = repeats.next_if(|(index, _)| *index == placed.len()).map(|(_, first)| first);
        let index = match first.and_then(|first| placed.get(first)) {
            None => {
                let index = add_mount(mount, pod_mounts, own, path_at, report);
                report.trace(CONTAINERS.index(main).field("volumeMounts").index(index), at);
                index
            }
            Some(&(_, index)) if is_same_mount(&pod_mounts[index], &mount) => index,
            Some(&(first_field, index)) => {
                let message = format!(
                    "{} is also mounted by {first_field}; give each mount its own path",
                    quote(&mount.mount_path)
                );
                report.error(Code::DuplicateMount, path_at, message);
                index
            }
        };
        placed.push((field, index));
    }
    names
}

/// Appends the mount, or puts it in the place of one of the first `own`. Returns its index.
fn add_mount(
    mount: VolumeMount,
    mounts: &mut Vec<VolumeMount>,
    own: usize,
    at: At,
    report: &mut Report,
) -> usize {
    let is_there = |present: &VolumeMount| is_same_folder(&present.mount_path, &mount.mount_path);
    let Some(index) = mounts[..own].iter().position(is_there) else {
        mounts.push(mount);
        return mounts.len() - 1;
    };
    let present = &mut mounts[index];
    if !is_same_mount(present, &mount) {
        let message = format!(
            "replaces the pod's mount of {} at {}",
            quote(&present.name),
            quote(&present.mount_path)
        );
        report.warn(Code::Replaced, at, message);
        // The pod's spelling of the path stays: it is the key by which a patch finds the mount.
        *present = VolumeMount { mount_path: std::mem::take(&mut present.mount_path), ..mount };
    }
    index
}

fn check_devices(
    mount: &VolumeMount,
    devices: &[VolumeDevice],
    name_at: At,
    path_at: At,
    report: &mut Report,
) {
    if devices.iter().any(|device| device.name == mount.name) {
        let message = format!(
            "{} is a block device of the container, and cannot be mounted",
            quote(&mount.name)
        );
        report.error(Code::InvalidValue, name_at, message);
    }
    if devices.iter().any(|device| is_same_folder(&device.device_path, &mount.mount_path)) {
        let message = format!(
            "{} is the path of a block device of the container; choose another",
            quote(&mount.mount_path)
        );
        report.error(Code::DuplicateMount, path_at, message);
    }
}

fn is_same_mount(a: &VolumeMount, b: &VolumeMount) -> bool {
    a.name == b.name && a.sub_path == b.sub_path && a.sub_path_expr == b.sub_path_expr
}
