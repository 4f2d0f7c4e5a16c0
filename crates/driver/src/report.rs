//! Collects diagnostics.

use std::collections::HashSet;

use kfpod_types::FieldPath;

use crate::limits::MAX_REPEATS;
use crate::{Code, Diagnostic, Refusal, Severity};

/// A field path on the stack. It costs nothing until a diagnostic needs it.
#[derive(Clone, Copy)]
pub(crate) enum At<'a> {
    Path(&'a FieldPath),
    Top(&'static str),
    Field(&'a At<'a>, &'static str),
    /// A key of an object, as the user spelt it.
    Spelt(&'a At<'a>, &'a str),
    Index(&'a At<'a>, usize),
    Key(&'a At<'a>, &'a str),
    /// What follows is inside a parameter's value.
    Inside(&'a At<'a>),
}

impl<'a> At<'a> {
    pub(crate) fn field(&'a self, name: &'static str) -> Self {
        At::Field(self, name)
    }

    pub(crate) fn index(&'a self, index: usize) -> Self {
        At::Index(self, index)
    }

    pub(crate) fn key(&'a self, key: &'a str) -> Self {
        At::Key(self, key)
    }

    pub(crate) fn inside(&'a self) -> Self {
        At::Inside(self)
    }

    /// The config's field.
    pub(crate) fn path(&self) -> FieldPath {
        self.paths().0
    }

    fn paths(&self) -> (FieldPath, Option<FieldPath>) {
        let extend = |parent: &At, step: &dyn Fn(FieldPath) -> FieldPath| match parent.paths() {
            (path, None) => (step(path), None),
            (path, Some(within)) => (path, Some(step(within))),
        };
        match *self {
            At::Path(path) => (path.clone(), None),
            At::Top(name) => (FieldPath::default().field(name), None),
            At::Field(parent, name) => extend(parent, &|path| path.field(name)),
            At::Spelt(parent, name) => extend(parent, &|path| path.field(name.to_owned())),
            At::Index(parent, index) => extend(parent, &|path| path.index(index)),
            At::Key(parent, key) => extend(parent, &|path| path.key(key)),
            At::Inside(parent) => (parent.path(), Some(FieldPath::default())),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Report {
    pub(crate) diagnostics: Vec<Diagnostic>,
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

    fn push(&mut self, severity: Severity, code: Code, at: At, message: String) {
        let (path, within) = at.paths();
        let within = within.unwrap_or_default();
        let is_repetitive = self.diagnostics.last_chunk::<MAX_REPEATS>().is_some_and(|last| {
            last.iter().all(|said| said.path == path && said.within == within)
                && last.iter().any(|said| said.code == code && said.severity == severity)
        });
        if !is_repetitive {
            self.diagnostics.push(Diagnostic { code, severity, path, within, message });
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

/// A user's text for a message: quoted, escaped and cut short.
pub(crate) fn quote(text: &str) -> String {
    const SHOWN: usize = 100;
    match text.char_indices().nth(SHOWN) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}
