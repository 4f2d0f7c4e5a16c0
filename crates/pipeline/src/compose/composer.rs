//! What comes up while one task's pod or claim is composed.

use std::cell::RefCell;
use std::collections::BTreeSet;

use kfpod_driver::placeholder::{self, Reader};
use kfpod_driver::{Code, Diagnostic, Resolved, Severity, Values};
use kfpod_policy::UnknownAmount;
use kfpod_spec::paths;
use kfpod_types::{FieldPath, InputParameterSpec};

use super::{Context, Layer, Origin};
use crate::budget::Budget;
use crate::walk::{Deferred, Task, run_value};
use crate::{Problem, Stage, Unresolved, Violation};

/// As [`Values`], it resolves the task's config as its author meant it.
pub(crate) struct Composer<'a, 'p> {
    pub(crate) run: Context<'a, 'p>,
    pub(crate) task: &'a Task<'p>,
    /// What is being composed goes only to a `TaskConfig` input.
    pub(super) is_passing_through: bool,
    pub(crate) problems: Vec<Problem>,
    pub(crate) origins: Vec<(FieldPath, Origin)>,
    pub(crate) unknown_amounts: Vec<UnknownAmount>,
    pub(crate) budget: &'a mut Budget,
    unresolved: RefCell<BTreeSet<Unresolved>>,
}

/// A string of the container with its placeholders filled in.
pub(crate) struct Filled {
    pub(crate) text: String,
    pub(crate) state: State,
    /// Where the last value that went in is written.
    pub(crate) origin: Option<FieldPath>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum State {
    Known,
    HasStandIn,
    /// It has a problem that has been reported.
    Invalid,
}

impl Filled {
    pub(crate) fn traced_to(&self, path: FieldPath) -> Origin {
        let has_stand_in = self.state != State::Known;
        Origin { value: self.origin.clone(), has_stand_in, ..Origin::new(Layer::Container, path) }
    }
}

impl<'a, 'p> Composer<'a, 'p> {
    pub(crate) fn new(run: Context<'a, 'p>, task: &'a Task<'p>, budget: &'a mut Budget) -> Self {
        Self {
            run,
            task,
            is_passing_through: false,
            problems: Vec::new(),
            origins: Vec::new(),
            unknown_amounts: Vec::new(),
            budget,
            unresolved: RefCell::default(),
        }
    }

    pub(crate) fn report(&mut self, problem: Problem) {
        self.problems.push(self.outcome(problem));
    }

    fn outcome(&self, mut problem: Problem) -> Problem {
        // Whoever gets such a setting checks it, and it may never reach a pod.
        if self.is_passing_through && problem.stage == Some(Stage::Pod) {
            let violation = Violation::PassedThrough(Box::new(problem.violation));
            problem = Problem { violation, severity: Severity::Warning, stage: None, ..problem };
        }
        self.run.backend.outcome(problem.of_task(self.task.path()), self.task.call.is_skipped)
    }

    /// Reports a value that Kubernetes does not take. A stock backend finds that out at `stage`.
    pub(crate) fn invalid(
        &mut self,
        stage: Stage,
        path: FieldPath,
        origin: Option<FieldPath>,
        message: impl ToString,
    ) {
        let violation = Violation::value(Code::InvalidValue, message);
        self.report(Problem::failure(stage, violation, path).with_origin(origin));
    }

    /// Records that the result depends on `value`.
    pub(crate) fn used(&self, value: &Resolved) {
        if let Resolved::Unknown(unknown) = value {
            self.unresolved.borrow_mut().extend(Unresolved::parts(unknown));
        }
    }

    /// Reports the deferred problem of a value that goes into the pod or the claim.
    pub(crate) fn report_deferred(&mut self, deferred: &Deferred) {
        let problem = deferred.as_deref().map(|problem| self.outcome(problem.clone()));
        self.problems.extend(problem.filter(|problem| !self.problems.contains(problem)));
    }

    pub(crate) fn finish(self) -> (BTreeSet<Unresolved>, Vec<Problem>) {
        let mut problems = with_causes(self.problems);
        let is_skipped = self.task.call.is_skipped;
        // A pod that is never admitted has no launcher.
        let has_no_launcher = problems
            .iter()
            .any(|problem| problem.stops_its_task() && problem.stage != Some(Stage::Launcher));
        problems.retain(|problem| {
            let is_idle_note =
                is_skipped && problem.release.is_some() && problem.severity == Severity::Note;
            !(is_idle_note || (has_no_launcher && problem.stage == Some(Stage::Launcher)))
        });
        (self.unresolved.take(), problems)
    }

    /// Fills in an image, a resource or a variable's value. `None` if an input in it is null.
    pub(crate) fn fill(
        &mut self,
        reader: Reader,
        text: &str,
        path: impl Fn() -> FieldPath,
    ) -> Option<Filled> {
        let (mut state, mut is_null, mut origin) = (State::Known, false, None);
        let text = placeholder::fill(text, reader, |expression| {
            origin = placeholder::input_name(expression)
                .and_then(|name| self.task.origin_of_input(name));
            let value = self.value(expression, &path)?;
            if matches!(value, Resolved::Unknown(_)) {
                state = State::HasStandIn;
            }
            is_null |= value == Resolved::Null;
            value.to_text().filter(|text| self.budget.spend_on_filling(text))
        });
        (!is_null).then(|| Filled { text: text.into_owned(), state, origin })
    }

    /// The value of a placeholder for an input or a fact of the run. A broken one is reported.
    pub(crate) fn value(
        &mut self,
        expression: &str,
        path: &impl Fn() -> FieldPath,
    ) -> Option<Resolved> {
        let value =
            match (placeholder::input_name(expression), placeholder::leaked_channel(expression)) {
                (Some(name), _) => self
                    .task
                    .own_input(name)
                    .cloned()
                    .map_err(|reason| (Code::BadReference, reason)),
                (_, Some(leak)) => Err((Code::LeakedChannel, leak)),
                _ => Ok(run_value(expression, self.task.call.name)?),
            };
        Some(value.inspect(|value| self.used(value)).unwrap_or_else(|(code, reason)| {
            self.report(Problem::error(code, path(), reason));
            Unresolved::invalid()
        }))
    }

    /// The origin of a field of the task's config. `diagnostics` are the driver's about that config.
    pub(crate) fn config_origin(&self, field: &FieldPath, diagnostics: &[Diagnostic]) -> Origin {
        if field.segments().is_empty() {
            return Origin::new(Layer::Defaults, FieldPath::default());
        }
        let item: FieldPath = field.segments().iter().take(2).cloned().collect();
        let is_in_item = |path: &FieldPath| path.segments().starts_with(item.segments());
        let is_unresolved = |diagnostic: &Diagnostic| {
            diagnostic.code == Code::Unresolved && is_in_item(&diagnostic.path)
        };
        let mut parameters = self.task.config_parameters().iter();
        let parameter = parameters.find(|(path, _)| is_in_item(path));
        let config = paths::config(self.task.label);
        // A fact of the run gets a stand-in that can be checked, and so no diagnostic.
        let names_a_run_fact = || {
            !self.unresolved.borrow().is_empty()
                && self.run.pipeline.has_placeholder(&config.clone().join(&item))
        };
        Origin {
            value: parameter.and_then(|(_, spec)| self.task.scope.origin(spec)).as_deref().cloned(),
            has_stand_in: diagnostics.iter().any(is_unresolved) || names_a_run_fact(),
            ..Origin::new(Layer::Config, config.join(field))
        }
    }
}

/// A value that is refused because a placeholder stayed in it is one problem, with that as its cause.
fn with_causes(problems: Vec<Problem>) -> Vec<Problem> {
    let leaves_placeholder =
        |problem: &Problem| problem.stage.is_none() && problem.violation.leaves_placeholder();
    let causes: Vec<Problem> =
        problems.iter().filter(|own| leaves_placeholder(own)).cloned().collect();
    let cause_of = |problem: &Problem| {
        let is_cause = |cause: &Problem| problem.origin.as_ref() == Some(&cause.path);
        causes.iter().position(|cause| problem.stops_its_task() && is_cause(cause))
    };
    let blamed: Vec<&Problem> =
        problems.iter().filter_map(cause_of).map(|at| &causes[at]).collect();
    let combine = |problem: Problem| match cause_of(&problem) {
        None => problem,
        Some(index) => {
            let both = Box::new([causes[index].violation.clone(), problem.violation]);
            Problem { violation: Violation::RefusedPlaceholder(both), ..problem }
        }
    };
    problems.into_iter().filter(|problem| !blamed.contains(&problem)).map(combine).collect()
}

impl Values for Composer<'_, '_> {
    fn input(&self, name: &str) -> Result<Resolved, String> {
        self.task.scope.input(name)
    }

    fn task_output(&self, task: &str, key: &str) -> Result<Resolved, String> {
        self.task.scope.task_output(task, key)
    }

    fn placeholder(&self, expression: &str) -> Result<Option<Resolved>, String> {
        let value = match placeholder::input_name(expression) {
            None => run_value(expression, self.task.call.name),
            // The SDK adds no task input for a placeholder in a config, so the DAG's inputs count too.
            Some(name) => Some(self.task.own_input(name).cloned().or_else(|reason| {
                let plain = name.trim_start_matches("pipelinechannel--");
                self.input(name).or_else(|_| self.input(plain)).map_err(|_| reason)
            })?),
        };
        Ok(value.inspect(|value| self.used(value)))
    }

    fn parameter(&self, spec: &InputParameterSpec) -> Result<Resolved, String> {
        self.task.scope.parameter(spec).inspect(|value| self.used(value))
    }
}
