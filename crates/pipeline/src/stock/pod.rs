//! Argo merges the driver's patch into the backend's pod, and the API server admits the result.
//!
//! In a strategic merge, entries of one name become one entry with the fields of both.

use foldhash::HashMap;
use kfpod_driver::k8s_openapi::DeepMerge;
use kfpod_driver::k8s_openapi::api::core::v1::{
    Container, EnvVar, PodSpec, PodTemplateSpec, Volume, VolumeMount,
};
use kfpod_driver::{Applied, Code, Diagnostic, MAIN, Options};
use kfpod_k8s::{is_same_folder, validate};
use kfpod_stock::{Feature, pod};
use kfpod_types::{FieldPath, KubernetesExecutorConfig, Segment};

use super::Workflow;
use super::driver::{config, models};
use crate::compose::container::ContainerLayer;
use crate::compose::passthrough::Receiver;
use crate::compose::{Composer, Origin, layers};
use crate::violation::Backing;
use crate::walk::{Task, claim_suffix};
use crate::{Problem, Stage, Violation, When};

/// An entry of one of the patch's lists.
struct Entry<T> {
    value: T,
    origin: Origin,
    /// The field that holds its name or its mount path, and where that value is written.
    key: (FieldPath, Option<FieldPath>),
}

impl<T> Entry<T> {
    fn problem(&self, stage: Option<Stage>, violation: Violation) -> Problem {
        let (path, origin) = self.key.clone();
        Problem::at(stage, violation, path).with_origin(origin)
    }
}

pub(crate) fn merge(
    c: &mut Composer,
    workflow: &Workflow,
    layer: ContainerLayer,
    config: KubernetesExecutorConfig,
    receiver: Receiver,
    defaults: &Options,
) -> PodTemplateSpec {
    let task = c.task;
    let PodTemplateSpec { metadata: own_metadata, spec } = match receiver {
        Receiver::Pod => pod::task_pod(workflow.release, &workflow.name, task.call.has_retries),
        Receiver::TaskConfig => PodTemplateSpec::default(),
    };
    let mut spec = spec.unwrap_or_else(|| PodSpec {
        containers: vec![Container { name: MAIN.to_owned(), ..Default::default() }],
        ..Default::default()
    });
    let images: Vec<_> =
        config.init_containers.iter().map(|own| (own.name.clone(), own.image.clone())).collect();
    let mut settings = config::resolve(c, workflow, config);
    let resolved = settings.diagnostics().to_vec();

    let ContainerLayer { main: patch, origins, variables, workspace } = layer;
    let locate = |path: &FieldPath| task.locate_setting(path, &FieldPath::default());
    let of_container = variables.into_iter().map(|(value, origin)| Entry {
        key: (origin.path.clone().field("name"), None),
        value,
        origin,
    });
    let of_config = settings.take_variables().into_iter().map(|variable| Entry {
        origin: c.config_origin(&variable.field.path(), &resolved),
        key: locate(&variable.name_path()),
        value: variable.value,
    });
    let variables: Vec<_> = of_container.chain(of_config).collect();
    let (mut volumes, mut mounts, mut created_claims) = (Vec::new(), Vec::new(), Vec::new());
    for setting in settings.take_mounts() {
        let (field, name_field) = (setting.field.path(), setting.name_path());
        let (origin, (volume, mount)) =
            (c.config_origin(&field, &resolved), setting.value.into_parts());
        if volume.persistent_volume_claim.is_some() && c.run.claim_names.contains(&volume.name) {
            created_claims.push(name_field.clone());
        }
        volumes.push(Entry { value: volume, origin: origin.clone(), key: locate(&name_field) });
        mounts.push(Entry { value: mount, origin, key: locate(&field.field("mountPath")) });
    }

    let index = spec.containers.len() - 1;
    let (of_spec, of_main) = (
        FieldPath::default().field("spec"),
        FieldPath::default().field("spec").field("containers").index(index),
    );
    c.origins
        .extend(origins.into_iter().map(|(field, origin)| (of_main.clone().join(&field), origin)));
    let main = &mut spec.containers[index];
    if let Some((volume, mount)) = workspace {
        spec.volumes.get_or_insert_default().insert(0, volume);
        main.volume_mounts.get_or_insert_default().insert(0, mount);
    }
    main.command.get_or_insert_default().extend(patch.command.into_iter().flatten());
    (main.image, main.args, main.resources) = (patch.image, patch.args, patch.resources);
    volumes.iter().filter_map(check_volume_name).for_each(|problem| c.report(problem));
    let is_offload_volume = |entry: &&Entry<Volume>| {
        entry.value.name == pod::ARGO_OFFLOAD_VOLUME
            && receiver == Receiver::Pod
            && workflow.release.has(Feature::ArgoOffloadVolume)
    };
    if let Some(entry) = volumes.iter().find(is_offload_volume) {
        let problem =
            entry.problem(Some(Stage::Pod), Violation::AddedByArgo(entry.value.name.clone()));
        c.report(problem.only_when(When::TemplateIsLarge));
    }
    check_hidden_mounts(c, &mounts, main.volume_mounts.as_deref().unwrap_or_default());
    merge_list(
        c,
        &mut main.env,
        variables,
        of_main.clone().field("env"),
        |variable| &variable.name,
        same_variable,
    );
    merge_list(
        c,
        &mut main.volume_mounts,
        mounts,
        of_main.field("volumeMounts"),
        |mount| &mount.mount_path,
        |_, _, _| None,
    );
    merge_list(
        c,
        &mut spec.volumes,
        volumes,
        of_spec.field("volumes"),
        |volume| &volume.name,
        same_volume,
    );

    if receiver == Receiver::Pod {
        models::add_containers(task, workflow.release, &mut spec, index);
        // Argo gives each pod the time that the run has left, which is at most this.
        spec.active_deadline_seconds = workflow.deadline();
    }

    // A task's labels and annotations overwrite the Workflow's.
    let mut pod = PodTemplateSpec { spec: Some(spec), metadata: None };
    let mut applied = settings.apply_with_origins(&mut pod, defaults);
    overwrite_images(&mut pod, &images, &mut applied);
    if let Some(mut metadata) = own_metadata {
        metadata.merge_from(pod.metadata.take().unwrap_or_default());
        pod.metadata = Some(metadata);
    }
    layers::trace(c, applied.origins, &resolved);
    // All that matters of the name of a claim that the pipeline makes is known.
    applied.diagnostics.retain(|diagnostic| {
        diagnostic.code != Code::Unresolved || !created_claims.contains(&diagnostic.path)
    });
    config::report(c, workflow, &resolved, &applied.diagnostics);
    pod
}

/// An author's init container with the name of one of the backend's gives that one its image.
fn overwrite_images(pod: &mut PodTemplateSpec, images: &[(String, String)], applied: &mut Applied) {
    let containers = pod.spec.iter_mut().flat_map(|spec| spec.init_containers.iter_mut().flatten());
    for (position, container) in containers.enumerate() {
        let Some(index) = images.iter().position(|(name, _)| *name == container.name) else {
            continue;
        };
        let field = FieldPath::default().field("initContainers").index(index);
        if applied.origins.iter().all(|(_, setting)| *setting != field) {
            container.image = Some(images[index].1.clone());
            let image = FieldPath::default()
                .field("spec")
                .field("initContainers")
                .index(position)
                .field("image");
            applied.origins.push((image, field.field("image")));
        }
    }
}

/// Puts the patch's entries before the pod's own. `compare` gets an entry that is there, a later one
/// of the same key, and whether the first is the backend's.
fn merge_list<T: DeepMerge + PartialEq>(
    c: &mut Composer,
    list: &mut Option<Vec<T>>,
    patch: Vec<Entry<T>>,
    field: FieldPath,
    key: fn(&T) -> &String,
    compare: fn(&T, &Entry<T>, bool) -> Option<Problem>,
) {
    if patch.is_empty() {
        return;
    }
    let mut own = list.take().unwrap_or_default();
    let merged = list.insert(Vec::with_capacity(patch.len() + own.len()));
    let mut positions: HashMap<String, usize> = HashMap::default();
    for entry in patch {
        let position = *positions.entry(key(&entry.value).clone()).or_insert(merged.len());
        let of_backend = own.iter().position(|own| key(own) == key(&entry.value));
        merged.extend(of_backend.map(|index| own.remove(index)));
        match merged.get_mut(position) {
            None => merged.push(entry.value),
            Some(present) => {
                if of_backend.is_some() || *present != entry.value {
                    compare(present, &entry, of_backend.is_some())
                        .into_iter()
                        .for_each(|problem| c.report(problem));
                }
                present.merge_from(entry.value);
            }
        }
        c.origins.push((field.clone().index(position), entry.origin));
    }
    merged.append(&mut own);
}

fn volume_kind(volume: &Volume) -> Backing {
    match volume {
        Volume { secret: Some(_), .. } => Backing::Secret,
        Volume { config_map: Some(_), .. } => Backing::ConfigMap,
        Volume { persistent_volume_claim: Some(_), .. } => Backing::Claim,
        Volume { ephemeral: Some(_), .. } => Backing::Ephemeral,
        _ => Backing::EmptyDir,
    }
}

fn check_volume_name(entry: &Entry<Volume>) -> Option<Problem> {
    let (kind, name) = (volume_kind(&entry.value), &entry.value.name);
    validate::dns_label(name).err()?;
    let suffix = claim_suffix(name).filter(|_| entry.origin.has_stand_in).map(str::to_owned);
    Some(
        entry.problem(Some(Stage::Pod), Violation::VolumeName { kind, name: name.clone(), suffix }),
    )
}

fn same_volume(present: &Volume, entry: &Entry<Volume>, is_backends: bool) -> Option<Problem> {
    let keys = present.secret.iter().flat_map(|secret| secret.items.iter().flatten());
    let keys: Vec<String> = keys.map(|item| item.key.clone()).collect();
    // Only the secret with which Argo archives logs has keys.
    let (kind, is_for_logs) = (volume_kind(present), !keys.is_empty());
    let stage = (kind != volume_kind(&entry.value)).then_some(Stage::Pod);
    let violation = Violation::SameVolume { name: present.name.clone(), kind, is_backends, keys };
    let problem = entry.problem(stage, violation);
    Some(if is_for_logs { problem.only_when(When::LogsAreArchived) } else { problem })
}

fn check_hidden_mounts(
    c: &mut Composer,
    mounts: &[Entry<VolumeMount>],
    of_backend: &[VolumeMount],
) {
    for (index, entry @ Entry { value: mount, .. }) in mounts.iter().enumerate() {
        let is_there = |other: &VolumeMount| is_same_folder(&other.mount_path, &mount.mount_path);
        let is_hidden = |other: &&Entry<VolumeMount>| {
            is_there(&other.value)
                && (&other.value.name, &other.value.sub_path) != (&mount.name, &mount.sub_path)
        };
        let own = of_backend.iter().find(|own| is_there(own));
        if own.is_some() && mount.mount_path == pod::ARGO_MOUNT.1 {
            c.report(
                entry.problem(Some(Stage::Pod), Violation::AddedByArgo(mount.mount_path.clone())),
            );
        } else if let Some(hidden) =
            own.or_else(|| Some(&mounts[..index].iter().find(is_hidden)?.value))
        {
            let (path, volume) = (mount.mount_path.clone(), hidden.name.clone());
            c.report(entry.problem(
                None,
                Violation::SameMountPath { path, volume, is_backends: own.is_some() },
            ));
        }
    }
}

/// `None` for an empty value, which merges with anything.
fn variable_kind(variable: &EnvVar) -> Option<Backing> {
    match &variable.value_from {
        Some(source) if source.secret_key_ref.is_some() => Some(Backing::Secret),
        Some(source) if source.config_map_key_ref.is_some() => Some(Backing::ConfigMap),
        Some(_) => Some(Backing::PodField),
        None => variable.value.as_ref().filter(|value| !value.is_empty()).map(|_| Backing::Literal),
    }
}

fn same_variable(present: &EnvVar, entry: &Entry<EnvVar>, is_backends: bool) -> Option<Problem> {
    let kinds = variable_kind(present).zip(variable_kind(&entry.value));
    let kinds = kinds.filter(|(first, second)| first != second);
    let violation = Violation::SameVariable { name: present.name.clone(), is_backends, kinds };
    (*present != entry.value).then(|| entry.problem(kinds.map(|_| Stage::Pod), violation))
}

impl Task<'_> {
    /// Whether the diagnostic is about an init container that has the name of one of the backend's.
    pub(super) fn overwrites_backend_container(
        &self,
        workflow: &Workflow,
        diagnostic: &Diagnostic,
    ) -> bool {
        let [_, Segment::Index(index), ..] = diagnostic.path.segments() else { return false };
        let own = self.config().and_then(|config| config.init_containers.get(*index));
        let backend =
            pod::task_pod(workflow.release, "", false).spec.and_then(|spec| spec.init_containers);
        own.is_some_and(|own| backend.iter().flatten().any(|init| init.name == own.name))
    }
}
