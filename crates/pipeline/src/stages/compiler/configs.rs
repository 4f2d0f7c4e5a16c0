//! Which config each task gets, and which of its fields the release refuses or loses.

use std::collections::{HashMap, HashSet};

use kfpod_stock::{Feature, Loss, Release, UnsupportedField};
use kfpod_types::kfp_kubernetes::PodMetadata;
use kfpod_types::ml_pipelines::component_spec::Implementation;

use super::Workflow;
use crate::walk::{Action, Task};
use crate::{Pipeline, Problem, Run, Stage, StockCause, paths};

/// The fields of one config that the release does not apply.
#[derive(Debug, Default)]
pub(super) struct Unsupported {
    problems: Vec<Problem>,
    /// Some are not even in its schema.
    has_unknown_fields: bool,
}

pub(super) fn unsupported_fields(
    pipeline: &Pipeline,
    release: Release,
) -> HashMap<&str, Unsupported> {
    let mut found: HashMap<&str, Unsupported> = HashMap::new();
    let skips = release.has(Feature::SkipsUnknownConfigFields);
    // Since each task has its own labels, the compiler reads every config. Before, only the driver did.
    let stage = if release.has(Feature::TaskMetadata) { Stage::Compile } else { Stage::Driver };
    for (label, config) in &pipeline.configs {
        let has_metadata = config
            .pod_metadata
            .as_ref()
            .is_some_and(|metadata| *metadata != PodMetadata::default());
        let loses_metadata =
            if has_metadata { ", and with it this task's labels and annotations" } else { "" };
        for UnsupportedField { path, since, loss, is_in_schema, .. } in
            release.downgrade(&mut config.clone())
        {
            let (field, at) =
                (path.fields().last().unwrap_or_default(), paths::config(label).join(&path));
            let cause = if loss == Loss::Setting {
                StockCause::UnsupportedField
            } else {
                StockCause::NewerSpelling
            };
            let found = found.entry(label).or_default();
            found.has_unknown_fields |= !is_in_schema;
            let problem = if is_in_schema {
                Problem::loss(cause, at, format!("KFP {release} ignores {field}"))
            } else if !skips {
                Problem::failure(
                    stage,
                    cause,
                    at,
                    format!(
                        "KFP {release} does not have the field {field}, and refuses the config"
                    ),
                )
            } else if loss == Loss::Nothing && !has_metadata {
                continue;
            } else if loss != Loss::Nothing && field.ends_with("Parameter") {
                let message = format!(
                    "KFP {release} ignores {field}, which leaves the setting without its name"
                );
                Problem::failure(Stage::Pod, cause, at, message)
            } else {
                Problem::loss(cause, at, format!("KFP {release} ignores {field}{loses_metadata}"))
            };
            found.problems.push(Problem { fixed_in: since, ..problem });
        }
    }
    for unknown in pipeline.unknown_fields() {
        let Some(label) = paths::config_label(&unknown.path) else { continue };
        let (field, at) =
            (unknown.path.fields().last().unwrap_or_default().escape_debug(), unknown.path.clone());
        let found = found.entry(label).or_default();
        found.has_unknown_fields = true;
        found.problems.push(if skips {
            Problem::loss(
                StockCause::UnknownField,
                at,
                format!("{field} has no effect: {}", unknown.message),
            )
        } else {
            let message =
                format!("KFP {release} refuses a config with {field}: {}", unknown.message);
            Problem::failure(stage, StockCause::UnknownField, at, message)
        });
    }
    found
}

/// The first task that is compiled gives the template its metadata: inner DAGs come first, then exit
/// hooks, then the other tasks by name.
pub(super) fn templates(pipeline: &Pipeline, release: Release) -> HashMap<Option<&str>, &str> {
    let mut templates = HashMap::new();
    if release.has(Feature::TaskMetadata) || !release.has(Feature::PodMetadata) {
        return templates;
    }
    for (_, component) in pipeline.depth_first() {
        let Some(Implementation::Dag(dag)) = &component.implementation else { continue };
        let mut tasks: Vec<_> = dag.tasks.iter().collect();
        tasks.sort_by_key(|(_, spec)| {
            !(release.has(Feature::ExitHooks) && spec.ignores_upstream_failure())
        });
        for (name, spec) in tasks {
            if let Some((label, _)) =
                pipeline.callee(spec).and_then(|callee| pipeline.pod_container(callee))
            {
                templates.entry(template_of(pipeline, release, name)).or_insert(label);
            }
        }
    }
    templates
}

/// Two releases give a template of its own to each name that a root task with retries has.
fn template_of<'p>(pipeline: &'p Pipeline, release: Release, task: &str) -> Option<&'p str> {
    let (name, spec) = pipeline.dag(None)?.tasks.get_key_value(task)?;
    (release.has(Feature::RootTaskRetries) && spec.retry_policy.is_some()).then_some(name)
}

impl Workflow<'_> {
    /// Whether tasks share a template that has this executor's labels and annotations.
    pub(in crate::stages) fn gives_metadata(&self, executor: &str) -> bool {
        self.templates.values().any(|first| *first == executor)
    }

    /// The executor whose labels and annotations the task's pod gets, if it gets any.
    pub(crate) fn metadata_executor<'a>(&'a self, task: &'a Task) -> Option<&'a str> {
        if !self.has_platform_spec {
            return None;
        }
        if self.release.has(Feature::TaskMetadata) {
            return Some(task.label);
        }
        let label =
            *self.templates.get(&template_of(task.pipeline, self.release, task.call.name))?;

        // Only a config that the compiler can read whole gives its metadata.
        let is_unread =
            self.unsupported_fields.get(label).is_some_and(|fields| fields.has_unknown_fields);
        (!is_unread).then_some(label)
    }
}

pub(super) fn check(run: &Run, workflow: &Workflow, problems: &mut Vec<Problem>) {
    let release = workflow.release;
    let metadata = |label: Option<&str>| {
        let config = label.and_then(|label| run.pipeline.configs.get(label));
        config
            .and_then(|config| config.pod_metadata.as_ref())
            .filter(|metadata| **metadata != PodMetadata::default())
    };
    let mut used = HashSet::new();
    for task in run.tasks(Action::RunPod) {
        used.insert(task.label);
        let unsupported = workflow
            .unsupported_fields
            .get(task.label)
            .into_iter()
            .flat_map(|fields| &fields.problems);
        for mut problem in unsupported.cloned() {
            crate::compose::on_backend(&mut problem, task.call.is_skipped);
            problems.push(problem.of_task(task.path()));
        }

        let first =
            workflow.templates.get(&template_of(run.pipeline, release, task.call.name)).copied();
        let (own, given) = (metadata(Some(task.label)), metadata(workflow.metadata_executor(task)));
        if let Some(first) = first.filter(|first| *first != task.label && own != given) {
            let (holder, outcome) = match own {
                Some(_) => (task.label, "so these are lost"),
                None => (first, "so other tasks get these"),
            };
            let message = format!(
                "KFP {release} gives every pod the labels and annotations of the first task, {outcome}"
            );
            let problem = Problem::loss(
                StockCause::SharedMetadata,
                paths::config(holder).field("podMetadata"),
                message,
            );
            problems.push(problem.due_to(release, Feature::TaskMetadata).of_task(task.path()));
        }
    }
    for (label, config) in &run.pipeline.configs {
        if !used.contains(label.as_str()) && *config != Default::default() {
            let message = format!(
                "no task runs a pod with the executor {label:?}, so its settings apply to nothing"
            );
            problems.push(Problem::loss(StockCause::UnusedConfig, paths::config(label), message));
        }
    }
}
