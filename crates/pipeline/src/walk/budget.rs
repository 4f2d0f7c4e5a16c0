//! The bound on what a pipeline can multiply into.

use kfpod_driver::Severity;
use kfpod_types::FieldPath;
use serde_json::Value;

use crate::{Cause, Problem, Problems};

pub(super) fn too_large(message: String) -> Problems {
    Problems(vec![Problem::new(Severity::Error, Cause::TooLarge, FieldPath::default(), message)])
}

/// Bounds the text that placeholders and loops can multiply into.
#[derive(Debug, Default)]
pub(crate) struct Budget(usize);

impl Budget {
    const BYTES: usize = 512 << 20;
    /// What a JSON value or a word of a command takes beside its text.
    pub(super) const BYTES_OF_A_VALUE: usize = 100;

    /// False once the limit is passed.
    pub(crate) fn spend(&mut self, bytes: usize) -> bool {
        self.0 = self.0.saturating_add(bytes);
        self.0 <= Self::BYTES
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
        self.0 > Self::BYTES
    }

    pub(crate) fn check(&self) -> Result<(), Problems> {
        if self.is_spent() {
            return Err(too_large(format!(
                "its values and commands multiply past the limit of {} MiB",
                Self::BYTES >> 20
            )));
        }
        Ok(())
    }
}
