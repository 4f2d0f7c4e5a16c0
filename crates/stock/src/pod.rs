//! The pods that KFP and Argo make, before anything of a task is merged in.
//!
//! Their images have a name and a tag but no registry, since each site has its own.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{
    ConfigMapEnvSource, Container, EnvFromSource, EnvVar, EnvVarSource, KeyToPath,
    ObjectFieldSelector, PodSecurityContext, PodSpec, PodTemplateSpec, ResourceRequirements,
    SecretVolumeSource, SecurityContext, Volume, VolumeMount,
};
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use kfpod_driver::MAIN;
use kfpod_k8s::hardened_context;

use crate::{Feature, Release};

/// The init container that only a task's pod has. Driver and importer pods have the same labels.
pub const LAUNCHER: &str = "kfp-launcher";
/// The label that holds the run's id, which KFP writes in the place of `{{workflow.uid}}`.
pub const RUN_ID_LABEL: &str = "pipeline/runid";
/// The label, and the annotation, of every pod of a KFP 2 run.
pub const V2_LABEL: &str = "pipelines.kubeflow.org/v2_component";
/// Stands in for the id of a run or a task.
pub const ID_STAND_IN: &str = "00000000-0000-0000-0000-000000000000";
/// The namespace of a run in a single-user install.
pub const NAMESPACE: &str = "kubeflow";
/// The account of a run in a single-user install.
pub const SERVICE_ACCOUNT: &str = "pipeline-runner";
/// The volume of the run's workspace, and the end of its claim's name.
pub const WORKSPACE_VOLUME: &str = "kfp-workspace";
/// Where a task sees the workspace.
pub const WORKSPACE_PATH: &str = "/kfp-workspace";
/// The image of a `CreatePVC` task, which runs no pod of its own.
pub const CREATE_CLAIM_IMAGE: &str = "argostub/createpvc";
/// The image of a `DeletePVC` task.
pub const DELETE_CLAIM_IMAGE: &str = "argostub/deletepvc";

pub(crate) const ROLE_ANNOTATION: &str = "pipelines.kubeflow.org/runtime-role";
/// The init container of Argo's executor.
pub const ARGO_INIT: &str = "init";
/// The container of Argo's executor that runs beside `main`.
pub const ARGO_WAIT: &str = "wait";
pub(crate) const METADATA_CONFIG_MAP: &str = "metadata-grpc-configmap";
/// The volume that Argo adds to a pod whose template is too large for a variable.
pub const ARGO_OFFLOAD_VOLUME: &str = "argo-env-config";
/// Argo's volume and its path in each container. Argo adds the mount after it has merged the driver's patch.
pub const ARGO_MOUNT: (&str, &str) = ("var-run-argo", "/var/run/argo");
const LAUNCHER_MOUNT: (&str, &str) = (LAUNCHER, "/kfp-launcher");
const SCRATCH_MOUNTS: [(&str, &str); 6] = [
    ("gcs-scratch", "/gcs"),
    ("s3-scratch", "/s3"),
    ("minio-scratch", "/minio"),
    ("dot-local-scratch", "/.local"),
    ("dot-cache-scratch", "/.cache"),
    ("dot-config-scratch", "/.config"),
];
/// The secret of the object store that KFP installs. Argo archives logs with it too.
pub const STORE_SECRET: &str = "mlpipeline-minio-artifact";

/// A task's pod in the Workflow of this name. Its `main` has no image, and its command lacks the
/// launcher's arguments.
pub fn task_pod(release: Release, workflow: &str, has_retries: bool) -> PodTemplateSpec {
    let scratch = SCRATCH_MOUNTS.into_iter().filter(|_| release.has(Feature::ScratchVolumes));
    let folders = || [LAUNCHER_MOUNT].into_iter().chain(scratch.clone());

    let mut main = container(release, MAIN, folders());
    main.command = words(&["/var/run/argo/argoexec", "emissary", "--", "/kfp-launcher/launch"]);
    main.security_context = release.has(Feature::HardenedPods).then(hardened_context);
    main.env_from = Some(vec![metadata_source()]);
    let of_kfp =
        [from_field("KFP_POD_NAME", "metadata.name"), from_field("KFP_POD_UID", "metadata.uid")];
    let retry_index = has_retries && release.has(Feature::RetryIndexVariable);
    let of_argo = [
        Some(("ARGO_CONTAINER_NAME", MAIN)),
        release.has(Feature::TemplateVariable).then_some(("ARGO_TEMPLATE", "{}")),
        Some(("ARGO_NODE_ID", workflow)),
        Some(("ARGO_INCLUDE_SCRIPT_OUTPUT", "false")),
        Some(("ARGO_DEADLINE", "0001-01-01T00:00:00Z")),
        Some(("ARGO_PROGRESS_FILE", "/var/run/argo/progress")),
        Some(("ARGO_PROGRESS_PATCH_TICK_DURATION", "1m0s")),
        Some(("ARGO_PROGRESS_FILE_TICK_DURATION", "3s")),
    ];
    let literals = retry_index
        .then_some(("KFP_RETRY_INDEX", "0"))
        .into_iter()
        .chain(of_argo.into_iter().flatten());
    let literals = literals.map(|(name, value)| EnvVar {
        name: name.to_owned(),
        value: Some(value.to_owned()),
        ..Default::default()
    });
    main.env = Some(of_kfp.into_iter().chain(literals).collect());

    let mut launcher = container(release, LAUNCHER, [LAUNCHER_MOUNT]);
    launcher.image = Some(format!("kfp-launcher:{release}"));
    launcher.command = words(&["launcher-v2", "--copy", "/kfp-launcher/launch"]);
    let memory = if release.has(Feature::LargerLauncher) { "256Mi" } else { "128Mi" };
    launcher.resources = Some(resources(["100m", memory], ["500m", memory]));

    let mut pod = argo_pod(release, workflow, "launcher", main, folders().map(|(name, _)| name));
    pod.spec
        .iter_mut()
        .flat_map(|spec| &mut spec.init_containers)
        .for_each(|list| list.push(std::mem::take(&mut launcher)));
    pod
}

/// The pod of KFP's driver, which runs before each task and gets none of the task's settings.
pub fn driver_pod(release: Release, workflow: &str) -> PodTemplateSpec {
    let main = system_container(release, format!("kfp-driver:{release}"));
    argo_pod(release, workflow, "driver", main, [])
}

/// The pod of a `dsl.importer`, which gets no settings either.
pub fn importer_pod(release: Release, workflow: &str) -> PodTemplateSpec {
    let mut main = system_container(release, format!("kfp-launcher:{release}"));
    main.env_from = Some(vec![metadata_source()]);
    argo_pod(release, workflow, "launcher", main, [])
}

fn system_container(release: Release, image: String) -> Container {
    let resources = Some(resources(["100m", "64Mi"], ["500m", "512Mi"]));
    Container { image: Some(image), resources, ..container(release, MAIN, []) }
}

fn metadata_source() -> EnvFromSource {
    let config_map =
        ConfigMapEnvSource { name: METADATA_CONFIG_MAP.to_owned(), optional: Some(true) };
    EnvFromSource { config_map_ref: Some(config_map), ..Default::default() }
}

/// What Argo puts around `main`. `folders` are the emptyDirs that KFP adds.
fn argo_pod<'a>(
    release: Release,
    workflow: &str,
    role: &str,
    main: Container,
    folders: impl IntoIterator<Item = &'a str>,
) -> PodTemplateSpec {
    let [init, wait] = [ARGO_INIT, ARGO_WAIT].map(|name| {
        let mut executor =
            container(release, name, [(STORE_SECRET, "/argo/secret/mlpipeline-minio-artifact")]);
        executor.image = Some(format!("argoexec:v{}", release.argo_version()));
        executor.command = words(&["argoexec", name]);
        executor.security_context.iter_mut().for_each(|context| context.run_as_user = Some(65532));
        executor
    });

    let tmp = release.has(Feature::ArgoTmpVolume).then_some("tmp-dir-argo");
    let mut volumes = Vec::with_capacity(SCRATCH_MOUNTS.len() + 4);
    volumes.extend([ARGO_MOUNT.0].into_iter().chain(tmp).chain(folders).map(|name| Volume {
        name: name.to_owned(),
        empty_dir: Some(Default::default()),
        ..Default::default()
    }));
    let item = |key: &str| KeyToPath { key: key.to_owned(), path: key.to_owned(), mode: None };
    let secret = SecretVolumeSource {
        secret_name: Some(STORE_SECRET.to_owned()),
        items: Some(vec![item("accesskey"), item("secretkey")]),
        ..Default::default()
    };
    volumes.push(Volume {
        name: STORE_SECRET.to_owned(),
        secret: Some(secret),
        ..Default::default()
    });

    let spec = PodSpec {
        containers: vec![wait, main],
        init_containers: Some(vec![init]),
        volumes: Some(volumes),
        restart_policy: Some("Never".to_owned()),
        service_account_name: Some(SERVICE_ACCOUNT.to_owned()),
        security_context: release.has(Feature::HardenedPods).then(|| PodSecurityContext {
            seccomp_profile: hardened_context().seccomp_profile,
            ..Default::default()
        }),
        ..Default::default()
    };
    PodTemplateSpec { metadata: Some(metadata(release, workflow, role)), spec: Some(spec) }
}

fn metadata(release: Release, workflow: &str, role: &str) -> ObjectMeta {
    const V2: (&str, &str) = (V2_LABEL, "true");
    let owned = |(key, value): (&str, &str)| (key.to_owned(), value.to_owned());
    let labels = [
        V2,
        (RUN_ID_LABEL, ID_STAND_IN),
        ("workflows.argoproj.io/completed", "false"),
        ("workflows.argoproj.io/workflow", workflow),
    ];
    let role = release.has(Feature::RuntimeRole).then_some((ROLE_ANNOTATION, role));
    let annotations = [V2, ("sidecar.istio.io/inject", "false")].into_iter().chain(role);
    ObjectMeta {
        labels: Some(labels.map(owned).into()),
        annotations: Some(annotations.map(owned).collect()),
        ..Default::default()
    }
}

/// A container of KFP or Argo, which must not run as root. `mounts` are pairs of a volume and a path.
fn container<'a>(
    release: Release,
    name: &str,
    mounts: impl IntoIterator<Item = (&'a str, &'a str)>,
) -> Container {
    let mount = |(name, path): (&str, &str)| VolumeMount {
        name: name.to_owned(),
        mount_path: path.to_owned(),
        ..Default::default()
    };
    let context = || SecurityContext { run_as_non_root: Some(true), ..hardened_context() };
    Container {
        name: name.to_owned(),
        volume_mounts: Some(mounts.into_iter().chain([ARGO_MOUNT]).map(mount).collect()),
        security_context: release.has(Feature::HardenedPods).then(context),
        ..Default::default()
    }
}

fn from_field(name: &str, field: &str) -> EnvVar {
    let field_ref =
        Some(ObjectFieldSelector { field_path: field.to_owned(), ..Default::default() });
    let value_from = Some(EnvVarSource { field_ref, ..Default::default() });
    EnvVar { name: name.to_owned(), value_from, ..Default::default() }
}

/// Each is CPU, then memory.
fn resources(requests: [&str; 2], limits: [&str; 2]) -> ResourceRequirements {
    let amounts = |amounts: [&str; 2]| {
        let pairs = ["cpu", "memory"].into_iter().zip(amounts);
        Some(BTreeMap::from_iter(
            pairs.map(|(name, amount)| (name.to_owned(), Quantity(amount.to_owned()))),
        ))
    };
    ResourceRequirements {
        requests: amounts(requests),
        limits: amounts(limits),
        ..Default::default()
    }
}

fn words(words: &[&str]) -> Option<Vec<String>> {
    Some(words.iter().map(|&word| word.to_owned()).collect())
}
