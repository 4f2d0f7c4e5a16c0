//! Tells the parts that KFP and Argo put into a task's pod from those of its author.
//!
//! An author can use any of these names, so a name alone never decides.

use k8s_openapi::api::core::v1::{Container, EnvFromSource, PodTemplateSpec, Volume, VolumeMount};

use kfpod_driver::MAIN;
use kfpod_k8s::image::Reference;

use crate::pod::{
    ARGO_INIT, ARGO_WAIT, LAUNCHER, METADATA_CONFIG_MAP, ROLE_ANNOTATION, SERVICE_ACCOUNT,
    WORKSPACE_VOLUME,
};

/// Where KFP and its distributions publish the launcher. No author can push there.
const PUBLISHERS: [&str; 7] = [
    "ghcr.io/kubeflow/",
    "gcr.io/ml-pipeline/",
    "quay.io/opendatahub/",
    "registry.redhat.io/",
    "docker.io/charmedkubeflow/",
    "ghcr.io/deploykf/",
    "docker.io/library/",
];
/// Registries in which anybody can have an account, by the end of their host.
const OPEN_REGISTRIES: [&str; 7] =
    ["docker.io", "quay.io", "ghcr.io", "gcr.io", "pkg.dev", "public.ecr.aws", "gitlab.com"];

/// Whether it is Argo's executor or KFP's launcher. `is_sites_launcher` tests an image.
///
/// From 2.18 an author's init container with the name of one overwrites its image, its command and
/// its variables, and so Argo's copy of the template too. What no author can change is the container
/// `wait`, and what an image of KFP's does with KFP's command.
pub fn is_container(
    container: &Container,
    pod: &PodTemplateSpec,
    is_sites_launcher: &dyn Fn(&str) -> bool,
) -> bool {
    let executor = executor_image(pod);
    let image = container.image.as_deref().unwrap_or_default();
    match container.name.as_str() {
        ARGO_WAIT => executor == Some(image),
        ARGO_INIT => executor == Some(image) && runs(container, "argoexec", ARGO_INIT),
        LAUNCHER if !allows_init_containers(pod) => true,
        LAUNCHER => {
            (is_published_launcher(image) || is_sites_launcher(image))
                && container.command.iter().chain(&container.args).flatten().next().is_some()
                && runs(container, "launcher", "--copy")
        }
        _ => false,
    }
}

fn executor_image(pod: &PodTemplateSpec) -> Option<&str> {
    let mut containers = pod.spec.iter().flat_map(|spec| &spec.containers);
    containers.find(|container| container.name == ARGO_WAIT)?.image.as_deref()
}

/// Whether the pod may be of a release that gives an author init containers. Older ones lack this annotation.
pub fn allows_init_containers(pod: &PodTemplateSpec) -> bool {
    let annotations = pod.metadata.as_ref().and_then(|metadata| metadata.annotations.as_ref());
    annotations.is_some_and(|all| all.contains_key(ROLE_ANNOTATION))
}

/// Whether KFP could have made this container of the pod. No config adds a container beside `main`,
/// or gives an init container a port, a probe, a hook or a capability.
pub fn could_be_made(
    container: &Container,
    pod: &PodTemplateSpec,
    allows_init_containers: bool,
) -> bool {
    let mut init = pod.spec.iter().flat_map(|spec| spec.init_containers.iter().flatten());
    let capabilities =
        container.security_context.as_ref().and_then(|own| own.capabilities.as_ref());
    let is_beyond_config = container.ports.iter().any(|ports| !ports.is_empty())
        || [&container.startup_probe, &container.readiness_probe, &container.liveness_probe]
            .iter()
            .any(|probe| probe.is_some())
        || container.lifecycle.is_some()
        || capabilities.iter().flat_map(|own| &own.add).any(|added| !added.is_empty());
    [MAIN, LAUNCHER, ARGO_INIT, ARGO_WAIT].contains(&container.name.as_str())
        || (allows_init_containers
            && !is_beyond_config
            && init.any(|own| own.name == container.name))
}

/// Whether it is a launcher that KFP or a distribution publishes.
pub fn is_published_launcher(image: &str) -> bool {
    let repository = Reference::of(image).repository();
    PUBLISHERS.iter().any(|start| repository.starts_with(start)) && has_launchers_name(image)
}

/// Whether the repository ends in a name that a publisher gives the launcher. A registry without
/// folders puts the publisher before it, as in `kubeflow-kfp-launcher`.
fn has_launchers_name(image: &str) -> bool {
    let path = Reference::of(image).path;
    let on_rhel = path.rsplit_once("-rhel").filter(|(_, version)| version.parse::<u8>().is_ok());
    let path = on_rhel.map_or(path, |(name, _)| name);
    ["kfp-launcher", "kfp-launcher-v2", "pipelines-launcher"]
        .iter()
        .any(|name| path.ends_with(name))
}

/// Whether the container starts this program with this word, or keeps its image's entrypoint.
fn runs(container: &Container, program: &str, word: &str) -> bool {
    let mut words = container.command.iter().chain(&container.args).flatten();
    words.next().is_none_or(|first| {
        first.rsplit('/').next().is_some_and(|name| name.starts_with(program))
            && words.any(|own| own == word)
    })
}

/// Whether the image has the launcher's name, and is in the private registry of the pod's executor, or
/// in its account of an open one.
pub fn is_beside_executor(launcher: &str, pod: &PodTemplateSpec) -> bool {
    let Some(executor) = executor_image(pod) else { return false };
    // KFP's own build calls it `launcher`, which is too common a name to trust in another folder.
    let (folder, name) =
        Reference::of(launcher).path.rsplit_once('/').unwrap_or(("", Reference::of(launcher).path));
    let executors_folder = Reference::of(executor).path.rsplit_once('/').unwrap_or_default().0;
    let is_named = has_launchers_name(launcher)
        || (["launcher", "launcher-v2"].contains(&name) && folder == executors_folder);
    let [launcher, executor] = [launcher, executor].map(|image| Vec::from_iter(image.split('/')));
    let host = executor[0];
    let is_private =
        host.contains(['.', ':']) && !OPEN_REGISTRIES.iter().any(|open| host.ends_with(open));
    let shared = if is_private || !host.contains(['.', ':']) { 1 } else { 2 };
    launcher.len().min(executor.len()) > shared
        && launcher[..shared] == executor[..shared]
        && is_named
}

/// Whether it is the run's workspace, the operator's CA bundle, or the config map into which Argo
/// moves large arguments. An author's volume has its object's name, and shows all of its keys.
pub fn is_mount(mount: &VolumeMount, volume: &Volume) -> bool {
    if let Some(claim) = &volume.persistent_volume_claim {
        let suffix = claim.claim_name.strip_suffix(WORKSPACE_VOLUME);
        return volume.name == WORKSPACE_VOLUME && suffix.is_some_and(|start| start.ends_with('-'));
    }
    let secret = volume.secret.iter().map(|secret| (secret.secret_name.as_ref(), &secret.items));
    let config_map = volume.config_map.iter().map(|map| (Some(&map.name), &map.items));
    ["custom-ca", "ca-bundle", "argo-env-config"].contains(&volume.name.as_str())
        && secret.chain(config_map).any(|(object, items)| {
            object != Some(&volume.name) || items.is_some() || mount.sub_path.is_some()
        })
}

/// Whether it is the config map with the address of KFP's metadata store.
pub fn is_env_source(source: &EnvFromSource) -> bool {
    let config_map = source.config_map_ref.as_ref();
    config_map.is_some_and(|map| map.name == METADATA_CONFIG_MAP && map.optional == Some(true))
}

/// Whether a run gets this account when nobody chooses one: in a single-user install, in a
/// multi-user one, or from Kubernetes.
pub fn is_service_account(name: &str) -> bool {
    [SERVICE_ACCOUNT, "default-editor", "default"].contains(&name)
}
