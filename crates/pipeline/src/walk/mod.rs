//! Follows a pipeline's values through its DAGs, down to every task that runs a container.

mod backend;
mod bind;
mod call;
pub(crate) mod condition;
mod fill;
mod loops;
mod outputs;
mod run_values;
mod scope;
mod task;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
use kfpod_driver::{Code, Resolved, Severity};
use kfpod_spec::{MAX_CALLS, Spec, TaskKind, TaskPath, TooManyCalls};
use kfpod_types::FieldPath;
use kfpod_types::ml_pipelines::component_spec::Implementation;
use kfpod_types::ml_pipelines::parameter_type::ParameterTypeEnum as Type;
use kfpod_types::ml_pipelines::pipeline_deployment_config::executor_spec::Spec as Executor;
use kfpod_types::ml_pipelines::pipeline_task_spec::Iterator as Items;
use kfpod_types::ml_pipelines::{DagSpec, PipelineTaskSpec};
use kfpod_types::prost::Message;

pub(crate) use backend::{Backend, Log, Semantics};
pub(crate) use call::Call;
pub(crate) use outputs::claim_suffix;
pub(crate) use run_values::run_value;
pub(crate) use scope::{Artifact, Bindings, Bound, Deferred, Ended, Route, Scope, keep_worse};
pub(crate) use task::Task;

use crate::arguments::Typed;
use crate::budget::Budget;
use crate::violation::Ineffective;
use crate::{Error, Problem, Stage, Unresolved, Violation};

/// The tasks of one run.
#[derive(Debug)]
pub(crate) struct Walk<'p> {
    pub(crate) pipeline: &'p Spec,
    /// Each call of a task and each iteration of a loop, after those above it and those that it needs.
    /// What the arguments skip is here too, once.
    pub(crate) steps: Vec<Step<'p>>,
    /// The indices of the steps that [`Self::first_calls`] gives.
    firsts: Vec<usize>,
    /// The calls that have a container, with their inputs.
    pub(crate) tasks: Vec<Task<'p>>,
    /// The values that the run gives the pipeline's inputs.
    pub(crate) given_inputs: BTreeMap<String, Resolved>,
    /// What each task gets whose condition is known only at run time.
    pub(crate) undecided: HashMap<TaskPath, BTreeMap<&'p str, Resolved>>,
    /// How many iterations each loop has that can run. `None` if that is not known.
    pub(crate) loops: HashMap<TaskPath, Option<usize>>,
    /// Faults in the wiring of what can run.
    pub(crate) problems: Vec<Problem>,
    /// Faults in the wiring of what the arguments skip.
    pub(crate) skipped_problems: Vec<Problem>,
}

/// A call, and its place among the others. The numbers are indices into [`Walk::steps`].
#[derive(Debug)]
pub(crate) struct Step<'p> {
    /// As it was before its own condition was evaluated.
    pub(crate) call: Call<'p>,
    pub(crate) parent: Option<usize>,
    pub(crate) waits_for: Vec<usize>,
    pub(crate) is_iteration: bool,
    /// `None` if its condition is known only at run time.
    pub(crate) is_taken: Option<bool>,
}

impl<'p> Walk<'p> {
    /// Resolves every task's inputs. It fails only past a limit.
    pub(crate) fn new(
        pipeline: &'p Spec,
        arguments: Typed,
        backend: &dyn Backend<'p>,
        budget: Budget,
    ) -> Result<Self, Error> {
        let (steps, tasks, undecided, loops, problems, skipped_problems) = Default::default();
        let given_inputs = arguments.inputs.clone();
        let outcome = |problem, is_skipped| backend.outcome(problem, is_skipped);
        let mut walker = Walker {
            pipeline,
            backend,
            semantics: backend.semantics(),
            log: Log { outcome: &outcome, problems: Default::default(), budget },
            arguments,
            walk: Walk {
                pipeline,
                steps,
                firsts: Vec::new(),
                tasks,
                given_inputs,
                undecided,
                loops,
                problems,
                skipped_problems,
            },
            calls: 0,
            parent: None,
            without_scope: Vec::new(),
            no_scope: Arc::default(),
            written: HashMap::default(),
        };
        let root = Call::root(pipeline);
        let mut inputs = walker.root_inputs(&root);
        backend.root_inputs(&root, &mut inputs);
        let scope = Scope { inputs: inputs.clone(), ..Default::default() };
        walker.run(&scope, &root, inputs);
        walker.share(scope, 0);
        if walker.calls > MAX_CALLS {
            return Err(TooManyCalls.into());
        }
        walker.log.budget.check()?;
        let [problems, skipped_problems] = walker.log.problems;
        Ok(Self { problems, skipped_problems, firsts: firsts(&walker.walk.steps), ..walker.walk })
    }

    pub(crate) fn tasks(&self, kind: TaskKind) -> impl Iterator<Item = &Task<'p>> {
        self.tasks.iter().filter(move |task| task.kind() == kind)
    }

    /// One call of each task that is written in the file: the first that is not skipped.
    pub(crate) fn first_calls(&self) -> impl Iterator<Item = &Call<'p>> {
        self.firsts.iter().map(|&index| &self.steps[index].call)
    }
}

fn firsts(steps: &[Step]) -> Vec<usize> {
    let (mut firsts, mut positions) = (Vec::<usize>::new(), HashMap::default());
    for (index, Step { call, .. }) in
        steps.iter().enumerate().filter(|(_, step)| !step.is_iteration)
    {
        let position = *positions.entry((call.dag, call.name)).or_insert(firsts.len());
        match firsts.get_mut(position) {
            None => firsts.push(index),
            Some(first) if steps[*first].call.is_skipped && !call.is_skipped => *first = index,
            Some(_) => {}
        }
    }
    firsts
}

struct Walker<'w, 'p> {
    pipeline: &'p Spec,
    backend: &'w dyn Backend<'p>,
    semantics: Semantics,
    log: Log<'w>,
    arguments: Typed,
    walk: Walk<'p>,
    calls: usize,
    /// The step that is being walked.
    parent: Option<usize>,
    /// The indices of the tasks whose DAG is still being walked. Until it ends they have `no_scope`.
    without_scope: Vec<usize>,
    no_scope: Arc<Scope<'p>>,
    /// The constants, defaults and lists of items that no call changes, which all calls share.
    written: HashMap<FieldPath, Bound>,
}

impl<'p> Walker<'_, 'p> {
    /// Gives a finished scope to the tasks that have been found since there were `start` without one.
    fn share(&mut self, scope: Scope<'p>, start: usize) {
        let scope = Arc::new(scope);
        for index in self.without_scope.drain(start..) {
            self.walk.tasks[index].scope = scope.clone();
        }
    }

    /// Adds a step under the current one, and makes it the current one.
    fn enter(&mut self, call: &Call<'p>, waits_for: Vec<usize>, is_iteration: bool) -> usize {
        let (index, call) = (self.walk.steps.len(), call.clone());
        let parent = self.parent.replace(index);
        self.log.budget.spend(size_of_val(waits_for.as_slice()));
        self.walk.steps.push(Step { call, parent, waits_for, is_iteration, is_taken: Some(true) });
        index
    }

    fn leave(&mut self, step: usize) {
        self.parent = self.walk.steps[step].parent;
    }

    fn is_over_limit(&self) -> bool {
        self.calls > MAX_CALLS || self.log.budget.is_spent()
    }

    /// Runs a component with its complete inputs, and returns its outputs.
    fn run(&mut self, scope: &Scope<'p>, call: &Call<'p>, inputs: Bindings<'p>) -> Bindings<'p> {
        self.calls += 1;
        self.log.budget.add_overhead(2000);
        self.log.budget.spend(call.path.len() + 100 * inputs.parameters.len());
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
        self.log.budget.spend((call.path.len() + 200) * outputs.parameters.len());
        for (key, output) in &mut outputs.parameters {
            if let Some(given) = self.arguments.output(&call.path, key).filter(|_| !call.is_skipped)
            {
                *output = Bound {
                    deferred: output
                        .deferred
                        .take()
                        .filter(|deferred| deferred.severity > Severity::Note),
                    ..given.clone().into()
                };
            }
        }
    }

    fn run_executor(
        &mut self,
        scope: &Scope<'p>,
        call: &Call<'p>,
        label: &'p str,
        inputs: Bindings<'p>,
    ) -> Bindings<'p> {
        let mut outputs = outputs::declared(call);
        match self.pipeline.executors().get(label).and_then(|executor| executor.spec.as_ref()) {
            Some(Executor::Container(container)) => {
                // Whoever uses the task does work in proportion to these. A pod takes many times the
                // memory of the config that describes it.
                let config_bytes =
                    self.pipeline.configs().get(label).map_or(0, Message::encoded_len);
                self.log.budget.spend(10 * config_bytes);
                // A command is only searched, until a pod is composed with it.
                self.log.budget.spend(container.encoded_len() / 16);
                let words = container.command.len() + container.args.len() + container.env.len();
                self.log.budget.spend(words * Budget::BYTES_OF_A_VALUE);
                let mut task = Task {
                    pipeline: self.pipeline,
                    scope: self.no_scope.clone(),
                    call: call.clone(),
                    inputs,
                    label,
                    container,
                    claim_name: None,
                };
                if task.kind() == TaskKind::CreateClaim {
                    outputs.parameters.insert(
                        "name",
                        outputs::claim_name(call, &task.inputs, self.semantics.passes_text),
                    );
                    self.take_given(call, &mut outputs);
                    task.claim_name = outputs.parameters.get("name").map(|name| name.value.clone());
                }
                self.without_scope.push(self.walk.tasks.len());
                self.walk.tasks.push(task);
            }
            Some(Executor::Importer(importer)) => {
                for artifact in outputs.artifacts.values_mut() {
                    artifact.is_in_workspace = importer.download_to_workspace;
                }
                self.backend.import(
                    &mut self.log,
                    scope,
                    call,
                    (label, importer),
                    &inputs,
                    &mut outputs,
                );
            }
            _ => {}
        }
        outputs
    }

    fn run_dag(&mut self, call: &Call<'p>, dag: &'p DagSpec, inputs: Bindings<'p>) -> Bindings<'p> {
        let mut scope = Scope { dag: call.component_name, inputs, ..Default::default() };
        let (pipeline, start) = (self.pipeline, self.without_scope.len());
        for (name, spec) in pipeline.tasks_of(call.component_name) {
            let component_name =
                spec.component_ref.as_ref().map(|component| component.name.as_str());
            let component_name = component_name.map(|own| self.backend.spec_of(own));
            let Some(component) = pipeline.component(component_name) else { continue };
            if self.is_over_limit() {
                return Bindings::default();
            }
            let task = Call {
                path: call.path.child(name),
                has_retries: call.has_retries || spec.retry_policy.is_some(),
                name,
                dag: call.component_name,
                spec: Some(spec),
                component_name,
                component,
                ..*call
            };
            let ended = self.run_task(&scope, task, spec);
            scope.ended.insert(name, ended);
        }
        let outputs = self.dag_outputs(call, dag, &scope);
        self.share(scope, start);
        outputs
    }

    fn run_task(
        &mut self,
        scope: &Scope<'p>,
        mut call: Call<'p>,
        spec: &'p PipelineTaskSpec,
    ) -> Ended<'p> {
        let upstream = || spec.upstream_tasks().filter_map(|task| scope.ended.get(task));
        let is_omitted = self.semantics.omits_followers
            && !call.is_skipped
            && !spec.ignores_upstream_failure()
            && upstream().any(|ended| ended.is_taken == Some(false));
        call.is_skipped |= is_omitted;
        let mut waits_for: Vec<usize> = upstream().map(|ended| ended.step).collect();
        waits_for.sort_unstable();
        waits_for.dedup();
        let step = self.enter(&call, waits_for, false);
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
            Some(Items::ParameterIterator(iterator)) => {
                self.run_loop(scope, call.clone(), iterator, passed)
            }
            Some(Items::ArtifactIterator(iterator)) => {
                let path = call.field().field("artifactIterator");
                self.log
                    .report(&call, Problem::failure(Stage::Compile, Violation::ArtifactLoop, path));
                let list = iterator
                    .items
                    .as_ref()
                    .and_then(|items| passed.artifacts.get(items.input_artifact.as_str()));
                passed.artifacts.insert(&iterator.item_input, list.cloned().unwrap_or_default());
                self.record_loop(&call, None);
                self.run_iteration(scope, &call, None, true, passed);
                outputs::declared(&call)
            }
        };
        self.backend.outputs(&call, spec, &mut outputs);
        self.walk.steps[step].is_taken = is_taken;
        self.leave(step);
        Ended { outputs, is_taken, step }
    }

    fn record_loop(&mut self, call: &Call, iterations: Option<usize>) {
        if !call.is_skipped {
            self.walk.loops.insert(call.path.clone(), iterations);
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
        self.log.budget.spend(10 * condition.len());
        let passes_text = self.semantics.passes_text;
        let (missing, budget) = (RefCell::new(None), RefCell::new(&mut self.log.budget));
        let input = |name: &str| match passed.parameters.get(name).map(|bound| &bound.value) {
            Some(Resolved::Value(value)) if !budget.borrow().is_spent() => {
                budget.borrow_mut().spend_on(value);
                // A stock driver turns what a string input gets into text first.
                let is_text = passes_text
                    && call.input(name).is_some_and(|input| input.declared_type() == Type::String);
                match &**value {
                    other if is_text && !other.is_string() => Some(other.to_string().into()),
                    other => Some(other.clone()),
                }
            }
            None if call.input(name).is_none() => missing.replace(Some(name.to_owned())).and(None),
            _ => None,
        };
        let answer = condition::evaluate(condition, &input);
        let path = || call.field().field("triggerPolicy").field("condition");
        let refusal = self.backend.condition(condition, &input, path());
        if let Some(problem) = refusal {
            self.log.report(call, problem);
            return None;
        }
        if let Some(name) = missing.take() {
            self.log.report(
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
            self.log.report(call, Problem::loss(Ineffective::UnreadCondition(rest), path()));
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
    Unresolved::Other(format!("{name} in a branch that does not run")).unknown()
}
