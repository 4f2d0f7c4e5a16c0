//! The problems of a run, as messages that point into the pipeline's file.

use std::collections::HashSet;

use kfpod_driver::Severity;
use kfpod_pipeline::{
    Arguments, Error as RunError, List, Problem, Release, Run, Selection, Site, Unresolved,
    Violation,
};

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

    /// Warns of what makes the newest release fail or lose a setting, at the fields that have none of
    /// the problems that were `told` of the pods as they are written.
    pub fn warn_of_newest(
        &self,
        arguments: &Arguments,
        site: &Site,
        selection: &Selection,
        told: &[Problem],
        listener: &dyn Listener,
    ) {
        let selection = Selection {
            tasks: selection.tasks.clone(),
            without_commands: true,
            ..Selection::default()
        };
        let run = self.pipeline.compose(arguments, site.or_newest());
        let problems = match run.and_then(|run| run.render(&selection, |_, _| ())) {
            Ok(List { problems, .. }) | Err(RunError::Problems(problems)) => problems,
            Err(error) => {
                return listener.message(Message::new(
                    Severity::Warning,
                    format_args!("on KFP {}: {error}", Release::default()),
                ));
            }
        };
        let told: HashSet<_> =
            told.iter().filter(|own| own.severity > Severity::Note).map(|own| &own.path).collect();
        for problem in
            problems.iter().filter(|own| own.severity > Severity::Note && !told.contains(&own.path))
        {
            let Some(release) = problem.release else { continue };
            let verb = if problem.severity == Severity::Error { "fails" } else { "differs" };
            let text = format!("on KFP {release} this {verb}: {}", kfpod_check::describe(problem));
            listener.message(self.position(&problem.path).message(Severity::Warning, text));
        }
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
