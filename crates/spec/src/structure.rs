//! Checks that a pipeline's graph can be walked, whatever the values.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use kfpod_document::Fault;
use kfpod_types::FieldPath;
use kfpod_types::ml_pipelines::component_spec::Implementation;
use kfpod_types::ml_pipelines::task_inputs_spec::input_parameter_spec::Kind;
use kfpod_types::ml_pipelines::{ComponentSpec, DagSpec, PipelineTaskSpec};

use crate::suggestion::Suggestions;
use crate::{Spec, paths};

/// How deep DAGs may nest.
const MAX_DEPTH: usize = 64;

/// Returns the order of the tasks of each DAG that the root reaches.
pub(crate) fn check(
    pipeline: &Spec,
    faults: &mut Vec<Fault>,
) -> BTreeMap<Option<String>, Vec<String>> {
    let mut checker = Checker {
        pipeline,
        faults,
        callers: Vec::new(),
        heights: HashMap::new(),
        order: BTreeMap::new(),
        suggestions: Suggestions::default(),
    };
    checker.component(None, &pipeline.root);
    checker.order
}

struct Checker<'a> {
    pipeline: &'a Spec,
    faults: &'a mut Vec<Fault>,
    /// The components on the way from the root to the one being checked.
    callers: Vec<&'a str>,
    /// How many levels each checked component has.
    heights: HashMap<&'a str, usize>,
    order: BTreeMap<Option<String>, Vec<String>>,
    suggestions: Suggestions,
}

impl<'a> Checker<'a> {
    fn component(&mut self, name: Option<&'a str>, component: &'a ComponentSpec) -> usize {
        match &component.implementation {
            Some(Implementation::Dag(dag)) => {
                let order = self.task_order(name, dag);
                self.order.insert(name.map(str::to_owned), order);
                return 1 + dag
                    .tasks
                    .iter()
                    .map(|(task, spec)| self.call(name, task, spec))
                    .max()
                    .unwrap_or(0);
            }
            Some(Implementation::ExecutorLabel(label))
                if self.pipeline.executors.contains_key(label) => {}
            Some(Implementation::ExecutorLabel(label)) => {
                let known = self.pipeline.executors.keys().map(String::as_str);
                let message = format!(
                    "deploymentSpec has no executor {label:?}{}",
                    self.suggestions.next(label, known)
                );
                self.fault(paths::component(name).field("executorLabel"), message);
            }
            None => self
                .fault(paths::component(name), "has neither a dag nor an executorLabel".to_owned()),
        }
        0
    }

    fn call(&mut self, dag: Option<&str>, task: &str, spec: &'a PipelineTaskSpec) -> usize {
        let name = spec.component_ref.as_ref().map_or("", |component| &component.name);
        let known_height = self.heights.get(name).copied();
        let message = match self.pipeline.message.components.get(name) {
            None => {
                let known = self.pipeline.message.components.keys().map(String::as_str);
                format!(
                    "the pipeline has no component {name:?}{}",
                    self.suggestions.next(name, known)
                )
            }
            Some(_) if self.callers.contains(&name) => {
                let cycle: Vec<&str> = self
                    .callers
                    .iter()
                    .copied()
                    .skip_while(|caller| *caller != name)
                    .chain([name])
                    .collect();
                format!("the component {name:?} holds itself: {}", cycle.join(" calls "))
            }
            Some(_) if self.callers.len() + known_height.unwrap_or(0) >= MAX_DEPTH => {
                format!("DAGs nest past the limit of {MAX_DEPTH} levels")
            }
            Some(component) => {
                return known_height.unwrap_or_else(|| {
                    self.callers.push(name);
                    let height = self.component(Some(name), component);
                    self.callers.pop();
                    self.heights.insert(name, height);
                    height
                });
            }
        };
        self.fault(paths::task(dag, task).field("componentRef").field("name"), message);
        0
    }

    /// Each task comes after those that it needs, and otherwise by name.
    fn task_order(&mut self, name: Option<&str>, dag: &'a DagSpec) -> Vec<String> {
        let mut waiting: BTreeMap<&str, usize> = BTreeMap::new();
        let mut followers: HashMap<&str, Vec<&str>> = HashMap::new();
        for (task, spec) in &dag.tasks {
            for (index, needed) in spec
                .dependent_tasks
                .iter()
                .enumerate()
                .filter(|(_, needed)| !dag.tasks.contains_key(*needed))
            {
                let message = format!(
                    "this DAG has no task {needed:?}{}",
                    self.suggestions.next(needed, dag.tasks.keys().map(String::as_str))
                );
                self.fault(paths::task(name, task).field("dependentTasks").index(index), message);
            }
            let needed: BTreeSet<&str> =
                self.needs(spec).filter(|needed| dag.tasks.contains_key(*needed)).collect();
            needed.iter().for_each(|needed| followers.entry(needed).or_default().push(task));
            waiting.insert(task, needed.len());
        }

        let mut ready: BTreeSet<&str> =
            waiting.iter().filter(|(_, count)| **count == 0).map(|(task, _)| *task).collect();
        let mut order = Vec::new();
        while let Some(task) = ready.pop_first() {
            order.push(task.to_owned());
            for follower in followers.remove(task).unwrap_or_default() {
                let count = waiting.entry(follower).or_insert(1);
                *count -= 1;
                ready.extend((*count == 0).then_some(follower));
            }
        }
        let stuck: Vec<&str> = waiting
            .into_iter()
            .filter(|(_, count)| *count > 0)
            .map(|(task, _)| task)
            .take(10)
            .collect();
        if let Some(first) = stuck.first() {
            self.fault(
                paths::task(name, first),
                format!(
                    "these tasks can never start, since they wait in a cycle: {}",
                    stuck.join(", ")
                ),
            );
        }
        order
    }

    /// The tasks that one waits for, or whose outputs it or its config reads.
    fn needs(&self, spec: &'a PipelineTaskSpec) -> impl Iterator<Item = &'a str> + use<'a> {
        let executor =
            self.pipeline.callee(spec).and_then(|callee| self.pipeline.executor_of(callee));
        let parameters = executor.and_then(|(label, _)| self.pipeline.config_parameters.get(label));
        let of_config =
            parameters.into_iter().flatten().filter_map(|(_, parameter)| match &parameter.kind {
                Some(Kind::TaskOutputParameter(output)) => Some(output.producer_task.as_str()),
                _ => None,
            });
        spec.upstream_tasks().chain(of_config)
    }

    fn fault(&mut self, path: FieldPath, message: String) {
        self.faults.push(Fault::new(message).at(self.pipeline.locate(&path)).under(path));
    }
}
