//! The problems of a run, as messages that point into the pipeline's file.

use kfpod_driver::Severity;
use kfpod_pipeline::{Cause, Open, Problem, Problems};
use kfpod_workspace::{Error, Message, PipelineFile};

use crate::messages::tell;

/// Prints the problems of a run that has a result all the same.
pub(crate) fn warn(file: &PipelineFile, problems: &[Problem]) {
    messages(file, problems).for_each(tell);
}

pub(crate) fn refuse(file: &PipelineFile, Problems(problems): Problems) -> Error {
    let error = Error::invalid(messages(file, &problems));
    let is_usage =
        |problem: &Problem| matches!(problem.cause, Cause::BadArgument | Cause::BadOption(_));
    if problems.iter().any(is_usage) { error.into_unusable() } else { error }
}

/// The errors and warnings. Notes are for `kfpod check`.
fn messages(file: &PipelineFile, problems: &[Problem]) -> impl Iterator<Item = Message> {
    problems.iter().filter(|problem| problem.severity > Severity::Note).map(|problem| {
        let origin = problem.origin.as_ref().map(|origin| file.position(origin));
        let hint = match (&problem.cause, origin.filter(|origin| origin.position.is_some())) {
            (Cause::Open(Open::Input(name)), _) => {
                format!("; give it with -p {}", quoted(&format!("{name}=VALUE")))
            }
            (Cause::Open(Open::Output { task, key }), _) => {
                format!("; give it with --task-output {}", quoted(&format!("{task}.{key}=VALUE")))
            }
            (_, Some(origin)) => format!(" (the value is at {origin})"),
            _ => String::new(),
        };
        file.position(&problem.path).message(problem.severity, format_args!("{problem}{hint}"))
    })
}

/// One word that is safe to paste into a shell.
fn quoted(word: &str) -> String {
    if word
        .chars()
        .all(|character| character.is_ascii_alphanumeric() || "-_./=".contains(character))
    {
        return word.to_owned();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}
