//! Messages on standard error, and the exit status that goes with them.

use std::borrow::Cow;
use std::cell::RefCell;
use std::fmt::{self, Display};
use std::io::{self, Write};
use std::process::ExitCode;

use kfpod_check::{Failure, Location};
use kfpod_document::{mask_credentials, needs_escape, printable};
use kfpod_driver::Severity;

/// Why a command ends without a result. The cause has been printed by then.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stop {
    /// The input was read and has errors.
    Invalid = 1,
    /// Wrong usage, or a file that cannot be read or written.
    Unusable = 2,
}

impl From<Stop> for ExitCode {
    fn from(stop: Stop) -> Self {
        Self::from(stop as u8)
    }
}

thread_local! {
    /// The messages that [`buffered`] is collecting on this thread.
    static BUFFER: RefCell<Option<String>> = const { RefCell::new(None) };
    /// The errors that [`with_errors`] is collecting on this thread.
    static ERRORS: RefCell<Option<Vec<Failure>>> = const { RefCell::new(None) };
}

/// Where in a file a message points. It displays as `name:line:column`, or as just the name.
pub(crate) struct Place<'a> {
    pub(crate) file: Cow<'a, str>,
    pub(crate) position: Option<(usize, usize)>,
}

impl Place<'_> {
    pub(crate) fn at(location: &Location) -> Self {
        Self {
            file: location.file.clone().unwrap_or_default().into(),
            position: Some((location.line, location.column)),
        }
    }
}

impl Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.file)?;
        self.position.map_or(Ok(()), |(line, column)| write!(f, ":{line}:{column}"))
    }
}

pub(crate) fn say(severity: Severity, message: impl Display) {
    record(severity, None, &message);
    tell(format_args!("{severity}: {message}"));
}

pub(crate) fn say_at(severity: Severity, place: &Place, message: impl Display) {
    record(severity, Some(place), &message);
    tell(format_args!("{severity}: {place}: {message}"));
}

fn record(severity: Severity, place: Option<&Place>, message: &dyn Display) {
    ERRORS.with_borrow_mut(|errors| {
        let Some(errors) = errors.as_mut().filter(|_| severity == Severity::Error) else { return };
        let mut error = Failure::new(message.to_string());
        error.file = place.map(|place| place.file.to_string());
        error.position = place.and_then(|place| place.position);
        errors.push(error);
    });
}

/// Also returns the errors that `work` prints, for a machine format to repeat them.
pub(crate) fn with_errors<T>(work: impl FnOnce() -> T) -> (T, Vec<Failure>) {
    let outer = ERRORS.replace(Some(Vec::new()));
    (work(), ERRORS.replace(outer).unwrap_or_default())
}

/// Prints one line.
pub(crate) fn tell(message: impl Display) {
    let line = printable(&mask_credentials(&message.to_string())) + "\n";
    BUFFER.with_borrow_mut(|buffered| match buffered {
        Some(buffered) => buffered.push_str(&line),
        None => write(&line),
    });
}

fn write(text: &str) {
    // There is nowhere to report that standard error is closed.
    _ = io::stderr().write_all(text.as_bytes());
}

/// A result whose messages are not printed yet.
pub(crate) struct Buffered<T>(T, String);

/// Collects the messages of `work`, so that parallel work can print in a stable order.
pub(crate) fn buffered<T>(work: impl FnOnce() -> T) -> Buffered<T> {
    BUFFER.set(Some(String::new()));
    Buffered(work(), BUFFER.take().unwrap_or_default())
}

impl<T> Buffered<T> {
    pub(crate) fn flush(self) -> T {
        write(&self.1);
        self.0
    }
}

pub(crate) fn unusable(message: impl Display) -> Stop {
    say(Severity::Error, message);
    Stop::Unusable
}

/// Ends the process as clap does, but never repeats an argument's control characters or credentials.
pub(crate) fn exit_with_usage(error: &clap::Error) -> ! {
    let is_unsafe = |argument: std::ffi::OsString| {
        let argument = argument.to_string_lossy();
        argument.contains(needs_escape) || mask_credentials(&argument) != argument
    };
    if !error.use_stderr() || !std::env::args_os().any(is_unsafe) {
        error.exit();
    }
    error.to_string().lines().for_each(tell);
    std::process::exit(Stop::Unusable as i32)
}
