//! Messages on standard error, and the exit status that goes with them.

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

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

pub(crate) fn say(severity: Severity, message: impl Display) {
    let line = format!("{severity}: {}\n", printable(&message.to_string()));
    // There is nowhere to report that standard error is closed.
    _ = io::stderr().write_all(line.as_bytes());
}

pub(crate) fn unusable(message: impl Display) -> Stop {
    say(Severity::Error, message);
    Stop::Unusable
}

/// Keeps a user's text from moving the cursor, or from starting a line that CI reads as a command.
pub(crate) fn printable(text: &str) -> String {
    let mut printable = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() {
            printable.extend(character.escape_debug())
        } else {
            printable.push(character)
        }
    }
    printable
}
