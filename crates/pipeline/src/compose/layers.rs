//! Builds a task's pod from its layers. Nothing else does.

use kfpod_driver::k8s_openapi::api::core::v1::{Pod, PodSpec, PodTemplateSpec};
use kfpod_driver::{Applied, Code, Diagnostic, Options, Resolved, Settings, Values};
use kfpod_policy::annotation::{self, WorkflowValues};
use kfpod_stock::{Release, pod};
use kfpod_types::{FieldPath, KubernetesExecutorConfig};
use serde_json::Value;

use super::container::{self, ContainerLayer};
use super::passthrough::{self, Receiver};
use super::task_pod::container_field;
use super::{Composer, Layer, Origin, TaskPod, command, policy};
use crate::stages::{self, driver::StockValues};
use crate::{Cause, Problem, names, paths};

pub(super) fn compose(mut composer: Composer) -> TaskPod {
    let task = composer.task;
    let c = &mut composer;
    let config = match c.workflow {
        Some(workflow) => stages::driver::config::read(c, workflow),
        None => task.config().cloned().unwrap_or_default(),
    };
    let task_config = task_config(c, &config);
    let passed_through = std::mem::take(&mut c.problems);

    if !c.run.options.without_commands {
        c.budget.spend(
            task.container.command.iter().chain(&task.container.args).map(String::len).sum(),
        );
    }
    let mut layer = container::layer(c, Receiver::Pod);
    match c.workflow {
        Some(workflow) => stages::launcher::set_command(c, workflow, &mut layer.main, &task_config),
        None => command::set(c, &mut layer.main, &task_config),
    }
    // A stock backend runs its launcher, and gives it the task's command as arguments.
    let fields = match c.workflow {
        Some(_) if task.container.command.is_empty() => [("args", "args")].as_slice(),
        Some(_) => &[("args", "command")],
        None => &[("command", "command"), ("args", "args")],
    };
    for &(in_pod, written) in fields {
        let origin = Origin::new(Layer::Container, paths::container(task.label).field(written));
        layer.origins.push((FieldPath::default().field(in_pod), origin));
    }
    let config = task.config_for(Receiver::Pod, config);
    let init_containers: Vec<String> =
        config.init_containers.iter().map(|own| own.name.clone()).collect();
    let mut template = merge(c, layer, config, Receiver::Pod);
    apply_annotation(c, &mut template);
    let policy_rules = policy::apply(c, &mut template, &init_containers);
    if c.workflow.is_none() {
        remove_backend_containers(c, &mut template);
    }
    // A setting that goes both ways has each of its problems once.
    let is_new = |problem: &Problem| !c.problems.iter().any(|own| own.path == problem.path);
    let passed_through: Vec<Problem> = passed_through.into_iter().filter(is_new).collect();
    c.problems.splice(..0, passed_through);

    let mut metadata = template.metadata.unwrap_or_default();
    metadata.name = Some(names::label(task.pipeline.name(), task.path()));
    metadata.namespace.clone_from(&c.run.options.namespace);
    let origins = std::mem::take(&mut c.origins);
    let (unresolved, problems) = composer.finish();
    TaskPod {
        task: task.path().to_owned(),
        field: task.call.field(),
        pod: Pod { metadata, spec: template.spec, ..Default::default() },
        unresolved,
        problems,
        is_skipped: task.call.is_skipped,
        is_parallel: task.call.is_parallel,
        policy_rules,
        origins,
    }
}

/// The value of a `TaskConfig` input: the settings that pass through, composed as for a pod.
fn task_config(c: &mut Composer, config: &KubernetesExecutorConfig) -> Value {
    if !c.task.has_passthroughs() {
        return Value::Object(Default::default());
    }
    let (layer, reported) = (container::layer(c, Receiver::TaskConfig), c.problems.len());
    let pod = merge(
        c,
        layer,
        c.task.config_for(Receiver::TaskConfig, config.clone()),
        Receiver::TaskConfig,
    );
    c.problems[reported..].iter_mut().for_each(stages::driver::config::never_reaches_a_pod);
    c.origins.clear();
    c.unknown_amounts.clear();
    passthrough::task_config(&pod.spec.unwrap_or_default())
}

/// The backend's pod, with the container spec, the config and the operator's defaults.
fn merge(
    c: &mut Composer,
    layer: ContainerLayer,
    config: KubernetesExecutorConfig,
    receiver: Receiver,
) -> PodTemplateSpec {
    let no_defaults = Options::default();
    let defaults = if receiver == Receiver::Pod { &c.run.options.defaults } else { &no_defaults };
    if let Some(workflow) = c.workflow {
        return stages::pod::merge(c, workflow, layer, config, receiver, defaults);
    }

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
    c.problems.extend(diagnostics.iter().map(|diagnostic| task.problem(diagnostic)));
    pod
}

pub(crate) fn trace(
    c: &mut Composer,
    origins: Vec<(FieldPath, FieldPath)>,
    diagnostics: &[Diagnostic],
) {
    for (field, setting) in origins {
        c.origins.push((field, c.config_origin(&setting, diagnostics)));
    }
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
fn remove_backend_containers(c: &mut Composer, pod: &mut PodTemplateSpec) {
    let annotations = pod.metadata.as_mut().and_then(|metadata| metadata.annotations.as_mut());
    let removed =
        pod.spec.iter_mut().flat_map(|spec| spec.containers.split_off(1)).collect::<Vec<_>>();
    let Some(annotations) = annotations else { return };
    for container in removed {
        let key = format!("{}{}", kfpod_k8s::validate::APPARMOR_PREFIX, container.name);
        if annotations.remove(&key).is_some() {
            let path =
                paths::config(c.task.label).field("podMetadata").field("annotations").key(key);
            let message = format!(
                "is left out, since only the pod of `--backend` has the container {}",
                container.name
            );
            c.report(Problem::loss(Code::Ineffective, path, message));
        }
    }
}

/// The config whose labels and annotations the pod gets, and its executor.
pub(super) fn metadata_config<'a>(
    c: &Composer<'a, '_>,
) -> Option<(&'a str, &'a KubernetesExecutorConfig)> {
    let label =
        c.workflow.map_or(Some(c.task.label), |workflow| workflow.metadata_executor(c.task))?;
    Some((label, c.task.pipeline.configs.get(label)?))
}

/// A webhook with a policy is registered for every pod of a run.
pub(super) fn reaches_webhook(c: &Composer, config: &KubernetesExecutorConfig) -> bool {
    c.run.options.policy.is_some() || annotation::has_label(config)
}

pub(super) fn missing_label(field: FieldPath) -> Problem {
    let message =
        format!("the webhook never sees this pod, which lacks the label {}=true", annotation::KEY);
    Problem::loss(Cause::MissingWebhookLabel, field, message)
}

/// What the webhook will find for one of the workflow's variables.
pub(super) fn workflow_value(c: &Composer, variable: &str) -> Result<Resolved, String> {
    let value = if c.workflow.is_some() {
        StockValues(c).placeholder(variable)
    } else {
        c.placeholder(variable)
    };
    Ok(value?.unwrap_or(Resolved::Null))
}

/// Does what kfpod's webhook does with the annotation `kfpod/config`.
fn apply_annotation(c: &mut Composer, pod: &mut PodTemplateSpec) {
    let Some((label, config)) = metadata_config(c) else { return };
    let Some(encoded) = annotation::of_config(config) else { return };
    let field = paths::config(label).join(&annotation::path());
    if !reaches_webhook(c, config) {
        return c.report(missing_label(field));
    }

    let reported = c.problems.len();
    match annotation::decode(encoded) {
        Err(reason) => c.report(Problem::error(Code::InvalidValue, field.clone(), reason)),
        Ok((config, has_unknown_fields)) => {
            if has_unknown_fields {
                let message = "has unknown fields, perhaps from a newer KFP";
                c.report(Problem::loss(Code::Ineffective, field.clone(), message));
            }
            let has_stand_in = std::cell::Cell::new(false);
            let values = WorkflowValues(|variable: &str| {
                has_stand_in.set(true);
                workflow_value(c, variable)
            });
            let applied =
                Settings::resolve(config, &values).apply_with_origins(pod, &c.run.options.defaults);
            for (pod_field, setting) in applied.origins {
                let origin = Origin::new(Layer::Annotation, field.clone().join(&setting));
                c.origins.push((pod_field, Origin { has_stand_in: has_stand_in.get(), ..origin }));
            }
            for Diagnostic { severity, code, path, within, message, .. } in applied.diagnostics {
                c.report(Problem::new(
                    severity,
                    code,
                    field.clone().join(&path).join(&within),
                    message,
                ));
            }
        }
    }
    if c.workflow.is_some() {
        c.problems[reported..]
            .iter_mut()
            .for_each(|problem| stages::pod::at_admission(problem, &field));
    }
}
