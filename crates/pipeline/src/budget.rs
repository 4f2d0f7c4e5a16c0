//! The bound on what a pipeline can multiply into.

use serde_json::Value;

use crate::{Error, WorkLimit};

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
    pub(crate) const BYTES_OF_A_VALUE: usize = 100;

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
    pub(crate) fn spend_on(&mut self, value: &Value) {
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

    pub(crate) fn check(&self) -> Result<(), Error> {
        match (self.is_spent(), self.work_limit.as_ref().is_some_and(WorkLimit::is_reached)) {
            (_, true) => Err(Error::Stopped),
            (true, _) => Err(Error::TooLarge(Self::BYTES >> 20)),
            _ => Ok(()),
        }
    }
}
