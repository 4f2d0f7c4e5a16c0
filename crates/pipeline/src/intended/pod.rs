//! The pod as its author meant it: a bare, hardened `main` with the task's settings.

use kfpod_driver::k8s_openapi::api::core::v1::{PodSpec, PodTemplateSpec};
use kfpod_driver::{Applied, Options, Settings};
use kfpod_spec::paths;
use kfpod_stock::{Release, pod};
use kfpod_types::KubernetesExecutorConfig;

use crate::Problem;
use crate::compose::container::ContainerLayer;
use crate::compose::layers::trace;
use crate::compose::passthrough::Receiver;
use crate::compose::{Composer, container_field};
use crate::violation::Ineffective;

pub(super) fn merge(
    c: &mut Composer,
    layer: ContainerLayer,
    config: KubernetesExecutorConfig,
    receiver: Receiver,
    defaults: &Options,
) -> PodTemplateSpec {
    let ContainerLayer { mut main, origins, variables, workspace } = layer;
    let mut spec = PodSpec::default();
    c.origins.extend(
        origins.into_iter().map(|(field, origin)| (container_field(0).join(&field), origin)),
    );
    for (index, (variable, origin)) in variables.into_iter().enumerate() {
        main.env.get_or_insert_default().push(variable);
        c.origins.push((container_field(0).field("env").index(index), origin));
    }
    if let Some((volume, mount)) = workspace {
        (spec.volumes, main.volume_mounts) = (Some(vec![volume]), Some(vec![mount]));
    }
    main.security_context = Some(kfpod_k8s::hardened_context());
    (spec.containers, spec.restart_policy) = (vec![main], Some("Never".to_owned()));
    if receiver == Receiver::Pod {
        add_backend_parts(&config, &mut spec);
    }

    let mut pod = PodTemplateSpec { spec: Some(spec), metadata: None };
    let Applied { diagnostics, origins, .. } =
        Settings::resolve(config, c).apply_with_origins(&mut pod, defaults);
    trace(c, origins, &diagnostics);
    let task = c.task;
    diagnostics.iter().for_each(|diagnostic| c.report(task.problem(diagnostic)));
    pod
}

/// The intended pod has only those parts of the backend's that a config can name: its containers, for
/// as long as the pod is being composed, and the emptyDirs that an init container mounts.
fn add_backend_parts(config: &KubernetesExecutorConfig, spec: &mut PodSpec) {
    if config.init_containers.is_empty() && config.pod_metadata.is_none() {
        return;
    }
    let backend = pod::task_pod(Release::default(), "", false).spec.unwrap_or_default();
    // Stock KFP merges a task's init container into its own of that name.
    let is_replaced = |name: &str| config.init_containers.iter().any(|own| own.name == name);
    let init =
        backend.init_containers.into_iter().flatten().filter(|init| !is_replaced(&init.name));
    spec.containers.extend(
        backend.containers.into_iter().filter(|other| other.name != kfpod_driver::MAIN).chain(init),
    );

    let mounts = || config.init_containers.iter().flat_map(|container| &container.volume_mounts);
    for volume in backend.volumes.into_iter().flatten() {
        if volume.empty_dir.is_some() && mounts().any(|mount| mount.volume_name == volume.name) {
            spec.volumes.get_or_insert_default().push(volume);
        }
    }
}

/// The API server refuses an AppArmor annotation for a container that the pod lacks, so those go too.
pub(super) fn remove_backend_containers(c: &mut Composer, pod: &mut PodTemplateSpec) {
    let annotations = pod.metadata.as_mut().and_then(|metadata| metadata.annotations.as_mut());
    let removed =
        pod.spec.iter_mut().flat_map(|spec| spec.containers.split_off(1)).collect::<Vec<_>>();
    let Some(annotations) = annotations else { return };
    for container in removed {
        let key = format!("{}{}", kfpod_k8s::validate::APPARMOR_PREFIX, container.name);
        if annotations.remove(&key).is_some() {
            let path =
                paths::config(c.task.label).field("podMetadata").field("annotations").key(key);
            c.report(Problem::loss(Ineffective::AppArmor(container.name), path));
        }
    }
}
