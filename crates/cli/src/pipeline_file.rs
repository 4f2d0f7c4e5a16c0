//! A pipeline, and the messages that point into its file.

use std::path::Path;

use kfpod_driver::Severity;
use kfpod_pipeline::{Cause, Open, Pipeline, Problem, Problems};
use kfpod_types::{Faults, FieldPath};

use crate::input::{self, Input};
use crate::messages::{Place, Stop, say, say_at};

pub(crate) struct PipelineFile {
    pub(crate) name: String,
    pub(crate) pipeline: Pipeline,
}

impl PipelineFile {
    /// Warns of unknown fields.
    pub(crate) fn read(path: &Path) -> Result<Self, Stop> {
        let input = Input::read(path)?;
        let read = Pipeline::read(&input.bytes);
        let file = Self::new(input, read)?;
        for fault in file.pipeline.unknown_fields() {
            say(
                Severity::Warning,
                format_args!(
                    "{}: {fault}",
                    input::place(&file.name, file.pipeline.text(), fault.span.clone())
                ),
            );
        }
        Ok(file)
    }

    /// Takes what was read from `input`, or prints why nothing was.
    pub(crate) fn new(input: Input, read: Result<Pipeline, Faults>) -> Result<Self, Stop> {
        let pipeline = read.map_err(|faults| {
            input::refuse(&input.name, Pipeline::text_of(&input.bytes).as_ref(), faults)
        })?;
        Ok(Self { name: input.name, pipeline })
    }

    /// Prints the errors and warnings. Notes are for `kfpod check`.
    pub(crate) fn report(&self, problems: &[Problem]) {
        for problem in problems.iter().filter(|problem| problem.severity > Severity::Note) {
            let origin = problem
                .origin
                .as_ref()
                .map(|origin| self.place(origin))
                .filter(|origin| origin.position.is_some());
            let hint = match (&problem.cause, origin) {
                (Cause::Open(Open::Input(name)), _) => {
                    format!("; give it with -p {}", quoted(&format!("{name}=VALUE")))
                }
                (Cause::Open(Open::Output { task, key }), _) => {
                    format!(
                        "; give it with --task-output {}",
                        quoted(&format!("{task}.{key}=VALUE"))
                    )
                }
                (_, Some(origin)) => format!(" (the value is at {origin})"),
                _ => String::new(),
            };
            say_at(problem.severity, &self.place(&problem.path), format_args!("{problem}{hint}"));
        }
    }

    pub(crate) fn refuse(&self, Problems(problems): Problems) -> Stop {
        self.report(&problems);
        if problems
            .iter()
            .any(|problem| matches!(problem.cause, Cause::BadArgument | Cause::BadOption(_)))
        {
            Stop::Unusable
        } else {
            Stop::Invalid
        }
    }

    fn place(&self, path: &FieldPath) -> Place<'_> {
        let span = self.pipeline.locate(path).filter(|_| !path.segments().is_empty());
        input::place(&self.name, self.pipeline.text(), span)
    }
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
