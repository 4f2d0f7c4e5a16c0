//! Messages on standard error, and the exit status that goes with them.

use std::cell::RefCell;
use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use kfpod_check::printable;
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
}

pub(crate) fn say(severity: Severity, message: impl Display) {
    tell(format_args!("{severity}: {message}"));
}

/// Prints one line.
pub(crate) fn tell(message: impl Display) {
    let line = printable(&message.to_string()) + "\n";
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
