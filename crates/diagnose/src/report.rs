//! A diagnosis for people. Every line starts with kfpod's own words, so that no text from a log can
//! pass for a CI command.

use std::fmt;

use kfpod_document::printable;
use kfpod_spec::abbreviated;

use crate::cause::Cause;
use crate::diagnosis::{Diagnosis, State};

fn line(f: &mut fmt::Formatter<'_>, text: &str) -> fmt::Result {
    writeln!(f, "{}", printable(&text.replace('\t', " ")))
}

impl fmt::Display for Diagnosis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let state = match (self.run.state, self.causes.is_empty()) {
            (State::Running, true) => "is running, and nothing that was read holds it up",
            (State::Running, false) => "has not ended, but a task has failed or is stuck",
            (State::Succeeded, true) => "succeeded",
            (State::Succeeded, false) => "succeeded, but a task failed",
            (State::Failed, _) => "failed",
        };
        let count = match self.causes.len() {
            0 => String::new(),
            1 => ": 1 cause".to_owned(),
            count => format!(": {count} causes"),
        };
        let release = self.run.backend.as_ref().map(|release| format!(" on KFP {release}"));
        line(
            f,
            &format!("The run {}{} {state}{count}", self.run.workflow, release.unwrap_or_default()),
        )?;
        self.causes.iter().try_for_each(|cause| write!(f, "\n{cause}"))?;
        if !self.unread.is_empty() {
            writeln!(f)?;
        }
        self.unread.iter().try_for_each(|text| line(f, &format!("note: {text}")))
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        line(f, &format!("{}: {}", self.cause, self.message))?;
        let tasks = (!self.tasks.is_empty()).then(|| abbreviated(&self.tasks));
        let place = self.file.as_ref().map(|file| match self.line {
            Some(number) => format!("{file}:{number}"),
            None => file.clone(),
        });
        let label = if self.tasks.len() > 1 { "tasks" } else { "task" };
        [(label, tasks.as_ref()), ("at", place.as_ref()), ("pod", self.pod.as_ref())]
            .into_iter()
            .chain(self.evidence.iter().map(|text| ("seen", Some(text))))
            .chain([("rule", self.rule.as_ref()), ("help", Some(&self.help))])
            .filter_map(|(label, text)| Some(format!("{label:>7}: {}", text?)))
            .try_for_each(|text| line(f, &text))
    }
}
