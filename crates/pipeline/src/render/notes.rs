//! What comes up while one task is rendered.

use std::cell::RefCell;
use std::collections::BTreeSet;

use kfpod_driver::placeholder::{self, Reader};
use kfpod_driver::validate::Violation;
use kfpod_driver::{Code, Resolved, Values};
use kfpod_types::{FieldPath, InputParameterSpec};

use crate::walk::{Budget, run_value};
use crate::{Open, Problem, Task};

/// The task's values, with a record of the unknown ones that were asked for, and its problems.
pub(super) struct Notes<'a, 'p> {
    pub(super) task: &'a Task<'p>,
    pub(super) problems: Vec<Problem>,
    pub(super) budget: &'a mut Budget,
    open: RefCell<BTreeSet<Open>>,
}

/// A string of the container with its placeholders filled in.
pub(super) struct Filled {
    pub(super) text: String,
    /// It holds a stand-in, or a placeholder that is broken.
    pub(super) is_open: bool,
    /// Where the last value that went in is written.
    pub(super) origin: Option<FieldPath>,
}

impl<'a, 'p> Notes<'a, 'p> {
    pub(super) fn new(task: &'a Task<'p>, budget: &'a mut Budget) -> Self {
        Self { task, problems: Vec::new(), budget, open: RefCell::default() }
    }

    pub(super) fn report(&mut self, problem: Problem) {
        self.problems.push(problem.of_task(self.task.path()));
    }

    pub(super) fn invalid(
        &mut self,
        path: FieldPath,
        origin: Option<FieldPath>,
        violation: &Violation,
    ) {
        self.report(Problem { origin, ..Problem::error(Code::InvalidValue, path, violation) });
    }

    /// Records that the result depends on `value`.
    pub(super) fn used(&self, value: &Resolved) {
        if let Resolved::Unknown(unknown) = value {
            self.open.borrow_mut().extend(Open::parts(unknown));
        }
    }

    pub(super) fn take_open(&self) -> BTreeSet<Open> {
        self.open.take()
    }

    /// Fills in an image, a resource or a variable's value. `None` if an input in it is null.
    pub(super) fn fill(
        &mut self,
        reader: Reader,
        text: &str,
        path: impl Fn() -> FieldPath,
    ) -> Option<Filled> {
        let (mut is_open, mut is_null, mut origin) = (false, false, None);
        let text = placeholder::fill(text, reader, |expression| {
            let name = placeholder::input_name(expression);
            origin = name.and_then(|name| self.task.origin_of_input(name));
            let value = self.value(expression, &path)?;
            is_open |= matches!(value, Resolved::Unknown(_));
            is_null |= value == Resolved::Null;
            value.to_text().filter(|text| self.budget.spend_on_filling(text))
        });
        (!is_null).then(|| Filled { text: text.into_owned(), is_open, origin })
    }

    /// The value of a placeholder for an input or a fact of the run. A broken one is reported.
    pub(super) fn value(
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
            Open::Other("a broken placeholder".to_owned()).unknown()
        }))
    }
}

impl Values for Notes<'_, '_> {
    fn input(&self, name: &str) -> Result<Resolved, String> {
        self.task.input(name)
    }

    fn task_output(&self, task: &str, key: &str) -> Result<Resolved, String> {
        self.task.task_output(task, key)
    }

    fn placeholder(&self, expression: &str) -> Result<Option<Resolved>, String> {
        self.task
            .placeholder(expression)
            .inspect(|value| value.iter().for_each(|value| self.used(value)))
    }

    fn parameter(&self, spec: &InputParameterSpec) -> Result<Resolved, String> {
        self.task.parameter(spec).inspect(|value| self.used(value))
    }
}
