//! Errors and warnings, as data.

use std::fmt::{self, Display};
use std::ops::Range;

use kfpod_check::{Failure, Location};
use kfpod_document::{Faults, Text};
use kfpod_driver::Severity;

/// Takes what is worth telling while the work goes on. Credentials in it are not masked yet.
pub trait Listener: Sync {
    /// A warning, a note, or an error that does not end the work.
    fn message(&self, message: Message);
    /// A line that the user's Python printed.
    fn python_output(&self, line: &str);
}

/// Where a message points. It displays as `name:line:column`, or as just the name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FilePosition {
    /// The file, as the user named it.
    pub file: String,
    /// The line and the column, both from 1.
    pub position: Option<(usize, usize)>,
}

impl FilePosition {
    /// The start of `span` in the file's text, or else the whole file.
    pub fn new(file: &str, text: Option<&Text>, span: Option<Range<usize>>) -> Self {
        let position = text.zip(span).map(|(text, span)| text.position(span.start));
        Self { file: file.to_owned(), position }
    }

    /// A message that points here.
    pub fn message(self, severity: Severity, text: impl Display) -> Message {
        Message { at: Some(self), ..Message::new(severity, text) }
    }
}

impl From<Location> for FilePosition {
    fn from(at: Location) -> Self {
        let file = at.with_cell(at.file.as_deref().unwrap_or_default());
        Self { file, position: Some((at.line, at.column)) }
    }
}

impl Display for FilePosition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.file)?;
        self.position.map_or(Ok(()), |(line, column)| write!(f, ":{line}:{column}"))
    }
}

/// One error, warning or note. It displays as `error: name:line:column: text`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    /// How much it matters.
    pub severity: Severity,
    /// The file that it is about, if there is one.
    pub at: Option<FilePosition>,
    /// What is wrong.
    pub text: String,
}

impl Message {
    /// A message about no file in particular.
    pub fn new(severity: Severity, text: impl Display) -> Self {
        Self { severity, at: None, text: text.to_string() }
    }
}

impl Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: ", self.severity)?;
        self.at.iter().try_for_each(|at| write!(f, "{at}: "))?;
        f.write_str(&self.text)
    }
}

/// How far the work came. The later kind is the worse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ErrorKind {
    /// The input was read and has errors.
    Invalid,
    /// Wrong usage, or a file that cannot be read or written.
    Unusable,
}

/// Why there is no result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// How far the work came.
    pub kind: ErrorKind,
    /// Every cause, and the warnings that came with them.
    pub messages: Vec<Message>,
}

impl Error {
    /// The input has these errors.
    pub fn invalid(messages: impl IntoIterator<Item = Message>) -> Self {
        Self { kind: ErrorKind::Invalid, messages: messages.into_iter().collect() }
    }

    /// Wrong usage, or a failure of no file in particular.
    pub fn unusable(cause: impl Display) -> Self {
        Self::invalid([Message::new(Severity::Error, cause)]).into_unusable()
    }

    /// The same causes, as [`ErrorKind::Unusable`].
    #[must_use]
    pub fn into_unusable(self) -> Self {
        Self { kind: ErrorKind::Unusable, ..self }
    }

    /// Adds its causes to those so far. The worse kind stays.
    pub fn add_to(self, all: &mut Option<Self>) {
        let all = all.get_or_insert(Self { kind: self.kind, messages: Vec::new() });
        all.kind = all.kind.max(self.kind);
        all.messages.extend(self.messages);
    }

    /// The faults that keep a file from being used.
    pub fn in_file(name: &str, text: Option<&Text>, Faults(faults): Faults) -> Self {
        let error = Self::invalid(faults.iter().map(|fault| {
            FilePosition::new(name, text, fault.span.clone()).message(Severity::Error, fault)
        }));
        // A fault with a path is in a file that could be read.
        let was_read = faults.iter().all(|fault| !fault.path.segments().is_empty());
        if was_read { error } else { error.into_unusable() }
    }

    /// The errors, for a report to repeat them.
    pub fn failures(&self) -> Vec<Failure> {
        let failure = |message: &Message| {
            let mut failure = Failure::new(&message.text);
            failure.file = message.at.as_ref().map(|at| at.file.clone());
            failure.position = message.at.as_ref().and_then(|at| at.position);
            failure
        };
        self.messages.iter().filter(|own| own.severity == Severity::Error).map(failure).collect()
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Vec::from_iter(self.messages.iter().map(Message::to_string)).join("\n"))
    }
}

impl std::error::Error for Error {}
