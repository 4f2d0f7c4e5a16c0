//! A diagnosis for people.

use std::fmt;

use kfpod_check::abbreviated;
use kfpod_document::printable;

use crate::diagnosis::{Diagnosis, State};

/// Every line starts with kfpod's own words, so that no text from a log can pass for a CI command.
impl fmt::Display for Diagnosis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut line = |text: String| writeln!(f, "{}", printable(&text.replace('\t', " ")));
        let state = match (self.run.state, self.causes.len()) {
            (State::Running, 0) => "is running, and nothing that was read holds it up".to_owned(),
            (State::Succeeded, 0) => "succeeded".to_owned(),
            (state, count) => {
                let causes =
                    if count == 1 { "1 cause".to_owned() } else { format!("{count} causes") };
                match state {
                    State::Running => {
                        format!("has not ended, but a task has failed or is stuck: {causes}")
                    }
                    State::Succeeded => format!("succeeded, but a task failed: {causes}"),
                    State::Failed => format!("failed: {causes}"),
                }
            }
        };
        let release = self.run.backend.as_ref().map(|release| format!(" on KFP {release}"));
        line(format!("The run {}{} {state}", self.run.workflow, release.unwrap_or_default()))?;
        for cause in &self.causes {
            line(String::new())?;
            line(format!("{}: {}", cause.cause, cause.message))?;
            let tasks = abbreviated(&cause.tasks);
            let place = cause.file.as_ref().map(|file| match cause.line {
                Some(number) => format!("{file}:{number}"),
                None => file.clone(),
            });
            let label = if cause.tasks.len() > 1 { "tasks" } else { "task" };
            let rows = [
                (label, Some(&tasks).filter(|text| !text.is_empty())),
                ("at", place.as_ref()),
                ("pod", cause.pod.as_ref()),
            ]
            .into_iter()
            .chain(cause.evidence.iter().map(|text| ("seen", Some(text))))
            .chain([("rule", cause.rule.as_ref()), ("help", Some(&cause.help))]);
            for (label, text) in rows.filter_map(|(label, text)| Some((label, text?))) {
                line(format!("{label:>7}: {text}"))?;
            }
        }
        if !self.unread.is_empty() {
            line(String::new())?;
        }
        self.unread.iter().try_for_each(|text| line(format!("note: {text}")))
    }
}
