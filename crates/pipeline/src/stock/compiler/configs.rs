//! Which config each task gets, and which of its fields the release refuses or loses.

use foldhash::{HashMap, HashSet};
use kfpod_spec::{Spec, TaskKind, paths};
use kfpod_stock::{Feature, Loss, Release};
use kfpod_types::kfp_kubernetes::PodMetadata;
use kfpod_types::ml_pipelines::component_spec::Implementation;

use super::Workflow;
use crate::violation::Unsupported;
use crate::walk::{Task, Walk};
use crate::{Problem, Stage, Violation};

/// The fields of one config that the release does not apply.
#[derive(Debug, Default)]
pub(super) struct UnsupportedFields {
    problems: Vec<Problem>,
    /// Some are not even in its schema.
    has_unknown_fields: bool,
}

pub(super) fn unsupported_fields(
    pipeline: &Spec,
    release: Release,
) -> HashMap<&str, UnsupportedFields> {
    let mut found: HashMap<&str, UnsupportedFields> = HashMap::default();
    let skips = release.has(Feature::SkipsUnknownConfigFields);
    // Since each task has its own labels, the compiler reads every config. Before, only the driver did.
    let stage = if release.has(Feature::TaskMetadata) { Stage::Compile } else { Stage::Driver };
    for (label, config) in pipeline.configs() {
        let has_metadata = config
            .pod_metadata
            .as_ref()
            .is_some_and(|metadata| *metadata != PodMetadata::default());
        for field in release.downgrade(&mut config.clone()) {
            let found = found.entry(label).or_default();
            found.has_unknown_fields |= !field.is_in_schema;
            let stage = match field.loss {
                _ if field.is_in_schema => None,
                _ if !skips => Some(stage),
                Loss::Nothing if !has_metadata => continue,
                Loss::Nothing => None,
                _ => field.is_name.then_some(Stage::Pod),
            };
            let (at, fixed_in) = (paths::config(label).join(&field.path), field.since);
            let loses_metadata = has_metadata && !field.is_in_schema;
            let problem = Problem::at(stage, Unsupported::InConfig(field, loses_metadata), at);
            found.problems.push(Problem { fixed_in, ..problem });
        }
    }
    for unknown in pipeline.unknown_fields() {
        let Some(label) = paths::config_label(&unknown.path) else { continue };
        let (found, violation) =
            (found.entry(label).or_default(), Unsupported::Unknown(unknown.message.clone()));
        found.has_unknown_fields = true;
        found.problems.push(Problem::at(
            (!skips).then_some(stage),
            violation,
            unknown.path.clone(),
        ));
    }
    found
}

/// The first task that is compiled gives the template its metadata: inner DAGs come first, then exit
/// hooks, then the other tasks by name.
pub(super) fn templates(pipeline: &Spec, release: Release) -> HashMap<Option<&str>, &str> {
    let mut templates = HashMap::default();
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
fn template_of<'p>(pipeline: &'p Spec, release: Release, task: &str) -> Option<&'p str> {
    let (name, spec) = pipeline.dag(None)?.tasks.get_key_value(task)?;
    (release.has(Feature::RootTaskRetries) && spec.retry_policy.is_some()).then_some(name)
}

impl Workflow<'_> {
    /// Whether tasks share a template that has this executor's labels and annotations.
    pub(in crate::stock) fn gives_metadata(&self, executor: &str) -> bool {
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

pub(super) fn check(walk: &Walk, workflow: &Workflow, problems: &mut Vec<Problem>) {
    let release = workflow.release;
    let metadata = |label: Option<&str>| {
        let config = label.and_then(|label| walk.pipeline.configs().get(label));
        config
            .and_then(|config| config.pod_metadata.as_ref())
            .filter(|metadata| **metadata != PodMetadata::default())
    };
    let mut used = HashSet::default();
    for task in walk.tasks(TaskKind::Pod) {
        used.insert(task.label);
        let unsupported = workflow
            .unsupported_fields
            .get(task.label)
            .into_iter()
            .flat_map(|fields| &fields.problems);
        for problem in unsupported.cloned() {
            problems.push(task.call.stops(problem));
        }

        let first =
            workflow.templates.get(&template_of(walk.pipeline, release, task.call.name)).copied();
        let (own, given) = (metadata(Some(task.label)), metadata(workflow.metadata_executor(task)));
        if let Some(first) = first.filter(|first| *first != task.label && own != given) {
            let holder = if own.is_some() { task.label } else { first };
            let path = paths::config(holder).field("podMetadata");
            let problem = Problem::loss(Violation::SharedMetadata(own.is_some()), path);
            problems.push(problem.due_to(release, Feature::TaskMetadata).of_task(task.path()));
        }
    }
    for (label, config) in walk.pipeline.configs() {
        if !used.contains(label.as_str()) && *config != Default::default() {
            problems
                .push(Problem::loss(Violation::UnusedConfig(label.clone()), paths::config(label)));
        }
    }
}
