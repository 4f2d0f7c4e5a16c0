//! A task's pod.

use std::borrow::Cow;

use kfpod_driver::annotation::{self, WorkflowValues};
use kfpod_driver::k8s_openapi::api::core::v1::{
    Container, EnvVar, PersistentVolumeClaimVolumeSource, PodSpec, PodTemplateSpec, Volume,
    VolumeMount,
};
use kfpod_driver::placeholder::Reader;
use kfpod_driver::{Code, Options, Resolved, Settings, Severity, Values, validate};
use serde_json::Value;

use super::notes::Notes;
use super::passthrough::{self, Group, Receiver};
use super::{claim, command, resources};
use crate::walk::{Budget, WORKSPACE_PATH};
use crate::{Cause, Open, Problem, Task, paths, stock};

const WORKSPACE_VOLUME: &str = "kfp-workspace";

impl Task<'_> {
    /// Its pod with neither its command nor its config, and the faults of all but the config.
    pub fn base_pod(&self) -> (PodSpec, Vec<Problem>) {
        let mut budget = Budget::default();
        let mut notes = Notes::new(self, &mut budget);
        let spec = main_pod(&mut notes);
        command::check(&mut notes);
        (spec, notes.problems)
    }

    /// Whether an input, the command or a variable points into the workspace.
    fn uses_workspace(&self) -> bool {
        let points_there =
            |value: &Resolved| value.to_text().is_some_and(|text| text.contains(WORKSPACE_PATH));
        let container = self.container;
        let variables = container.env.iter().map(|variable| &variable.value);
        let mut written = container.command.iter().chain(&container.args).chain(variables);
        self.pipeline.workspace.is_some()
            && (self.inputs.parameters.values().any(|bound| points_there(&bound.value))
                || self.inputs.artifacts.values().any(|in_workspace| *in_workspace)
                || written.any(|text| text.contains("{{$.workspace_path}}")))
    }
}

pub(super) fn pod(notes: &mut Notes, options: &Options) -> PodTemplateSpec {
    let mut task_config = Value::Object(Default::default());
    if notes.task.has_passthroughs() {
        let spec = shared_parts(notes, Receiver::TaskConfig);
        task_config = passthrough::task_config(
            &apply(notes, spec, Receiver::TaskConfig, &Options::default()).spec.unwrap_or_default(),
        );
    }
    let (mut spec, container) = (main_pod(notes), notes.task.container);
    for main in &mut spec.containers {
        main.command = command::words(notes, "command", &container.command, &task_config);
        main.args = command::words(notes, "args", &container.args, &task_config);
    }
    add_scratch_volumes(notes.task, &mut spec);
    let mut pod = apply(notes, spec, Receiver::Pod, options);
    apply_as_webhook(notes, &mut pod, options);
    pod
}

/// KFP's and Argo's own emptyDirs are left out, unless an init container counts on one.
fn add_scratch_volumes(task: &Task, spec: &mut PodSpec) {
    let containers = || {
        task.pipeline.configs.get(task.label).into_iter().flat_map(|config| &config.init_containers)
    };
    let folders = stock::VOLUMES.into_iter().filter(|volume| !volume.is_secret);
    for name in folders.map(|volume| volume.name).filter(|name| {
        containers()
            .flat_map(|container| &container.volume_mounts)
            .any(|mount| mount.volume_name == *name)
    }) {
        spec.volumes.get_or_insert_default().push(Volume {
            name: name.to_owned(),
            empty_dir: Some(Default::default()),
            ..Default::default()
        });
    }
}

/// Does what kfpod's webhook does when the pod is created.
fn apply_as_webhook(notes: &mut Notes, pod: &mut PodTemplateSpec, options: &Options) {
    let task = notes.task;
    let metadata =
        task.pipeline.configs.get(task.label).and_then(|config| config.pod_metadata.as_ref());
    let Some(encoded) = metadata.and_then(|metadata| metadata.annotations.get(annotation::KEY))
    else {
        return;
    };
    let field = paths::webhook_config(task.label);
    let (config, has_unknown_fields) = match annotation::decode(encoded) {
        Ok(decoded) => decoded,
        Err(reason) => return notes.report(Problem::error(Code::InvalidValue, field, reason)),
    };
    if has_unknown_fields {
        let message = "has unknown fields, perhaps from a newer KFP";
        notes.report(Problem::new(
            Severity::Warning,
            Cause::Value(Code::Ineffective),
            field.clone(),
            message,
        ));
    }
    let values =
        WorkflowValues(|variable: &str| Ok(notes.placeholder(variable)?.unwrap_or(Resolved::Null)));
    for said in Settings::resolve(config, &values)
        .apply(pod, options)
        .unwrap_or_else(|refusal| refusal.diagnostics)
    {
        let path = field.clone().join(&said.path).join(&said.within);
        notes.report(Problem::new(said.severity, Cause::Value(said.code), path, said.message));
    }
}

fn apply(
    notes: &mut Notes,
    spec: PodSpec,
    receiver: Receiver,
    options: &Options,
) -> PodTemplateSpec {
    let task = notes.task;
    let mut pod = PodTemplateSpec { spec: Some(spec), metadata: None };
    let config = task.config_for(receiver).map(Cow::into_owned).unwrap_or_default();
    let diagnostics = Settings::resolve(config, notes)
        .apply(&mut pod, options)
        .unwrap_or_else(|refusal| refusal.diagnostics);
    notes.problems.extend(diagnostics.iter().map(|diagnostic| task.problem(diagnostic)));
    pod
}

fn main_pod(notes: &mut Notes) -> PodSpec {
    let mut spec = shared_parts(notes, Receiver::Pod);
    spec.restart_policy = Some("Never".to_owned());
    for main in &mut spec.containers {
        main.image = Some(image(notes));
        main.security_context = Some(kfpod_driver::hardened_context());
    }
    spec
}

/// The parts of the container that can also pass through.
fn shared_parts(notes: &mut Notes, receiver: Receiver) -> PodSpec {
    let task = notes.task;
    let has_workspace = task.gives(receiver, Group::KubernetesVolumes) && task.uses_workspace();
    let mount = || VolumeMount {
        name: WORKSPACE_VOLUME.to_owned(),
        mount_path: WORKSPACE_PATH.to_owned(),
        ..Default::default()
    };
    let volume = || {
        let claim = PersistentVolumeClaimVolumeSource {
            claim_name: claim::workspace_name(task.pipeline),
            ..Default::default()
        };
        Volume {
            name: WORKSPACE_VOLUME.to_owned(),
            persistent_volume_claim: Some(claim),
            ..Default::default()
        }
    };
    let main = Container {
        name: "main".to_owned(),
        env: task
            .gives(receiver, Group::Env)
            .then(|| variables(notes))
            .filter(|variables| !variables.is_empty()),
        resources: task
            .gives(receiver, Group::Resources)
            .then(|| resources::resources(notes))
            .flatten(),
        volume_mounts: has_workspace.then(|| vec![mount()]),
        ..Default::default()
    };
    PodSpec {
        containers: vec![main],
        volumes: has_workspace.then(|| vec![volume()]),
        ..Default::default()
    }
}

fn image(notes: &mut Notes) -> String {
    let (label, written) = (notes.task.label, &notes.task.container.image);
    let path = || paths::container(label).field("image");
    let Some(image) = notes.fill(Reader::Plain, written, path) else {
        notes.report(Problem::error(
            Code::NullValue,
            path(),
            "an input in the image is None, and a task needs an image",
        ));
        return Open::Other("image".to_owned()).unknown().to_text().unwrap_or_default();
    };
    if let Err(violation) = validate::image(&image.text) {
        notes.invalid(path(), image.origin, &violation);
    }
    image.text
}

fn variables(notes: &mut Notes) -> Vec<EnvVar> {
    let (label, written) = (notes.task.label, &notes.task.container.env);
    let mut variables = Vec::new();
    for (index, variable) in written.iter().enumerate() {
        let path = |field| paths::container(label).field("env").index(index).field(field);
        notes.budget.spend(size_of::<EnvVar>() + variable.name.len() + variable.value.len());
        let name = notes.fill(Reader::Plain, &variable.name, || path("name"));
        let (Some(name), Some(value)) =
            (name, notes.fill(Reader::Kubelet, &variable.value, || path("value")))
        else {
            continue;
        };
        if let Err(violation) = validate::variable_name(&name.text) {
            notes.invalid(path("name"), name.origin, &violation);
        }
        variables.push(EnvVar { name: name.text, value: Some(value.text), ..Default::default() });
    }
    variables
}
