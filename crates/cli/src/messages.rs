//! Messages on standard error, and the exit status that goes with them.

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use kfpod_document::{mask_credentials, needs_escape, printable};
use kfpod_driver::Severity;
use kfpod_workspace::{Error, ErrorKind, Listener, Message};

/// Prints what the workspace has to tell.
pub(crate) struct Stderr;

impl Listener for Stderr {
    fn message(&self, message: Message) {
        tell(message);
    }

    fn python_output(&self, line: &str) {
        tell(line);
    }
}

pub(crate) fn say(severity: Severity, message: impl Display) {
    tell(Message::new(severity, message));
}

/// Prints one line.
pub(crate) fn tell(message: impl Display) {
    let line = printable(&mask_credentials(&message.to_string())) + "\n";
    // There is nowhere to report that standard error is closed.
    _ = io::stderr().write_all(line.as_bytes());
}

/// Ends a command whose result has said what is wrong.
pub(crate) fn already_told(kind: ErrorKind) -> Error {
    Error { kind, messages: Vec::new() }
}

/// Prints why a command ended.
pub(crate) fn exit_with(error: &Error) -> ExitCode {
    error.messages.iter().for_each(tell);
    ExitCode::from(match error.kind {
        ErrorKind::Invalid => 1,
        ErrorKind::Unusable => 2,
    })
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
    std::process::exit(error.exit_code())
}
