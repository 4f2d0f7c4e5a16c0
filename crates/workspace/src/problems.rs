//! The problems of a run, as messages that point into the pipeline's file.

use kfpod_driver::Severity;
use kfpod_pipeline::{Arguments, Error as RunError, Problem, Run, Site, Unresolved, Violation};

use crate::message::{Error, Listener, Message};
use crate::pipeline_file::PipelineFile;

impl PipelineFile {
    /// The run at a site.
    pub fn compose(&self, arguments: &Arguments, site: &Site) -> Result<Run, Error> {
        self.pipeline.compose(arguments, site.clone()).map_err(|error| self.refuse(error))
    }

    /// Tells the problems of a run that has a result all the same.
    pub fn warn(&self, problems: &[Problem], listener: &dyn Listener) {
        self.messages(problems).for_each(|message| listener.message(message));
    }

    /// Words what keeps this pipeline's run from having a result.
    pub fn refuse(&self, error: RunError) -> Error {
        let of_file =
            |text: &String| self.position(&Default::default()).message(Severity::Error, text);
        match &error {
            RunError::Problems(problems) => Error::invalid(self.messages(problems)),
            RunError::Arguments(faults) => {
                Error::invalid(faults.iter().map(of_file)).into_unusable()
            }
            RunError::Namespace(_) | RunError::Tasks(_) => {
                Error::invalid([of_file(&error.to_string())]).into_unusable()
            }
            RunError::TooManyCalls(_) | RunError::TooLarge(_) | RunError::Stopped => {
                Error::invalid([of_file(&error.to_string())])
            }
        }
    }

    /// The errors and warnings. Notes are for `kfpod check`.
    fn messages(&self, problems: &[Problem]) -> impl Iterator<Item = Message> {
        problems.iter().filter(|problem| problem.severity > Severity::Note).map(|problem| {
            let origin = problem.origin.as_ref().map(|origin| self.position(origin));
            let hint = match (&problem.violation, origin.filter(|origin| origin.position.is_some()))
            {
                (Violation::NotKnown(Unresolved::Input(name)), _) => {
                    format!("; give it with -p {}", quoted(&format!("{name}=VALUE")))
                }
                (Violation::NotKnown(Unresolved::Output { task, key }), _) => format!(
                    "; give it with --task-output {}",
                    quoted(&format!("{task}.{key}=VALUE"))
                ),
                (_, Some(origin)) => format!(" (the value is at {origin})"),
                _ => String::new(),
            };
            self.position(&problem.path)
                .message(problem.severity, kfpod_check::describe(problem) + &hint)
        })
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
