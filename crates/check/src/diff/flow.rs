//! What decides when and how often a task runs, and is in no pod.
//!
//! A task is described with the loops and branches above it, so that these need no partner in the
//! other run, where the SDK may have given them other numbers.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::iter::successors;

use kfpod_document::codec::to_json;
use kfpod_pipeline::{FieldChange, Node, Run, Spec, TaskKind, TaskPath};
use kfpod_types::ml_pipelines::PipelineTaskSpec;
use kfpod_types::ml_pipelines::parameter_iterator_spec::items_spec::Kind as Items;
use kfpod_types::ml_pipelines::pipeline_deployment_config::executor_spec::Spec as Executor;
use kfpod_types::ml_pipelines::pipeline_task_spec::Iterator as Loop;
use kfpod_types::ml_pipelines::task_inputs_spec::input_parameter_spec::Kind;
use serde_json::{Value, json};

/// Values by their paths after `task.`.
#[derive(Default)]
pub(super) struct Settings(BTreeMap<String, Value>);

impl Settings {
    fn set(&mut self, path: impl Into<String>, value: Value) {
        if !value.is_null() && value != json!([]) {
            self.0.insert(path.into(), value);
        }
    }

    pub(super) fn changes(&self, new: &Self) -> Vec<FieldChange> {
        let paths: BTreeSet<&String> = self.0.keys().chain(new.0.keys()).collect();
        let changed = paths.into_iter().filter(|path| self.0.get(*path) != new.0.get(*path));
        let change = |path: &String| {
            let [old, new] = [self, new].map(|side| json!(side.0.get(path)));
            FieldChange::new(format!("task.{path}"), old, new)
        };
        changed.map(change).collect()
    }
}

/// The defaults of the pipeline's inputs.
pub(super) fn of_pipeline(pipeline: &Spec) -> Settings {
    let mut settings = Settings::default();
    for (name, input) in pipeline.root().input_definitions.iter().flat_map(|own| &own.parameters) {
        settings
            .set(format!("defaults[{name}]"), json!(to_json(input).ok())["defaultValue"].take());
    }
    settings
}

/// Each task that holds no others, once for all its iterations.
pub(super) fn of_tasks(run: &Run) -> impl Iterator<Item = (TaskPath, TaskKind, Settings)> {
    let (pipeline, mut seen): (&Spec, _) = (run.pipeline(), HashSet::new());
    run.nodes().filter_map(move |node| {
        let task = node.task().filter(|task| last_in(pipeline, task).is_none())?;
        let path = node.path().without_iterations();
        seen.insert(path.clone()).then(|| (path, node.kind(), of_task(pipeline, node, task)))
    })
}

fn of_task(pipeline: &Spec, node: Node, task: &PipelineTaskSpec) -> Settings {
    let levels = || levels(node);
    let waits_for = levels().flat_map(|(node, _)| node.waits_for());
    let after: BTreeSet<&str> = waits_for.filter_map(|own| name(pipeline, own)).collect();
    let conditions = levels().filter_map(|(node, task)| {
        let inputs = task.inputs.iter().flat_map(|inputs| inputs.parameters.keys());
        Some(inputs.fold(task.condition()?.to_owned(), |text, input| {
            let reference = format!("inputs.parameter_values['{input}']");
            if text.contains(&reference) {
                text.replace(&reference, &source(node, input))
            } else {
                text
            }
        }))
    });
    let loops = || levels().filter(|(_, task)| task.iterator.is_some());
    let items = loops().map(|(node, task)| match &task.iterator {
        Some(Loop::ParameterIterator(own)) => match own.items.as_ref()?.kind.as_ref()? {
            Items::Raw(text) => Some(serde_json::from_str(text).unwrap_or_else(|_| json!(text))),
            Items::InputParameter(input) => Some(source(node, input).into()),
        },
        Some(Loop::ArtifactIterator(own)) => to_json(own).ok(),
        None => None,
    });
    let limit =
        |task: &PipelineTaskSpec| task.iterator_policy.map_or(0, |own| own.parallelism_limit);
    let limits: Vec<i32> = loops().map(|(_, task)| limit(task)).collect();
    let retry = levels()
        .find_map(|(_, task)| task.retry_policy.as_ref().filter(|own| own.max_retry_count > 0));
    let caching = task.caching_options.as_ref().filter(|own| own.enable_cache);
    let ignores_failure = levels().any(|(_, task)| task.ignores_upstream_failure());

    let mut settings = Settings::default();
    settings.set("after", json!(after));
    settings.set("conditions", conditions.collect());
    settings.set("loops", items.collect());
    settings.set("parallelism", json!(limits.iter().any(|limit| *limit > 0).then_some(&limits)));
    settings.set("retry", json!(retry.and_then(|own| to_json(own).ok())));
    settings.set("caching", caching.is_some().into());
    settings
        .set("cacheKey", json!(caching.map(|own| &own.cache_key).filter(|key| !key.is_empty())));
    settings.set("ignoreUpstreamFailure", ignores_failure.into());
    let executor = pipeline.callee(task).and_then(|component| pipeline.executor_of(component));
    match executor.and_then(|(label, _)| pipeline.executors().get(label)?.spec.as_ref()) {
        Some(Executor::Container(own)) => settings.set("packages", json!(packages(&own.command))),
        Some(Executor::Importer(own)) => {
            settings.set("importer", json!(to_json(own).ok()));
            settings.set("uri", source(node, "uri").into());
        }
        _ => {}
    }
    settings
}

/// The node's task, and then each task above it.
fn levels(node: Node<'_>) -> impl Iterator<Item = (Node<'_>, &PipelineTaskSpec)> {
    let nodes = successors(Some(node), |node| node.parent()).filter(|node| !node.is_iteration());
    nodes.filter_map(|node| Some((node, node.task()?)))
}

fn last_in<'p>(
    pipeline: &'p Spec,
    task: &PipelineTaskSpec,
) -> Option<(&'p str, &'p PipelineTaskSpec)> {
    let tasks = &kfpod_spec::dag_of(pipeline.callee(task)?)?.tasks;
    tasks.iter().next_back().map(|(name, task)| (name.as_str(), task))
}

/// A loop, a branch or an inner pipeline goes by the name of a task in it.
fn name<'r>(pipeline: &'r Spec, node: Node<'r>) -> Option<&'r str> {
    let own = (node.path().rsplit('/').next()?, node.task()?);
    successors(Some(own), |(_, task)| last_in(pipeline, task)).last().map(|(name, _)| name)
}

/// Where an input of the node has its value from, followed up through the DAGs above it.
fn source(node: Node, input: &str) -> String {
    let (mut input, mut selectors) = (input, String::new());
    for (_, task) in levels(node) {
        if matches!(&task.iterator, Some(Loop::ParameterIterator(own)) if own.item_input == input) {
            return format!("item{selectors}");
        }
        let Some(argument) = task.inputs.as_ref().and_then(|own| own.parameters.get(input)) else {
            break;
        };
        if !argument.parameter_expression_selector.is_empty() {
            selectors = format!(" | {}{selectors}", argument.parameter_expression_selector);
        }
        match &argument.kind {
            Some(Kind::ComponentInputParameter(outer)) => input = outer,
            Some(Kind::TaskOutputParameter(own)) => {
                let output = format!("{}.{}", own.producer_task, own.output_parameter_key);
                return kfpod_pipeline::without_group_numbers(&output) + &selectors;
            }
            _ => {
                let written = json!(to_json(argument).ok());
                return written.pointer("/runtimeValue/constant").unwrap_or(&written).to_string();
            }
        }
    }
    format!("{input}{selectors}")
}

/// What the SDK's script installs before it runs a Python component, but for the SDK's own needs.
fn packages(command: &[String]) -> BTreeSet<&str> {
    let scripts = command.iter().filter(|word| word.trim_end().ends_with(r#""$0" "$@""#));
    let installs = scripts.filter_map(|script| Some(script.split_once("pip install")?.1));
    let is_sdks = |word: &str| {
        ["-", "kfp==", "typing-extensions>=3.7.4,<5;"].iter().any(|start| word.starts_with(start))
    };
    installs
        .flat_map(|rest| rest.split('\'').skip(1).step_by(2))
        .filter(|word| !is_sdks(word))
        .collect()
}
