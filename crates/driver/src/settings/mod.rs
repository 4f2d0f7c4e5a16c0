//! The driver's two steps: resolve a config into settings, and merge those into a pod.
//!
//! Each concern has a module with a `resolve` and a `merge`.

mod conflicts;
mod deadline;
mod env;
mod image;
mod init_containers;
mod metadata;
mod mounts;
mod node_affinity;
mod node_selector;
mod pod_affinity;
mod profiles;
mod requirement;
mod resource_claims;
mod security;
mod tolerations;
mod volume_names;
mod volumes;

use k8s_openapi::api::core::v1::{Container, EnvVar, PodSpec, PodTemplateSpec, Toleration};
use kfpod_k8s::validate::quote;
use kfpod_types::kfp_kubernetes::SecurityContext;
use kfpod_types::{FieldPath, KubernetesExecutorConfig};
use volumes::VolumeKind;

use crate::field::{At, Field};
use crate::limits::{self, MAX_ITEMS};
use crate::report::Report;
use crate::resolver::Resolver;
use crate::{Code, Diagnostic, Options, Refusal, Values};
pub use volumes::Mount;

/// A resolved part of a config, and where it is written.
#[derive(Clone, Debug, PartialEq)]
pub struct Setting<T> {
    /// The config's field.
    pub field: Field,
    /// What it adds to a pod.
    pub value: T,
}

/// An item of one of the config's lists, or one of several that it gave, with its index there.
type Item<T> = (usize, T);

const SPEC: At = At::Top("spec");
const CONTAINERS: At = At::Field(&SPEC, "containers");
const AFFINITY: At = At::Field(&SPEC, "affinity");

/// What [`Settings::apply_with_origins`] did.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Applied {
    /// The errors, warnings and notes.
    pub diagnostics: Vec<Diagnostic>,
    /// Each field of the pod that was written, with the config's field that gave it its value. That
    /// path is empty for one of the [`Options`].
    pub origins: Vec<(FieldPath, FieldPath)>,
}

/// A config with its parameters resolved and its values checked, ready for any number of pods.
#[derive(Clone, Debug)]
pub struct Settings {
    report: Report,
    image: image::Pull,
    variables: Vec<Setting<EnvVar>>,
    volumes: volumes::Volumes,
    node_selector: node_selector::Labels,
    tolerations: Vec<Item<Toleration>>,
    node_affinity: node_affinity::Terms,
    pod_affinity: Vec<Item<pod_affinity::Term>>,
    metadata: metadata::Metadata,
    deadline: Option<i64>,
    security: Option<SecurityContext>,
    init_containers: Vec<Setting<Container>>,
    claim_templates: Vec<Item<String>>,
}

impl Settings {
    /// Resolves and checks every setting. Its errors wait for [`Self::apply`], which reports them
    /// together with those that depend on the pod.
    ///
    /// The config's strings move into the pod, so clone a config that you still need.
    pub fn resolve(config: KubernetesExecutorConfig, values: &dyn Values) -> Self {
        if limits::items(&config) > MAX_ITEMS {
            let mut refused = Self::resolve(KubernetesExecutorConfig::default(), values);
            let message =
                format!("the config's lists hold more than the limit of {MAX_ITEMS} items");
            refused.report.error(Code::TooLarge, At::Path(&FieldPath::default()), message);
            return refused;
        }
        // No `..`: a new field of the proto does not compile until it is handled.
        let KubernetesExecutorConfig {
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
        } = config;
        let mut resolver = Resolver::new(values);
        let r = &mut resolver;

        let mut volumes = volumes::Volumes::with_capacity(
            pvc_mount.len()
                + secret_as_volume.len()
                + config_map_as_volume.len()
                + generic_ephemeral_volume.len()
                + empty_dir_mounts.len()
                + usize::from(enabled_shared_memory.is_some()),
        );
        volumes.add(r, "pvcMount", pvc_mount, volumes::claim);
        volumes.add(r, "secretAsVolume", secret_as_volume, volumes::secret);
        volumes.add(r, "configMapAsVolume", config_map_as_volume, volumes::config_map);
        volumes.add(r, "genericEphemeralVolume", generic_ephemeral_volume, volumes::ephemeral);
        volumes.add(r, "emptyDirMounts", empty_dir_mounts, volumes::empty_dir);
        if let Some(memory) = enabled_shared_memory {
            let field = Field { name: "enabledSharedMemory", index: None, entry: None };
            volumes.add_one(r, field, memory, volumes::shared_memory);
        }

        Self {
            volumes,
            image: image::resolve(r, image_pull_policy, image_pull_secret),
            variables: env::resolve(r, secret_as_env, config_map_as_env, field_path_as_env),
            node_selector: node_selector
                .map(|selector| node_selector::resolve(r, selector))
                .unwrap_or_default(),
            tolerations: tolerations::resolve(r, tolerations),
            node_affinity: node_affinity::resolve(r, node_affinity),
            pod_affinity: pod_affinity::resolve(r, pod_affinity),
            metadata: pod_metadata
                .map(|metadata| metadata::resolve_for_pod(r, metadata))
                .unwrap_or_default(),
            deadline: deadline::resolve(r, active_deadline_seconds),
            security: security_context.and_then(|context| security::resolve(r, context)),
            init_containers: init_containers::resolve(r, init_containers),
            claim_templates: resource_claims::resolve(r, pod_resource_claims),
            report: resolver.report,
        }
    }

    /// Adds the settings to a pod, and returns the warnings and notes. Doing it again changes
    /// nothing. After a [`Refusal`] the pod is as it was.
    pub fn apply(
        mut self,
        pod: &mut PodTemplateSpec,
        options: &Options,
    ) -> Result<Vec<Diagnostic>, Refusal> {
        let mut report = self.take_report();
        let mut draft = pod.clone();
        self.merge(&mut draft, options, &mut report, SPEC);
        let diagnostics = report.finish()?;
        *pod = draft;
        Ok(diagnostics)
    }

    /// What is wrong or was repaired in the config's values, whatever the pod.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.report.diagnostics
    }

    /// Like [`Self::apply`], and says where each field came from. The valid settings go into the pod
    /// even where others are errors.
    pub fn apply_with_origins(mut self, pod: &mut PodTemplateSpec, options: &Options) -> Applied {
        let mut report = Report { origins: Some(Vec::new()), ..self.take_report() };
        self.merge(pod, options, &mut report, SPEC);
        let origins = report.origins.take().unwrap_or_default();
        Applied {
            diagnostics: report.finish().unwrap_or_else(|refusal| refusal.diagnostics),
            origins,
        }
    }

    /// Removes the valid variables, for a caller that merges them in its own way. Several can have one name.
    pub fn take_variables(&mut self) -> Vec<Setting<EnvVar>> {
        std::mem::take(&mut self.variables)
    }

    /// Removes the valid mounts likewise. Their volumes have the names that the config gives them.
    pub fn take_mounts(&mut self) -> Vec<Setting<Mount>> {
        std::mem::take(&mut self.volumes.mounts)
    }

    pub(crate) fn take_report(&mut self) -> Report {
        std::mem::take(&mut self.report)
    }

    pub(crate) fn has_deadline(&self) -> bool {
        self.deadline.is_some()
    }

    /// `at` is the pod's spec, for faults of the pod itself.
    pub(crate) fn merge(
        self,
        pod: &mut PodTemplateSpec,
        options: &Options,
        report: &mut Report,
        at: At,
    ) {
        let spec = pod.spec.get_or_insert_default();
        let main = match main_container(spec, options) {
            Ok(main) => main,
            Err(message) => return report.error(Code::InvalidPod, at.field("containers"), message),
        };
        image::merge(self.image, spec, main, report);
        env::merge(self.variables, spec, main, report);
        let pod_name = pod.metadata.as_ref().and_then(|metadata| metadata.name.as_deref());
        let volume_names = mounts::merge(self.volumes, pod_name, spec, main, report);
        node_selector::merge(self.node_selector, spec, report);
        let (to, from) = (SPEC.field("tolerations"), At::Top("tolerations"));
        add_missing(&mut spec.tolerations, self.tolerations, (to, from), report);
        node_affinity::merge(self.node_affinity, spec, report);
        pod_affinity::merge(self.pod_affinity, spec, report);
        deadline::merge(self.deadline, spec, report);
        security::merge(self.security, spec, main, options, report);
        init_containers::merge(self.init_containers, spec, &volume_names, options, report);
        resource_claims::merge(self.claim_templates, spec, main, report);
        metadata::merge(self.metadata, &mut pod.metadata, spec, report);
    }
}

/// The index of the container to change.
fn main_container(spec: &PodSpec, options: &Options) -> Result<usize, String> {
    let find = |name: &str| spec.containers.iter().position(|container| container.name == name);
    match &options.container {
        _ if spec.containers.is_empty() => Err("the pod has no container".to_owned()),
        None => Ok(find(crate::MAIN).unwrap_or(0)),
        Some(name) => find(name).ok_or_else(|| {
            let names: Vec<String> =
                spec.containers.iter().map(|container| quote(&container.name)).collect();
            format!("no container is named {}; the pod has {}", quote(name), names.join(", "))
        }),
    }
}

/// Appends the items that the list did not have before. An absent list stays absent if there are none.
///
/// `to` is the list's field in the pod, and `from` is the config's list that the items are from.
fn add_missing<T: PartialEq>(
    list: &mut Option<Vec<T>>,
    mut items: Vec<Item<T>>,
    (to, from): (At, At),
    report: &mut Report,
) {
    items.retain(|(_, item)| !list.iter().flatten().any(|present| present == item));
    let present = list.as_ref().map_or(0, Vec::len);
    for (position, (index, _)) in items.iter().enumerate() {
        report.trace(to.index(present + position), from.index(*index));
    }
    if !items.is_empty() {
        list.get_or_insert_default().extend(items.into_iter().map(|(_, item)| item));
    }
}

/// The index of each item whose key an earlier one has, in order, with that of the first to have it.
fn repeats<K: Ord>(keys: impl ExactSizeIterator<Item = K>) -> Vec<(usize, usize)> {
    let mut repeats = Vec::new();
    if keys.len() > 1 {
        let mut sorted: Vec<(K, usize)> = keys.zip(0..).collect();
        sorted.sort_unstable();
        for equal in sorted.chunk_by(|a, b| a.0 == b.0) {
            repeats.extend(equal[1..].iter().map(|(_, index)| (*index, equal[0].1)));
        }
        repeats.sort_unstable();
    }
    repeats
}

fn remove_repeats<T>(items: &mut Vec<T>, repeats: &[(usize, usize)]) {
    repeats.iter().rev().for_each(|&(index, _)| _ = items.remove(index));
}

/// Kubernetes leaves out what is empty.
fn unless_empty<T: Default + PartialEq>(value: T) -> Option<T> {
    (value != T::default()).then_some(value)
}
