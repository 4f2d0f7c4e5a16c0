//! Follows a pipeline's values through its DAGs, down to every task that runs a container.

mod bind;
mod budget;
mod call;
pub(crate) mod condition;
mod fill;
mod loops;
mod outputs;
mod run_values;
mod scope;
mod task;

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use kfpod_driver::{Code, Resolved, Severity};
use kfpod_types::FieldPath;
use kfpod_types::ml_pipelines::component_spec::Implementation;
use kfpod_types::ml_pipelines::pipeline_deployment_config::executor_spec::Spec as Executor;
use kfpod_types::ml_pipelines::pipeline_task_spec::Iterator;
use kfpod_types::ml_pipelines::{DagSpec, PipelineTaskSpec};
use kfpod_types::prost::Message;
use serde_json::Value;

pub(crate) use budget::Budget;
use budget::too_large;
pub(crate) use call::Call;
pub(crate) use outputs::claim_suffix;
pub(crate) use run_values::run_value;
pub(crate) use scope::{Artifact, Bindings, Bound, Ended, Flaw, Route, Scope};
pub(crate) use task::{Action, Task, parameters_of};

use crate::arguments::Typed;
use crate::outline::child_path;
use crate::stages::Workflow;
use crate::{Arguments, Cause, Open, Pipeline, Problem, Problems, Stage};

/// How many calls of a component loops and shared DAGs may multiply into.
pub(crate) const MAX_CALLS: usize = 200_000;

pub(crate) fn too_many_calls() -> Problems {
    too_large(format!(
        "its loops and inner pipelines multiply past the limit of {MAX_CALLS} task runs"
    ))
}

/// The tasks of one run.
#[derive(Debug, Default)]
pub(crate) struct Walk<'p> {
    /// Each iteration of each task that has a container, after those that it needs. Tasks that the
    /// arguments skip are here too, once each.
    pub(crate) tasks: Vec<Task<'p>>,
    /// On a backend, one call of each task that is written in the file: the first that is not skipped.
    pub(crate) calls: Vec<Call<'p>>,
    /// The values that the run gives the pipeline's inputs.
    pub(crate) given_inputs: BTreeMap<String, Resolved>,
    /// What each task gets whose condition is known only at run time, by the task's path.
    pub(crate) undecided: HashMap<String, BTreeMap<&'p str, Resolved>>,
    /// How many iterations each loop has that can run, by its path. `None` if that is not known.
    pub(crate) loops: HashMap<String, Option<usize>>,
    /// Faults in the wiring of what can run.
    pub(crate) problems: Vec<Problem>,
    /// Faults in the wiring of what the arguments skip.
    pub(crate) skipped_problems: Vec<Problem>,
}

impl Pipeline {
    /// Resolves every task's inputs, as the author meant them or as the `workflow` gets them. It
    /// fails only on a bad argument, or past a limit.
    pub(crate) fn walk<'p>(
        &'p self,
        arguments: &Arguments,
        workflow: Option<&Workflow<'p>>,
        work_limit: Option<&crate::WorkLimit>,
    ) -> Result<Walk<'p>, Problems> {
        let mut walker = Walker {
            pipeline: self,
            workflow,
            arguments: arguments.typed(self)?,
            walk: Walk::default(),
            calls: 0,
            first_calls: HashMap::new(),
            written: HashMap::new(),
            budget: Budget::within(work_limit),
        };
        let root = Call {
            path: self.root_path(),
            name: "root",
            dag: None,
            spec: None,
            component_name: None,
            component: &self.root,
            is_skipped: false,
            is_undecided: false,
            is_parallel: false,
            has_retries: false,
        };
        let mut inputs = walker.root_inputs(&root);
        walker.root_inputs_on_backend(&root, &mut inputs);
        walker.walk.given_inputs = walker.arguments.inputs.clone();
        let scope = Rc::new(Scope { inputs: inputs.clone(), ..Default::default() });
        walker.run(&scope, &root, inputs);
        if walker.calls > MAX_CALLS {
            return Err(too_many_calls());
        }
        walker.budget.check().map(|()| walker.walk)
    }
}

pub(crate) struct Walker<'w, 'p> {
    pub(crate) pipeline: &'p Pipeline,
    pub(crate) workflow: Option<&'w Workflow<'p>>,
    arguments: Typed,
    walk: Walk<'p>,
    calls: usize,
    /// The constants, defaults and lists of items that no call changes, which all calls share.
    written: HashMap<FieldPath, Bound>,
    /// Indices into [`Walk::calls`], by DAG and task.
    first_calls: HashMap<(Option<&'p str>, &'p str), usize>,
    budget: Budget,
}

impl<'p> Walker<'_, 'p> {
    pub(crate) fn report(&mut self, call: &Call, problem: Problem) {
        let problems =
            if call.is_skipped { &mut self.walk.skipped_problems } else { &mut self.walk.problems };
        if self.budget.spend(size_of::<Problem>() + 1000) {
            problems.push(problem.of_task(&call.path));
        }
    }

    fn is_over_limit(&self) -> bool {
        self.calls > MAX_CALLS || self.budget.is_spent()
    }

    /// Runs a component with its complete inputs, and returns its outputs.
    fn run(
        &mut self,
        scope: &Rc<Scope<'p>>,
        call: &Call<'p>,
        inputs: Bindings<'p>,
    ) -> Bindings<'p> {
        self.calls += 1;
        self.budget.add_overhead(2000);
        self.budget.spend(call.path.len() + 100 * inputs.parameters.len());
        let mut outputs =
            match call.own_component(self.pipeline).and_then(|own| own.implementation.as_ref()) {
                Some(Implementation::Dag(dag)) => self.run_dag(call, dag, inputs),
                Some(Implementation::ExecutorLabel(label)) => {
                    self.run_executor(scope, call, label, inputs)
                }
                None => Bindings::default(),
            };
        self.take_given(call, &mut outputs);
        outputs
    }

    fn take_given(&mut self, call: &Call, outputs: &mut Bindings) {
        self.budget.spend((call.path.len() + 200) * outputs.parameters.len());
        for (key, output) in &mut outputs.parameters {
            if let Some(given) = self.arguments.output(&call.path, key).filter(|_| !call.is_skipped)
            {
                *output = Bound {
                    flaw: output.flaw.take().filter(|flaw| flaw.severity > Severity::Note),
                    ..given.clone().into()
                };
            }
        }
    }

    fn run_executor(
        &mut self,
        scope: &Rc<Scope<'p>>,
        call: &Call<'p>,
        label: &'p str,
        inputs: Bindings<'p>,
    ) -> Bindings<'p> {
        let mut outputs = outputs::declared(call);
        match self.pipeline.executors.get(label).and_then(|executor| executor.spec.as_ref()) {
            Some(Executor::Container(container)) => {
                // Whoever uses the task does work in proportion to these. A pod takes many times the
                // memory of the config that describes it.
                let config_bytes = self.pipeline.configs.get(label).map_or(0, Message::encoded_len);
                self.budget.spend(10 * config_bytes);
                // A command is only searched, until a pod is composed with it.
                self.budget.spend(container.encoded_len() / 16);
                let words = container.command.len() + container.args.len() + container.env.len();
                self.budget.spend(words * Budget::BYTES_OF_A_VALUE);
                let mut task = Task {
                    pipeline: self.pipeline,
                    scope: scope.clone(),
                    call: call.clone(),
                    inputs,
                    label,
                    container,
                    claim_name: None,
                };
                if task.action() == Action::CreateClaim {
                    outputs.parameters.insert(
                        "name",
                        outputs::claim_name(call, &task.inputs, self.workflow.is_some()),
                    );
                    self.take_given(call, &mut outputs);
                    task.claim_name = outputs.parameters.get("name").map(|name| name.value.clone());
                }
                self.walk.tasks.push(task);
            }
            Some(Executor::Importer(importer)) => {
                for artifact in outputs.artifacts.values_mut() {
                    artifact.is_in_workspace = importer.download_to_workspace;
                }
                self.import(scope, call, (label, importer), &inputs, &mut outputs);
            }
            _ => {}
        }
        outputs
    }

    fn run_dag(&mut self, call: &Call<'p>, dag: &'p DagSpec, inputs: Bindings<'p>) -> Bindings<'p> {
        let scope = Rc::new(Scope { dag: call.component_name, inputs, ..Default::default() });
        let pipeline = self.pipeline;
        for (name, spec) in pipeline.tasks_of(call.component_name) {
            let component_name =
                spec.component_ref.as_ref().map(|component| component.name.as_str());
            let component_name = component_name
                .map(|own| self.workflow.map_or(own, |workflow| workflow.spec_of(own)));
            let Some(component) = pipeline.component(component_name) else { continue };
            if self.is_over_limit() {
                return Bindings::default();
            }
            let task = Call {
                path: child_path(&call.path, name),
                has_retries: call.has_retries || spec.retry_policy.is_some(),
                name,
                dag: call.component_name,
                spec: Some(spec),
                component_name,
                component,
                ..*call
            };
            let ended = self.run_task(&scope, task, spec);
            scope.ended.borrow_mut().insert(name, ended);
        }
        self.dag_outputs(call, dag, &scope)
    }

    fn run_task(
        &mut self,
        scope: &Rc<Scope<'p>>,
        mut call: Call<'p>,
        spec: &'p PipelineTaskSpec,
    ) -> Ended<'p> {
        // Argo leaves out a task that comes after a skipped one, with its driver.
        let is_omitted = self.workflow.is_some()
            && !call.is_skipped
            && !spec.ignores_upstream_failure()
            && spec.upstream_tasks().any(|task| {
                scope.ended.borrow().get(task).is_some_and(|ended| ended.is_taken == Some(false))
            });
        call.is_skipped |= is_omitted;
        self.record(&call);
        let mut passed = self.passed(scope, &call);
        let is_taken =
            if call.is_skipped { Some(!is_omitted) } else { self.condition(&call, spec, &passed) };
        if is_taken.is_none() {
            let inputs = passed.parameters.iter().map(|(name, bound)| (*name, bound.value.clone()));
            self.walk.undecided.insert(call.path.clone(), inputs.collect());
            call.is_undecided = true;
        }
        if is_taken == Some(false) {
            skip(&mut call, &mut passed);
        }
        let mut outputs = match &spec.iterator {
            None => {
                let inputs = self.complete(&call, passed);
                self.run(scope, &call, inputs)
            }
            Some(Iterator::ParameterIterator(iterator)) => {
                self.run_loop(scope, call.clone(), iterator, passed)
            }
            Some(Iterator::ArtifactIterator(iterator)) => {
                let path = call.field().field("artifactIterator");
                let problem = match self.workflow {
                    Some(_) => Problem::failure(
                        Stage::Compile,
                        Cause::ArtifactLoop,
                        path,
                        "KFP's own backend has no loops over artifacts",
                    ),
                    None => Problem::new(
                        Severity::Note,
                        Cause::ArtifactLoop,
                        path,
                        "the loop runs over artifacts",
                    ),
                };
                self.report(&call, problem);
                let list = iterator
                    .items
                    .as_ref()
                    .and_then(|items| passed.artifacts.get(items.input_artifact.as_str()));
                passed.artifacts.insert(&iterator.item_input, list.cloned().unwrap_or_default());
                self.record_loop(&call, None);
                self.run_iteration(scope, &call, "*", true, passed);
                outputs::declared(&call)
            }
        };
        self.outputs_on_backend(&call, spec, &mut outputs);
        Ended { outputs, is_taken }
    }

    fn record_loop(&mut self, call: &Call, iterations: Option<usize>) {
        if !call.is_skipped {
            self.walk.loops.insert(call.path.clone(), iterations);
        }
    }

    fn record(&mut self, call: &Call<'p>) {
        if self.workflow.is_none() {
            return;
        }
        let calls = &mut self.walk.calls;
        let index = *self.first_calls.entry((call.dag, call.name)).or_insert(calls.len());
        match calls.get_mut(index) {
            None => calls.push(call.clone()),
            Some(first) if first.is_skipped && !call.is_skipped => *first = call.clone(),
            Some(_) => {}
        }
    }

    /// Whether the task runs. `None` if that is not known before the run.
    fn condition(
        &mut self,
        call: &Call<'p>,
        spec: &PipelineTaskSpec,
        passed: &Bindings,
    ) -> Option<bool> {
        let Some(condition) = spec.condition() else { return Some(true) };
        // Reading a condition takes far longer than copying it.
        self.budget.spend(10 * condition.len());
        let (missing, budget) = (RefCell::new(None), RefCell::new(&mut self.budget));
        let input = |name: &str| match passed.parameters.get(name).map(|bound| &bound.value) {
            Some(Resolved::Value(value)) if !budget.borrow().is_spent() => {
                budget.borrow_mut().spend_on(value);
                Some(Value::clone(value))
            }
            None if call.input(name).is_none() => missing.replace(Some(name.to_owned())).and(None),
            _ => None,
        };
        let answer = condition::evaluate(condition, &input);
        let path = || call.field().field("triggerPolicy").field("condition");
        if let Some(name) = missing.take() {
            self.report(
                call,
                Problem::error(
                    Code::BadReference,
                    path(),
                    format!("the task has no input {name:?}"),
                ),
            );
        }
        answer.unwrap_or_else(|rest| {
            let rest: String = rest.chars().take(40).collect();
            let message =
                format!("cannot be evaluated from {rest:?} on, so the branch is taken to run");
            self.report(
                call,
                Problem::new(Severity::Warning, Cause::UnreadCondition, path(), message),
            );
            None
        })
    }
}

/// The values that come into a branch which does not run say nothing about those with which it does.
fn skip(call: &mut Call, passed: &mut Bindings) {
    call.is_skipped = true;
    for (name, bound) in
        passed.parameters.iter_mut().filter(|(name, _)| !call.passes_constant(name))
    {
        *bound = Bound { is_invalid: bound.is_invalid, ..skipped_value(name).into() };
    }
}

fn skipped_value(name: &str) -> Resolved {
    Open::Other(format!("{name} in a branch that does not run")).unknown()
}
