//! The bound on what a pipeline can multiply into.

use kfpod_driver::Severity;
use kfpod_types::FieldPath;
use serde_json::Value;

use crate::{Cause, Problem, Problems, WorkLimit};

pub(super) fn too_large(message: String) -> Problems {
    Problems(vec![Problem::new(Severity::Error, Cause::TooLarge, FieldPath::default(), message)])
}

/// Bounds the text that placeholders and loops can multiply into.
#[derive(Debug, Default)]
pub(crate) struct Budget {
    spent: usize,
    work_limit: Option<WorkLimit>,
    /// What only the caller's limit counts.
    overhead: usize,
}

impl Budget {
    const BYTES: usize = 512 << 20;
    /// What a JSON value or a word of a command takes beside its text.
    pub(super) const BYTES_OF_A_VALUE: usize = 100;

    pub(crate) fn within(work_limit: Option<&WorkLimit>) -> Self {
        Self { work_limit: work_limit.cloned(), ..Self::default() }
    }

    /// Counts the structs of a task run or a pod, whose number has a limit of its own.
    pub(crate) fn add_overhead(&mut self, bytes: usize) {
        self.overhead = self.overhead.saturating_add(bytes);
    }

    /// False once the limit is passed.
    pub(crate) fn spend(&mut self, bytes: usize) -> bool {
        self.spent = self.spent.saturating_add(bytes);
        !self.is_spent()
    }

    /// Pays for a value that takes a placeholder's place. It is held once more when it is printed.
    pub(crate) fn spend_on_filling(&mut self, text: &str) -> bool {
        self.spend(2 * text.len())
    }

    /// Pays for a copy of `value`.
    pub(super) fn spend_on(&mut self, value: &Value) {
        self.spend(Self::BYTES_OF_A_VALUE + value.as_str().map_or(0, str::len));
        value.as_array().into_iter().flatten().for_each(|item| self.spend_on(item));
        for (key, item) in value.as_object().into_iter().flatten() {
            self.spend(Self::BYTES_OF_A_VALUE + key.len());
            self.spend_on(item);
        }
    }

    pub(crate) fn is_spent(&self) -> bool {
        let held = self.spent.saturating_add(self.overhead);
        self.spent > Self::BYTES || self.work_limit.as_ref().is_some_and(|own| !own.allows(held))
    }

    pub(crate) fn check(&self) -> Result<(), Problems> {
        if self.work_limit.as_ref().is_some_and(WorkLimit::is_reached) {
            return Err(too_large("the run was stopped by its caller's limit".to_owned()));
        }
        if self.is_spent() {
            return Err(too_large(format!(
                "its values and commands multiply past the limit of {} MiB",
                Self::BYTES >> 20
            )));
        }
        Ok(())
    }
}
