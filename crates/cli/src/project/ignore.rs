//! `[[ignore]]`: the old findings that a project has decided to live with.

use std::collections::HashMap;
use std::path::Path;

use kfpod_check::{Finding, Report};
use kfpod_pipeline::select_tasks;
use serde::Deserialize;

use super::Project;
use super::globs::FileGlobs;
use crate::candidates;
use crate::rule_name::RuleName;

/// Each list that is given has to match.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Ignore {
    #[serde(default)]
    files: FileGlobs,
    #[serde(default)]
    tasks: Vec<String>,
    #[serde(default)]
    rules: Vec<RuleName>,
    reason: String,
}

impl Ignore {
    pub(super) fn validate(&self) -> Result<(), &'static str> {
        if self.reason.trim().is_empty() {
            Err("the reason is empty; say why these findings may stay")
        } else if self.files.is_empty() && self.tasks.is_empty() && self.rules.is_empty() {
            Err("the entry would ignore everything; give it files, tasks or rules")
        } else {
            Ok(())
        }
    }

    fn matches(&self, files: &[String], finding: &Finding, task: Option<&str>) -> bool {
        let is_chosen = |task| {
            self.tasks.iter().any(|glob| select_tasks(std::slice::from_ref(glob), &[task]).is_ok())
        };
        (self.files.is_empty() || files.iter().any(|file| self.files.contains(file)))
            && (self.rules.is_empty() || self.rules.iter().any(|rule| rule.names(finding)))
            && (self.tasks.is_empty() || task.is_some_and(is_chosen))
    }
}

impl Project {
    /// Drops the findings that are ignored, and notes each entry that matches none. `checked` are the
    /// files of the report.
    pub(crate) fn ignore(&self, report: &mut Report, checked: &[&Path]) {
        let entries = &self.settings.ignore;
        if entries.is_empty() {
            return;
        }
        let (mut is_used, mut relative) = (vec![false; entries.len()], HashMap::new());
        report.ignore(|file, finding, task| {
            let files = [file].into_iter().chain(finding.location.file.as_deref());
            let files = files.map(|file| {
                relative
                    .entry(file.to_owned())
                    .or_insert_with(|| self.relative(Path::new(file)))
                    .clone()
            });
            let files: Vec<String> = files.collect();
            let matching = entries
                .iter()
                .zip(&mut is_used)
                .filter(|(entry, _)| entry.get_ref().matches(&files, finding, task));
            matching.map(|(_, is_used)| *is_used = true).count() > 0
        });
        let checked: Vec<String> = checked.iter().map(|file| self.relative(file)).collect();
        for (entry, _) in entries.iter().zip(is_used).filter(|(_, is_used)| !is_used) {
            // An entry for a file that was not checked this time may well be in use.
            let files = &entry.get_ref().files;
            let is_unchecked = |file: String| files.contains(&file) && !checked.contains(&file);
            let mut all = candidates::walk(&self.folder)
                .flatten()
                .filter(|entry| entry.file_type().is_file());
            if files.is_empty()
                || checked.iter().any(|file| files.contains(file))
                || !all.any(|entry| is_unchecked(self.relative(entry.path())))
            {
                report.add_unused_ignore(&self.file.0, &self.file.1, entry.span());
            }
        }
    }
}
