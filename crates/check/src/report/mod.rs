//! The findings of several files, for a terminal or for CI.

mod failure;
mod github;
mod gitlab;
mod human;
mod json;
mod junit;
mod rename;
mod sarif;

use std::ops::Range;

use kfpod_document::{Text, mask_credentials, printable, to_json_text};
use kfpod_driver::Severity;
use kfpod_pipeline::Site;
use kfpod_spec::abbreviated;

pub use failure::Failure;

use crate::rules::unused_ignore;
use crate::{Backend, Finding, Location, release_names};

/// A way to write a [`Report`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Like rustc's messages, with a summary at the end.
    Human,
    /// The same, with ANSI colours.
    Colored,
    /// `{"findings": […]}`.
    Json,
    /// Annotations for GitHub Actions.
    Github,
    /// SARIF 2.1.0.
    Sarif,
    /// A Code Quality report for GitLab.
    Gitlab,
    /// JUnit XML.
    Junit,
}

/// Findings with the lines that they point at. It does not keep the pipelines.
#[derive(Clone, Debug, Default)]
pub struct Report {
    files: usize,
    pods: usize,
    checked: Vec<String>,
    excluded: usize,
    ignored: usize,
    skipped: usize,
    unchecked: usize,
    /// Python files that define pipelines, and that nothing named.
    not_imported: Vec<String>,
    failures: Vec<Failure>,
    entries: Vec<Entry>,
    /// The covered releases, oldest first.
    backends: Vec<Backend>,
    are_backends_stated: bool,
}

#[derive(Clone, Debug)]
struct Entry {
    file: String,
    finding: Finding,
}

impl Entry {
    fn file_of<'a>(&'a self, location: &'a Location) -> &'a str {
        location.file.as_deref().unwrap_or(&self.file)
    }

    /// The file that the finding points at.
    fn file(&self) -> &str {
        self.file_of(&self.finding.location)
    }

    /// The place in a notebook, for the text of formats that have no field for a cell.
    fn cell(&self) -> String {
        let Location { cell, line, .. } = self.finding.location;
        cell.map(|cell| format!("cell {cell}, line {line}: ")).unwrap_or_default()
    }

    /// The finding as one paragraph, for formats that have no other place for the task and the help.
    fn paragraph(&self, report: &Report) -> String {
        let finding = &self.finding;
        let task = finding.task_list().map(|tasks| format!("{tasks}: ")).unwrap_or_default();
        let others = finding.other_places().map(|(place, label)| {
            let file = Some(self.file_of(place)).filter(|file| *file != self.file());
            let file = file.map(|file| format!(" of {file}")).unwrap_or_default();
            let cell = place.cell.map(|cell| format!(" of cell {cell}")).unwrap_or_default();
            format!("\nAt line {}{cell}{file}: {label}.", place.line)
        });
        let releases = report
            .releases_of(finding)
            .map(|releases| format!("\nnote: {releases}"))
            .unwrap_or_default();
        format!(
            "{}{task}{}{}{releases}\nhelp: {}",
            self.cell(),
            finding.message,
            others.collect::<String>(),
            finding.help
        )
    }
}

impl Report {
    /// The report of a file with `count` pipelines. With none, the file counts as not checked.
    pub fn of_pipelines(file: &str, count: usize, findings: Vec<Finding>) -> Self {
        let entries =
            findings.into_iter().map(|finding| Entry { file: file.to_owned(), finding }).collect();
        Self {
            files: count,
            checked: vec![file.to_owned()],
            unchecked: usize::from(count == 0),
            entries,
            ..Self::default()
        }
    }

    /// The report of a file with `count` saved pods.
    pub fn of_pods(file: &str, count: usize, findings: Vec<Finding>) -> Self {
        Self { files: 0, pods: count, unchecked: 0, ..Self::of_pipelines(file, 0, findings) }
    }

    /// How many saved pods were checked.
    pub fn pods(&self) -> usize {
        self.pods
    }

    /// The report of a file that is not a pipeline.
    pub fn skipped() -> Self {
        Self { skipped: 1, ..Self::default() }
    }

    /// The report of a Python file that defines pipelines, and that was only met in a folder.
    pub fn not_imported(file: &str) -> Self {
        Self { not_imported: vec![file.to_owned()], ..Self::default() }
    }

    /// Lists those files, with the way to check them. `None` if there is none.
    pub fn not_imported_files(&self) -> Option<String> {
        let (files, them) = match self.not_imported.len() {
            0 => return None,
            1 => ("1 Python file that defines pipelines".to_owned(), "it"),
            count => (format!("{count} Python files that define pipelines"), "them"),
        };
        let names = printable(&self.not_imported.join(", "));
        Some(format!(
            "{files}: {names}. To import {them}, name {them} as an argument, or under `include` in kfpod.toml and give no argument"
        ))
    }

    /// The report of files that the project's settings exclude.
    pub fn excluded(count: usize) -> Self {
        Self { excluded: count, ..Self::default() }
    }

    /// The report of a file that could not be checked. The formats for people only count it, and
    /// leave it to the caller to print the causes.
    pub fn failed(failures: Vec<Failure>) -> Self {
        Self {
            unchecked: usize::from(failures.iter().any(|failure| failure.file.is_some())),
            failures,
            ..Self::default()
        }
    }

    /// Names the releases that were covered.
    pub fn set_site(&mut self, site: &Site) {
        (self.backends, self.are_backends_stated) = (site.covered(), !site.backends.is_empty());
        self.backends.sort();
        self.backends.dedup();
    }

    /// The releases on which some run fails.
    fn fails_on(&self) -> Vec<Backend> {
        let fails = |release: &Backend| {
            self.entries.iter().any(|entry| entry.finding.fails_on.contains(release))
        };
        self.backends.iter().copied().filter(fails).collect()
    }

    /// The releases that have the finding, unless all do.
    fn releases_of(&self, finding: &Finding) -> Option<String> {
        let is_of_some = (1..self.backends.len()).contains(&finding.backends.len());
        is_of_some.then(|| format!("on {}", release_names::named(&finding.backends)))
    }

    /// Adds another report's files after this one's.
    pub fn append(&mut self, other: Self) {
        self.files += other.files;
        self.pods += other.pods;
        self.checked.extend(other.checked);
        self.excluded += other.excluded;
        self.ignored += other.ignored;
        self.skipped += other.skipped;
        self.unchecked += other.unchecked;
        self.not_imported.extend(other.not_imported);
        self.failures.extend(other.failures);
        self.entries.extend(other.entries);
    }

    /// How many files were checked.
    pub fn files(&self) -> usize {
        self.files
    }

    /// How many findings have this severity.
    pub fn count(&self, severity: Severity) -> usize {
        self.entries.iter().filter(|entry| entry.finding.severity == severity).count()
    }

    /// The findings of all its files.
    pub fn into_findings(self) -> Vec<Finding> {
        self.entries.into_iter().map(|entry| entry.finding).collect()
    }

    /// Gives each finding the severity that `level` returns for it. `None` drops the finding.
    pub fn reweigh(&mut self, mut level: impl FnMut(&Finding) -> Option<Severity>) {
        self.entries.retain_mut(|entry| {
            level(&entry.finding).map(|severity| entry.finding.severity = severity).is_some()
        });
    }

    /// Takes each task for which `is_ignored` holds out of its finding, and drops and counts a finding
    /// that has none left. It gets the checked file, the finding, and the task if there is one.
    pub fn ignore(&mut self, mut is_ignored: impl FnMut(&str, &Finding, Option<&str>) -> bool) {
        let before = self.entries.len();
        self.entries.retain_mut(|Entry { file, finding }| {
            if finding.tasks.is_empty() {
                return !is_ignored(file, finding, None);
            }
            let tasks = std::mem::take(&mut finding.tasks).into_iter();
            finding.tasks = tasks.filter(|task| !is_ignored(file, finding, Some(task))).collect();
            finding.task = finding.tasks.first().cloned();
            finding.task.is_some()
        });
        self.ignored += before - self.entries.len();
    }

    /// Adds the note `unused-ignore`, for these bytes of the project's settings.
    pub fn add_unused_ignore(&mut self, file: &str, text: &Text, span: Range<usize>) {
        let finding = unused_ignore::finding(Location::new(
            Some(file),
            Some((text, span)),
            Default::default(),
        ));
        self.entries.push(Entry { file: file.to_owned(), finding });
    }

    /// The whole report. Text from the pipelines is escaped for the format, and credentials are masked.
    pub fn write(&self, format: Format) -> String {
        let text = match format {
            Format::Human => human::write(self, false),
            Format::Colored => human::write(self, true),
            Format::Json => to_json_text(&json::write(self)),
            Format::Github => github::write(self),
            Format::Gitlab => to_json_text(&gitlab::write(self)),
            Format::Junit => junit::write(self),
            Format::Sarif => to_json_text(&sarif::write(self)),
        };
        mask_credentials(&text).into_owned()
    }

    /// The lines before the summary, on the files that it does not count.
    fn left_out(&self) -> String {
        let line = |count: usize, one: &str, several: &str| match count {
            0 => String::new(),
            1 => format!("{one}.\n"),
            count => format!("{}.\n", several.replace('#', &count.to_string())),
        };
        line(
            self.skipped,
            "Skipped 1 file that is not a pipeline",
            "Skipped # files that are not pipelines",
        ) + &line(self.excluded, "Excluded 1 file", "Excluded # files")
            + &line(self.unchecked, "Could not check 1 file", "Could not check # files")
            + &self
                .not_imported_files()
                .map(|files| format!("Did not check {files}.\n"))
                .unwrap_or_default()
    }

    fn summary(&self) -> String {
        let counted = |count: usize, noun: &dyn std::fmt::Display| {
            format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
        };
        let [errors, warnings, notes] = [Severity::Error, Severity::Warning, Severity::Note]
            .map(|severity| counted(self.count(severity), &severity));
        let backend = match self.backends.as_slice() {
            [] => String::new(),
            _ if self.files == 0 && self.pods > 0 => String::new(),
            [oldest, .., newest] if !self.are_backends_stated => {
                format!(" (KFP {oldest} to {newest})")
            }
            stated => format!(
                " (KFP {})",
                Vec::from_iter(stated.iter().map(Backend::to_string)).join(", ")
            ),
        };
        let fixable = match self.entries.iter().filter(|entry| entry.finding.is_fixable).count() {
            0 => String::new(),
            count => format!("`kfpod fix` repairs {}.\n", counted(count, &"finding")),
        };
        let fails_on = self.fails_on();
        let verdict = if (1..self.backends.len()).contains(&fails_on.len()) {
            let help = if self.are_backends_stated {
                ""
            } else {
                " State your release with --backend, or keep it with `kfpod init`."
            };
            format!("A run fails on {}.{help}\n", release_names::named(&fails_on))
        } else {
            String::new()
        };
        let ignored =
            if self.ignored > 0 { format!(", {} ignored", self.ignored) } else { String::new() };
        format!(
            "Checked {}: {errors}, {warnings}, {notes}{ignored}{backend}.\n{verdict}{fixable}",
            match (self.files, self.pods) {
                (files, 0) => counted(files, &"pipeline"),
                (0, pods) => counted(pods, &"pod"),
                (files, pods) =>
                    format!("{} and {}", counted(files, &"pipeline"), counted(pods, &"pod")),
            }
        )
    }
}

impl Finding {
    /// The first few tasks, as in `tasks a, b, c and 7 more`.
    fn task_list(&self) -> Option<String> {
        let noun = if self.tasks.len() == 1 { "task" } else { "tasks" };
        (!self.tasks.is_empty()).then(|| format!("{noun} {}", abbreviated(&self.tasks)))
    }

    /// The places beside [`Self::location`], each with what is there.
    fn other_places(&self) -> impl Iterator<Item = (&Location, &'static str)> {
        let origin = self.origin.iter().map(|origin| (origin, self.origin_label()));
        origin.chain(self.task_location.iter().map(|task| (task, "the task is created here")))
    }
}
