//! Adds one config to a task's own.

use std::collections::{BTreeMap, BTreeSet};

use kfpod_driver::Resolved;
use kfpod_k8s::normalized_folder;
use kfpod_types::kfp_kubernetes::pvc_mount::PvcReference;
use kfpod_types::kfp_kubernetes::{self as proto, NodeAffinityTerm, NodeSelector, Toleration};
use kfpod_types::ml_pipelines::pipeline_deployment_config::PipelineContainerSpec;
use kfpod_types::ml_pipelines::task_inputs_spec::input_parameter_spec::Kind;
use kfpod_types::{InputParameterSpec, KubernetesExecutorConfig as Config};

use super::{Change, OnConflict};

/// Adds `added` to a task's config. `handed` is the part of its settings that the webhook applies,
/// and `container` sets variables that no config can replace.
pub(super) fn merge(
    own: &mut Config,
    handed: &mut Config,
    container: &PipelineContainerSpec,
    mut added: Config,
    on_conflict: OnConflict,
) -> Change {
    let mut merger = Merger { on_conflict, kept: Vec::new() };
    let before = (own.clone(), handed.clone());
    let taken: BTreeMap<_, _> = slots(&before.0).into_iter().chain(slots(&before.1)).collect();
    for (slot, value) in slots(&added.clone()) {
        let is_containers = matches!(&slot, Slot::Variable(name) if container.env.iter().any(|own| own.name == *name));
        match taken.get(&slot) {
            None if !is_containers => {}
            Some(same) if *same == value => vacate(&mut added, &slot),
            _ if on_conflict == OnConflict::Override && !is_containers => {
                vacate(own, &slot);
                vacate(handed, &slot);
            }
            _ => {
                merger.kept.push(slot.to_string());
                vacate(&mut added, &slot);
            }
        }
    }
    added.pod_affinity.retain(|term| !handed.pod_affinity.contains(term));
    added.pod_resource_claims.retain(|claim| !handed.pod_resource_claims.contains(claim));

    // No `..`: a new field of the proto does not compile until it is handled.
    let Config {
        secret_as_volume,
        secret_as_env,
        pvc_mount,
        node_selector,
        pod_metadata,
        image_pull_secret,
        image_pull_policy,
        config_map_as_volume,
        config_map_as_env,
        active_deadline_seconds,
        field_path_as_env,
        tolerations,
        generic_ephemeral_volume,
        node_affinity,
        pod_affinity,
        enabled_shared_memory,
        empty_dir_mounts,
        security_context,
        init_containers,
        pod_resource_claims,
    } = added;
    own.secret_as_volume.extend(secret_as_volume);
    own.pvc_mount.extend(pvc_mount);
    own.config_map_as_volume.extend(config_map_as_volume);
    own.field_path_as_env.extend(field_path_as_env);
    own.generic_ephemeral_volume.extend(generic_ephemeral_volume);
    own.empty_dir_mounts.extend(empty_dir_mounts);
    own.init_containers.extend(init_containers);
    own.enabled_shared_memory = enabled_shared_memory.or(own.enabled_shared_memory.take());

    // One with no keys fills no slot.
    add_missing(&mut own.secret_as_env, secret_as_env, Clone::clone);
    add_missing(&mut own.config_map_as_env, config_map_as_env, Clone::clone);
    #[allow(deprecated)]
    add_missing(&mut own.image_pull_secret, image_pull_secret, |secret| {
        name(&secret.secret_name, &secret.secret_name_parameter)
    });
    add_missing(&mut own.tolerations, tolerations, |toleration| Toleration {
        operator: toleration.operator.replace("Equal", ""),
        ..toleration.clone()
    });
    add_missing(&mut own.node_affinity, node_affinity, Clone::clone);
    add_missing(&mut own.pod_affinity, pod_affinity, Clone::clone);
    add_missing(&mut own.pod_resource_claims, pod_resource_claims, Clone::clone);

    merger.single("imagePullPolicy", &mut own.image_pull_policy, image_pull_policy);
    merger.single(
        "activeDeadlineSeconds",
        &mut own.active_deadline_seconds,
        active_deadline_seconds,
    );
    if let Some(added) = node_selector {
        merger.selector(own.node_selector.get_or_insert_default(), added);
    }
    if let Some(added) = pod_metadata {
        let own = own.pod_metadata.get_or_insert_default();
        merger.map("label", &mut own.labels, added.labels);
        merger.map("annotation", &mut own.annotations, added.annotations);
    }
    if let Some(added) = security_context {
        let own = handed
            .security_context
            .as_mut()
            .unwrap_or_else(|| own.security_context.get_or_insert_default());
        merger.single("runAsUser", &mut own.run_as_user, added.run_as_user);
        merger.single("runAsGroup", &mut own.run_as_group, added.run_as_group);
        merger.single("runAsNonRoot", &mut own.run_as_non_root, added.run_as_non_root);
    }

    let required =
        |terms: &[NodeAffinityTerm]| terms.iter().filter(|term| term.weight.is_none()).count();
    let (had, had_secrets) =
        (required(&before.0.node_affinity), &secrets(&before.0) | &secrets(&before.1));
    Change {
        is_changed: (&*own, &*handed) != (&before.0, &before.1),
        new_secrets: secrets(own)
            .into_iter()
            .filter(|secret| !had_secrets.contains(secret))
            .collect(),
        kept: merger.kept,
        widens_affinity: had > 0 && required(&own.node_affinity) > had,
        ..Default::default()
    }
}

pub(super) struct Merger {
    pub(super) on_conflict: OnConflict,
    pub(super) kept: Vec<String>,
}

impl Merger {
    /// The default value means "not set".
    pub(super) fn single<T: Default + PartialEq>(&mut self, setting: &str, own: &mut T, added: T) {
        if added == T::default() || added == *own {
            return;
        }
        if *own == T::default() || self.on_conflict == OnConflict::Override {
            *own = added;
        } else {
            self.kept.push(setting.to_owned());
        }
    }

    pub(super) fn map(
        &mut self,
        kind: &str,
        own: &mut BTreeMap<String, String>,
        added: BTreeMap<String, String>,
    ) {
        for (key, value) in added {
            let mut entry = own.remove(&key);
            self.single(&format!("{kind} {key}"), &mut entry, Some(value));
            own.extend(entry.map(|value| (key, value)));
        }
    }

    /// A JSON selector replaces all labels, so beside one the selector is a single value.
    fn selector(&mut self, own: &mut NodeSelector, added: NodeSelector) {
        if own.node_selector_json.is_some() || added.node_selector_json.is_some() {
            return self.single("nodeSelector", own, added);
        }
        self.map("node selector", &mut own.labels, added.labels);
    }
}

pub(super) fn add_missing<T, K: PartialEq>(
    own: &mut Vec<T>,
    added: Vec<T>,
    meaning: impl Fn(&T) -> K,
) {
    for item in added {
        let wanted = meaning(&item);
        if !own.iter().any(|present| meaning(present) == wanted) {
            own.push(item);
        }
    }
}

/// A place in the pod that only one item of the config's lists can have.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Slot {
    Mount(String),
    Variable(String),
    InitContainer(String),
}

impl std::fmt::Display for Slot {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Mount(path) => write!(f, "mount at {path}"),
            Self::Variable(name) => write!(f, "variable {name}"),
            Self::InitContainer(name) => write!(f, "init container {name}"),
        }
    }
}

fn mount(path: &str) -> Slot {
    Slot::Mount(normalized_folder(path).into_owned())
}

/// What fills a slot, in a form that is the same for every spelling of it.
#[derive(PartialEq)]
enum Source<'a> {
    Secret { name: InputParameterSpec, key: Option<&'a str>, optional: bool },
    ConfigMap { name: InputParameterSpec, key: Option<&'a str>, optional: bool },
    Claim { name: Option<InputParameterSpec>, sub_path: &'a str },
    Ephemeral(&'a proto::GenericEphemeralVolume),
    EmptyDir(&'a proto::EmptyDirMount),
    SharedMemory(&'a proto::EnabledSharedMemory),
    FieldPath(&'a str),
    InitContainer(&'a proto::InitContainer),
}

#[allow(deprecated)]
fn slots(config: &Config) -> BTreeMap<Slot, Source<'_>> {
    let mut slots = BTreeMap::new();
    for item in &config.secret_as_volume {
        let name = name(&item.secret_name, &item.secret_name_parameter);
        slots.insert(
            mount(&item.mount_path),
            Source::Secret { name, key: None, optional: item.optional() },
        );
    }
    for item in &config.config_map_as_volume {
        let name = name(&item.config_map_name, &item.config_map_name_parameter);
        slots.insert(
            mount(&item.mount_path),
            Source::ConfigMap { name, key: None, optional: item.optional() },
        );
    }
    for item in &config.pvc_mount {
        let deprecated = || item.pvc_reference.as_ref().map(PvcReference::to_parameter);
        let name = item.pvc_name_parameter.clone().or_else(deprecated);
        slots.insert(mount(&item.mount_path), Source::Claim { name, sub_path: &item.sub_path });
    }
    for item in &config.generic_ephemeral_volume {
        slots.insert(mount(&item.mount_path), Source::Ephemeral(item));
    }
    for item in &config.empty_dir_mounts {
        slots.insert(mount(&item.mount_path), Source::EmptyDir(item));
    }
    if let Some(item) = &config.enabled_shared_memory {
        slots.insert(mount("/dev/shm"), Source::SharedMemory(item));
    }
    for item in &config.secret_as_env {
        for own in &item.key_to_env {
            let name = name(&item.secret_name, &item.secret_name_parameter);
            let source =
                Source::Secret { name, key: Some(&own.secret_key), optional: item.optional() };
            slots.insert(Slot::Variable(own.env_var.clone()), source);
        }
    }
    for item in &config.config_map_as_env {
        for own in &item.key_to_env {
            let name = name(&item.config_map_name, &item.config_map_name_parameter);
            let source = Source::ConfigMap {
                name,
                key: Some(&own.config_map_key),
                optional: item.optional(),
            };
            slots.insert(Slot::Variable(own.env_var.clone()), source);
        }
    }
    for item in &config.field_path_as_env {
        slots.insert(Slot::Variable(item.name.clone()), Source::FieldPath(&item.field_path));
    }
    for item in &config.init_containers {
        slots.insert(Slot::InitContainer(item.name.clone()), Source::InitContainer(item));
    }
    slots
}

fn vacate(config: &mut Config, slot: &Slot) {
    match slot {
        Slot::Mount(_) => {
            config.secret_as_volume.retain(|item| mount(&item.mount_path) != *slot);
            config.config_map_as_volume.retain(|item| mount(&item.mount_path) != *slot);
            config.pvc_mount.retain(|item| mount(&item.mount_path) != *slot);
            config.generic_ephemeral_volume.retain(|item| mount(&item.mount_path) != *slot);
            config.empty_dir_mounts.retain(|item| mount(&item.mount_path) != *slot);
            config.enabled_shared_memory.take_if(|_| mount("/dev/shm") == *slot);
        }
        Slot::Variable(name) => {
            // An item goes with its last key. One that never had a key stays.
            config.secret_as_env.retain_mut(|item| {
                item.key_to_env.extract_if(.., |key| key.env_var == *name).count() == 0
                    || !item.key_to_env.is_empty()
            });
            config.config_map_as_env.retain_mut(|item| {
                item.key_to_env.extract_if(.., |key| key.env_var == *name).count() == 0
                    || !item.key_to_env.is_empty()
            });
            config.field_path_as_env.retain(|item| item.name != *name);
        }
        Slot::InitContainer(name) => config.init_containers.retain(|item| item.name != *name),
    }
}

/// An object's name, from whichever of its two fields counts.
fn name(literal: &str, parameter: &Option<InputParameterSpec>) -> InputParameterSpec {
    parameter.clone().unwrap_or_else(|| InputParameterSpec::constant(literal))
}

#[allow(deprecated)]
fn secrets(config: &Config) -> BTreeSet<String> {
    let volumes = config
        .secret_as_volume
        .iter()
        .map(|item| name(&item.secret_name, &item.secret_name_parameter));
    let variables = config
        .secret_as_env
        .iter()
        .map(|item| name(&item.secret_name, &item.secret_name_parameter));
    let pulls = config
        .image_pull_secret
        .iter()
        .map(|item| name(&item.secret_name, &item.secret_name_parameter));
    let describe = |name: InputParameterSpec| match (&name.kind, name.as_constant()) {
        (_, Some(constant)) => Resolved::from(constant).to_text(),
        (Some(Kind::ComponentInputParameter(input)), _) => {
            Some(format!("named by the input {}", input.trim_start_matches("pipelinechannel--")))
        }
        (Some(Kind::TaskOutputParameter(output)), _) => Some(format!(
            "named by the output {}.{}",
            output.producer_task, output.output_parameter_key
        )),
        _ => None,
    };
    volumes.chain(variables).chain(pulls).filter_map(describe).collect()
}
