//! What comes up while one task's pod or claim is composed.

use std::cell::RefCell;
use std::collections::BTreeSet;

use kfpod_driver::placeholder::{self, Reader};
use kfpod_driver::{Code, Diagnostic, Resolved, Severity, Values};
use kfpod_policy::UnknownAmount;
use kfpod_types::{FieldPath, InputParameterSpec};

use super::{Layer, Origin, Run};
use crate::stages::Workflow;
use crate::walk::{Budget, Flaw, Task, run_value};
use crate::{Open, Problem, Stage, StockCause, paths};

/// As [`Values`], it resolves the task's config as its author meant it.
pub(crate) struct Composer<'a, 'p> {
    pub(crate) run: &'a Run<'p>,
    pub(crate) task: &'a Task<'p>,
    /// `None` composes the pod as its author meant it.
    pub(crate) workflow: Option<&'a Workflow<'a>>,
    pub(crate) problems: Vec<Problem>,
    pub(crate) origins: Vec<(FieldPath, Origin)>,
    pub(crate) unknown_amounts: Vec<UnknownAmount>,
    pub(crate) budget: &'a mut Budget,
    unresolved: RefCell<BTreeSet<Open>>,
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
    pub(crate) fn new(
        run: &'a Run<'p>,
        task: &'a Task<'p>,
        workflow: Option<&'a Workflow<'a>>,
        budget: &'a mut Budget,
    ) -> Self {
        Self {
            run,
            task,
            workflow,
            problems: Vec::new(),
            origins: Vec::new(),
            unknown_amounts: Vec::new(),
            budget,
            unresolved: RefCell::default(),
        }
    }

    pub(crate) fn report(&mut self, problem: Problem) {
        self.problems.push(problem.of_task(self.task.path()));
    }

    /// Reports a value that Kubernetes does not take. A stock backend finds that out at `stage`.
    pub(crate) fn invalid(
        &mut self,
        stage: Stage,
        path: FieldPath,
        origin: Option<FieldPath>,
        message: impl ToString,
    ) {
        let stage = self.workflow.map(|_| stage);
        self.report(Problem { origin, stage, ..Problem::error(Code::InvalidValue, path, message) });
    }

    /// Records that the result depends on `value`.
    pub(crate) fn used(&self, value: &Resolved) {
        if let Resolved::Unknown(unknown) = value {
            self.unresolved.borrow_mut().extend(Open::parts(unknown));
        }
    }

    /// Reports the flaw of a value that goes into the pod or the claim.
    pub(crate) fn meet(&mut self, flaw: &Flaw) {
        let problem = flaw.as_deref().map(|flaw| flaw.clone().of_task(self.task.path()));
        self.problems.extend(problem.filter(|problem| !self.problems.contains(problem)));
    }

    pub(crate) fn finish(mut self) -> (BTreeSet<Open>, Vec<Problem>) {
        let (unresolved, is_skipped) = (self.unresolved.take(), self.task.call.is_skipped);
        if self.workflow.is_some() {
            let invalid = Open::invalid().to_string();
            self.problems.retain(|problem| {
                problem.severity > Severity::Note
                    || !(is_skipped || problem.message.contains(&invalid))
            });
            self.blame_placeholders();
            // A pod that is never admitted has no launcher.
            let is_early = |problem: &Problem| {
                problem.severity == Severity::Error && problem.stage != Some(Stage::Launcher)
            };
            if self.problems.iter().any(is_early) {
                self.problems.retain(|problem| problem.stage != Some(Stage::Launcher));
            }
            self.problems.iter_mut().for_each(|problem| super::on_backend(problem, is_skipped));
        }
        (unresolved, self.problems)
    }

    /// A value that is refused because a placeholder stayed in it is one problem, with that as its cause.
    fn blame_placeholders(&mut self) {
        let is_text_loss = |problem: &Problem| {
            problem.stage.is_none()
                && [
                    StockCause::FormatString.into(),
                    Code::UnfilledPlaceholder.into(),
                    Code::LeakedChannel.into(),
                ]
                .contains(&problem.cause)
        };
        let losses: Vec<Problem> =
            self.problems.iter().filter(|problem| is_text_loss(problem)).cloned().collect();
        for loss in losses {
            let mut is_blamed = false;
            for error in self.problems.iter_mut().filter(|error| {
                error.severity == Severity::Error && error.origin.as_ref() == Some(&loss.path)
            }) {
                (error.cause, error.message, is_blamed) =
                    (loss.cause.clone(), format!("{}: {}", loss.message, error.message), true);
            }
            self.problems.retain(|problem| !is_blamed || *problem != loss);
        }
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
            Open::invalid().unknown()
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
