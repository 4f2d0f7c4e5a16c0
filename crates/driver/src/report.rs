//! Collects diagnostics and origins.

use std::collections::HashSet;

use kfpod_types::FieldPath;

use crate::field::At;
use crate::limits::MAX_REPEATS;
use crate::{Code, Diagnostic, Refusal, Severity};

#[derive(Clone, Debug, Default)]
pub(crate) struct Report {
    pub(crate) diagnostics: Vec<Diagnostic>,
    /// `None` unless the caller asked for them.
    pub(crate) origins: Option<Vec<(FieldPath, FieldPath)>>,
}

impl Report {
    pub(crate) fn error(&mut self, code: Code, at: At, message: impl ToString) {
        self.push(Severity::Error, code, at, message.to_string());
    }

    pub(crate) fn warn(&mut self, code: Code, at: At, message: impl ToString) {
        self.push(Severity::Warning, code, at, message.to_string());
    }

    pub(crate) fn note(&mut self, code: Code, at: At, message: impl ToString) {
        self.push(Severity::Note, code, at, message.to_string());
    }

    /// Records that the pod's field has its value from the config's.
    pub(crate) fn trace(&mut self, pod: At, config: At) {
        if let Some(origins) = &mut self.origins {
            origins.push((pod.path(), config.path()));
        }
    }

    fn push(&mut self, severity: Severity, code: Code, at: At, message: String) {
        let (path, within) = at.paths();
        let within = within.unwrap_or_default();
        let is_repetitive = self.diagnostics.last_chunk::<MAX_REPEATS>().is_some_and(|last| {
            last.iter().all(|diagnostic| diagnostic.path == path && diagnostic.within == within)
                && last
                    .iter()
                    .any(|diagnostic| diagnostic.code == code && diagnostic.severity == severity)
        });
        if !is_repetitive {
            self.diagnostics.push(Diagnostic {
                code,
                severity,
                path,
                within,
                message,
                unknown: None,
            });
        }
    }

    /// Ends the report. A leaked token also breaks its field's rule, and only the cause is kept.
    pub(crate) fn finish(mut self) -> Result<Vec<Diagnostic>, Refusal> {
        let leaks =
            self.diagnostics.iter().filter(|diagnostic| diagnostic.code == Code::LeakedChannel);
        let leaks: HashSet<FieldPath> = leaks.map(|leak| leak.path.clone()).collect();
        self.diagnostics.retain(|diagnostic| {
            diagnostic.code != Code::InvalidValue || !leaks.contains(&diagnostic.path)
        });
        if self.diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error) {
            return Err(Refusal { diagnostics: self.diagnostics });
        }
        Ok(self.diagnostics)
    }
}
