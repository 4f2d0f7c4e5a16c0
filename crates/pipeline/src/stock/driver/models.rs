//! The containers that the driver adds for each model that comes from an OCI registry.

use kfpod_driver::k8s_openapi::api::core::v1::{Container, PodSpec, Volume, VolumeMount};
use kfpod_stock::{Feature, Release};

use crate::walk::Task;

/// One container pulls the image, and another keeps its files open to `main`, whose index this is.
pub(crate) fn add_containers(task: &Task, release: Release, spec: &mut PodSpec, main: usize) {
    let images = task.inputs.artifacts.values().filter_map(|artifact| artifact.image.as_deref());
    for (index, image) in images.enumerate() {
        let (name, folder) = (format!("oci-{index}"), image.replace('/', "_"));
        let mount = VolumeMount {
            name: name.clone(),
            mount_path: format!("/oci/{folder}"),
            sub_path: Some(folder),
            ..Default::default()
        };
        let security_context = release.has(Feature::HardenedPods).then(kfpod_k8s::hardened_context);
        let container = Container {
            name: name.clone(),
            image: Some(image.to_owned()),
            security_context,
            ..Default::default()
        };
        spec.init_containers
            .get_or_insert_default()
            .push(Container { name: format!("oci-prepull-{index}"), ..container.clone() });
        spec.containers[main].volume_mounts.get_or_insert_default().push(mount.clone());
        spec.containers.push(Container { volume_mounts: Some(vec![mount]), ..container });
        spec.volumes.get_or_insert_default().push(Volume {
            name,
            empty_dir: Some(Default::default()),
            ..Default::default()
        });
        spec.share_process_namespace = Some(true);
    }
}
