//! What the walk asks of whoever runs the pipeline.

use kfpod_driver::Severity;
use kfpod_types::FieldPath;
use kfpod_types::ml_pipelines::component_inputs_spec::ParameterSpec;
use kfpod_types::ml_pipelines::pipeline_deployment_config::ImporterSpec;
use kfpod_types::ml_pipelines::{ParameterIteratorSpec, PipelineTaskSpec};
use serde_json::Value;

use super::{Artifact, Bindings, Bound, Call, Deferred, Route, Scope};
use crate::Problem;
use crate::budget::Budget;

/// The ways in which backends differ on every value, and that need no more than a yes or a no.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Semantics {
    /// Values pass through Argo as JSON text. So Argo fills its variables into a run's parameters and
    /// a loop's items, a quoted number stays a string, and so does an f-string of one input.
    pub(crate) passes_text: bool,
    /// A task that comes after a skipped one is left out.
    pub(crate) omits_followers: bool,
    /// A loop keeps to its `parallelism`.
    pub(crate) limits_parallelism: bool,
}

/// The walk resolves each value as its author meant it, and then lets the backend change it. A method
/// does nothing by default.
#[allow(unused_variables)]
pub(crate) trait Backend<'p> {
    fn semantics(&self) -> Semantics;

    /// What a problem of a task comes to on this backend. Every problem passes through here.
    fn outcome(&self, problem: Problem, is_skipped: bool) -> Problem;

    /// The component whose inputs, defaults and outputs a task of this component gets.
    fn spec_of(&self, component: &'p str) -> &'p str {
        component
    }

    /// The pipeline's own inputs.
    fn root_inputs(&self, call: &Call<'p>, inputs: &mut Bindings<'p>) {}

    /// A value that a task takes from its DAG or from another task.
    fn reference(&self, log: &mut Log, call: &Call<'p>, name: &str, bound: Bound) -> Bound {
        bound
    }

    /// The same for an artifact. `is_from_dag` says which of the two it comes from.
    fn artifact(
        &self,
        log: &mut Log,
        call: &Call<'p>,
        name: &str,
        is_from_dag: bool,
        artifact: &mut Artifact,
    ) {
    }

    /// An input of a component, after what is `passed` and its default have met in `bound`.
    fn input(
        &self,
        log: &mut Log,
        call: &Call<'p>,
        input: (&str, &ParameterSpec),
        passed: Option<&Bound>,
        bound: &mut Bound,
    ) {
    }

    /// All inputs of a component, when they are complete.
    fn inputs(&self, call: &Call<'p>, inputs: &mut Bindings<'p>) {}

    /// The problem of a placeholder that stays in a value of the file, or `None` if it is filled in.
    /// `constant` is the whole text, if the value is a string constant.
    fn unfilled(
        &self,
        call: &Call<'p>,
        expression: &str,
        constant: Option<&str>,
        is_argument: bool,
        path: &FieldPath,
    ) -> Option<Problem> {
        None
    }

    /// Why a task's condition fails. `input` gives each of its inputs that is known.
    fn condition(
        &self,
        text: &str,
        input: &dyn Fn(&str) -> Option<Value>,
        path: FieldPath,
    ) -> Option<Problem> {
        None
    }

    /// What a loop that has iterations passes to each of them.
    fn iterations(
        &self,
        log: &mut Log,
        call: &Call<'p>,
        iterator: &ParameterIteratorSpec,
        passed: &mut Bindings<'p>,
    ) {
    }

    /// An importer's run.
    fn import(
        &self,
        log: &mut Log,
        scope: &Scope<'p>,
        call: &Call<'p>,
        importer: (&str, &ImporterSpec),
        inputs: &Bindings,
        outputs: &mut Bindings,
    ) {
    }

    /// The outputs of any task that has ended.
    fn outputs(&self, call: &Call<'p>, spec: &PipelineTaskSpec, outputs: &mut Bindings<'p>) {}

    /// A DAG's output that comes from one of these tasks and their outputs.
    fn dag_output(
        &self,
        call: &Call<'p>,
        scope: &Scope<'p>,
        producers: &[(&str, &str)],
        is_artifact: bool,
    ) -> (Deferred, Route) {
        Default::default()
    }

    /// A loop's outputs. `count` is how many iterations it has, if that is known.
    fn collected(
        &self,
        call: &Call<'p>,
        iterations: &[Bindings<'p>],
        count: Option<usize>,
        outputs: &mut Bindings<'p>,
    ) {
    }
}

/// The problems that a walk meets, and what it may still spend.
pub(crate) struct Log<'l> {
    pub(super) outcome: &'l dyn Fn(Problem, bool) -> Problem,
    /// Of what can run, and of what the arguments skip.
    pub(super) problems: [Vec<Problem>; 2],
    pub(super) budget: Budget,
}

impl Log<'_> {
    pub(crate) fn report(&mut self, call: &Call, problem: Problem) {
        if self.budget.spend(size_of::<Problem>() + 1000) {
            let problem = (self.outcome)(problem.of_task(&call.path), call.is_skipped);
            self.problems[usize::from(call.is_skipped)].push(problem);
        }
    }

    /// Reports a deferred problem that stops the task which uses the value, and returns whether it
    /// always does. Any other travels on with the value.
    pub(crate) fn report_deferred(&mut self, call: &Call, deferred: &mut Deferred) -> bool {
        let is_due =
            |problem: &Problem| problem.stage.is_some() || problem.severity == Severity::Note;
        let Some(problem) = deferred.take_if(|problem| is_due(problem)) else { return false };
        self.report(call, Problem::clone(&problem));
        problem.severity == Severity::Error
    }
}
