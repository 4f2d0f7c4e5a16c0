//! `[[ignore]]`: the old findings that a project has decided to live with.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::path::Path;

use globset::GlobBuilder;
use ignore::WalkBuilder;
use kfpod_check::Report;
use kfpod_document::Fault;
use kfpod_spec::{TaskPath, without_iterations};
use serde::Deserialize;
use toml::Spanned;

use super::globs::{FileGlob, FileGlobs, NumberedGlobs, only_wildcards};
use crate::paths::absolute;
use crate::rule_name::RuleName;

/// Each list that is given has to match.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Ignore {
    files: Option<Vec<FileGlob>>,
    tasks: Option<Vec<String>>,
    rules: Option<Vec<RuleName>>,
    reason: String,
}

impl Ignore {
    fn validate(&self) -> Result<(), &'static str> {
        let lengths = [
            self.files.as_ref().map(Vec::len),
            self.tasks.as_ref().map(Vec::len),
            self.rules.as_ref().map(Vec::len),
        ];
        if self.reason.trim().is_empty() {
            Err("the reason is empty; say why these findings may stay")
        } else if lengths == [None; 3] {
            Err("the entry would ignore everything; give it files, tasks or rules")
        } else if lengths.contains(&Some(0)) {
            Err("an empty list matches nothing; fill it, or remove its key to match everything")
        } else {
            Ok(())
        }
    }
}

/// A project's entries, indexed so that a finding is not tried on each of them.
#[derive(Default)]
pub(super) struct Ignores {
    entries: Vec<Spanned<Ignore>>,
    files: FileGlobs,
    /// Numbered by pattern, since each falls back to the tasks' names by itself.
    tasks: NumberedGlobs,
    entry_of_pattern: Vec<usize>,
    with_only_rules: Vec<usize>,
}

impl Ignores {
    pub(super) fn new(entries: Vec<Spanned<Ignore>>) -> Result<Self, Fault> {
        let fault = |error: globset::Error| Fault::new(error.to_string());
        let (mut patterns, mut entry_of_pattern, mut with_only_rules) =
            (Vec::new(), Vec::new(), Vec::new());
        for (number, entry) in entries.iter().enumerate() {
            let (span, entry) = (entry.span(), entry.get_ref());
            entry.validate().map_err(|message| Fault::new(message).at(span))?;
            for pattern in entry.tasks.iter().flatten() {
                let glob =
                    GlobBuilder::new(&only_wildcards(pattern)).backslash_escape(false).build();
                patterns.push(glob.map_err(fault)?);
                entry_of_pattern.push(number);
            }
            with_only_rules
                .extend((entry.files.is_none() && entry.tasks.is_none()).then_some(number));
        }
        let files = FileGlobs::new(
            entries.iter().map(|entry| entry.get_ref().files.as_deref().unwrap_or_default()),
        )
        .map_err(fault)?;
        let tasks = NumberedGlobs::new(patterns.into_iter().enumerate()).map_err(fault)?;
        Ok(Self { entries, files, tasks, entry_of_pattern, with_only_rules })
    }

    pub(super) fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Drops the ignored findings from the report of one file, which has these `tasks`. It returns the
    /// entries that matched.
    pub(super) fn apply(
        &self,
        folder: &Path,
        report: &mut Report,
        tasks: &[TaskPath],
    ) -> BTreeSet<usize> {
        let by_path = |task: &str| -> Vec<usize> {
            self.tasks
                .matching(task)
                .chain(self.tasks.matching(&without_iterations(task)))
                .collect()
        };
        // As with `--task`, only a pattern that matches no path is tried on the tasks' own names.
        let are_paths: BTreeSet<usize> = tasks.iter().flat_map(|task| by_path(task)).collect();
        let (mut used, mut by_file) = (BTreeSet::new(), HashMap::new());
        report.ignore(|checked, finding, task| {
            let module = finding.location.file.as_deref().unwrap_or(checked);
            let (of_file, of_any_task) = by_file.entry(module.to_owned()).or_insert_with(|| {
                let matching = |file| self.files.matching(folder, &absolute(Path::new(file)));
                let of_file: BTreeSet<usize> =
                    [checked, module].into_iter().flat_map(matching).collect();
                let of_any_task = of_file
                    .iter()
                    .filter(|number| self.entries[**number].get_ref().tasks.is_none());
                let of_any_task: Vec<usize> =
                    of_any_task.chain(&self.with_only_rules).copied().collect();
                (of_file, of_any_task)
            });
            let mut patterns = task.map(by_path).unwrap_or_default();
            if let Some(name) =
                task.map(without_iterations).as_deref().and_then(|path| path.rsplit('/').next())
            {
                patterns.extend(
                    self.tasks.matching(name).filter(|pattern| !are_paths.contains(pattern)),
                );
            }
            let of_task = patterns.into_iter().map(|pattern| self.entry_of_pattern[pattern]);
            let matching = of_task.chain(of_any_task.iter().copied()).filter(|number| {
                let Ignore { files, rules, .. } = self.entries[*number].get_ref();
                (files.is_none() || of_file.contains(number))
                    && rules
                        .as_ref()
                        .is_none_or(|rules| rules.iter().any(|rule| rule.names(finding)))
            });
            matching.map(|number| used.insert(number)).count() > 0
        });
        used
    }

    /// The entries that are not `used`, but for those whose files exist and were not `checked`.
    pub(super) fn unused(
        &self,
        folder: &Path,
        used: &BTreeSet<usize>,
        checked: &[&Path],
    ) -> Vec<Range<usize>> {
        if used.len() == self.entries.len() {
            return Vec::new();
        }
        let mut unused: BTreeSet<usize> =
            (0..self.entries.len()).filter(|number| !used.contains(number)).collect();
        let mut unchecked = unused.clone();
        unchecked.retain(|number| self.entries[*number].get_ref().files.is_some());
        for file in checked {
            self.files
                .matching(folder, &absolute(file))
                .iter()
                .for_each(|number| _ = unchecked.remove(number));
        }
        let mut existing =
            WalkBuilder::new(folder).standard_filters(false).hidden(true).build().flatten();
        while !unchecked.is_empty()
            && let Some(file) = existing.next()
        {
            for number in self.files.matching(folder, file.path()) {
                if unchecked.remove(&number) {
                    unused.remove(&number);
                }
            }
        }
        unused.into_iter().map(|number| self.entries[number].span()).collect()
    }
}
