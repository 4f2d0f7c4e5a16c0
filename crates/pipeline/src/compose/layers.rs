//! Builds a task's pod from its layers. Nothing else does.

use kfpod_driver::k8s_openapi::api::core::v1::Pod;
use kfpod_driver::{Diagnostic, Options};
use kfpod_types::{FieldPath, KubernetesExecutorConfig};
use serde_json::Value;

use super::passthrough::{self, Receiver};
use super::{Composer, TaskPod, annotation, container, limit_range, policy};
use crate::{Problem, names};

pub(crate) fn compose(mut composer: Composer) -> TaskPod {
    let task = composer.task;
    let c = &mut composer;
    let backend = c.run.backend;
    let config = backend.config(task);
    let task_config = task_config(c, &config);
    let passed_through = std::mem::take(&mut c.problems);

    if c.run.with_commands {
        c.budget.spend(
            task.container.command.iter().chain(&task.container.args).map(String::len).sum(),
        );
    }
    let mut layer = container::layer(c, Receiver::Pod);
    layer.origins.extend(backend.set_command(c, &mut layer.main, &task_config));
    let config = task.config_for(Receiver::Pod, config);
    let init_containers: Vec<String> =
        config.init_containers.iter().map(|own| own.name.clone()).collect();
    let mut template = backend.merge(c, layer, config, Receiver::Pod, &c.run.site.defaults);
    c.run.set_service_account(&mut template);
    let ranges = &c.run.site.limit_ranges;
    c.origins.extend(limit_range::set_defaults(ranges, &mut template, &c.unknown_amounts));
    annotation::apply(c, &mut template);
    let policy_rules = policy::apply(c, &mut template, &init_containers);
    backend.finish_pod(c, &mut template);
    c.origins.extend(limit_range::set_defaults(ranges, &mut template, &c.unknown_amounts));
    limit_range::check(c, &template);
    // A setting that goes both ways has each of its problems once.
    let is_new = |problem: &Problem| !c.problems.iter().any(|own| own.path == problem.path);
    let passed_through: Vec<Problem> = passed_through.into_iter().filter(is_new).collect();
    c.problems.splice(..0, passed_through);

    let mut metadata = template.metadata.unwrap_or_default();
    metadata.name = Some(names::label(task.pipeline.name(), task.path()));
    metadata.namespace.clone_from(&c.run.site.namespace);
    let origins = std::mem::take(&mut c.origins);
    let (unresolved, problems) = composer.finish();
    TaskPod {
        task: task.path().clone(),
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
    let receiver = Receiver::TaskConfig;
    let (layer, config) =
        (container::layer(c, receiver), c.task.config_for(receiver, config.clone()));
    c.is_passing_through = true;
    let pod = c.run.backend.merge(c, layer, config, receiver, &Options::default());
    c.is_passing_through = false;
    c.origins.clear();
    c.unknown_amounts.clear();
    passthrough::task_config(&pod.spec.unwrap_or_default())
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
