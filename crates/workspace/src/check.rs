//! Checks files and folders into one report.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use kfpod_check::{Finding, Report, check_site, merge_findings};
use kfpod_driver::Severity;
use kfpod_pipeline::{Arguments, Pipeline, Run, Site};
use rayon::prelude::*;

use crate::candidates::{Candidate, Content};
use crate::input;
use crate::levels::Levels;
use crate::lists::Listed;
use crate::message::{Error, ErrorKind, Listener};
use crate::pipeline_file::PipelineFile;
use crate::project::Project;

/// A cluster that has a say in a check.
pub trait AskCluster: Sync {
    /// Where the pipeline runs: the stated site, with the cluster's values wherever it has none.
    fn site_of(&self, pipeline: &Pipeline) -> Result<Site, Error>;
    /// What the cluster's answers show of a run at that site.
    fn findings(&self, run: &Run) -> Result<Vec<Finding>, Error>;
}

/// How to check a set of files.
pub struct Check<'a> {
    /// Its excludes, ignores and levels apply.
    pub project: &'a Project,
    /// Where the pipelines run.
    pub site: &'a Site,
    /// Each value goes to the pipelines that have a use for it.
    pub arguments: &'a Arguments,
    /// Which rules are left out, and which are errors.
    pub levels: Levels,
    /// Skips named files that are not pipelines, as is done in folders.
    pub only_pipelines: bool,
    /// Skips named Python files that the project's `include` does not name.
    pub only_included: bool,
    /// The cluster to ask, if any.
    pub cluster: Option<&'a dyn AskCluster>,
    /// Gets Python's output, and the errors of each file that cannot be checked, in the files' order.
    pub listener: &'a dyn Listener,
}

/// One file's report, with the arguments and the ignores that it had a use for.
struct Checked {
    report: Report,
    arguments: Vec<String>,
    ignores: BTreeSet<usize>,
    /// Why items of a list, or pipelines of a Python file, were not checked.
    refusal: Option<Error>,
}

impl<'a> Check<'a> {
    /// Takes the project's levels, skips no named file and asks no cluster.
    pub fn new(
        project: &'a Project,
        site: &'a Site,
        arguments: &'a Arguments,
        listener: &'a dyn Listener,
    ) -> Self {
        let (levels, only_pipelines, only_included, cluster) = Default::default();
        Self { project, site, arguments, levels, only_pipelines, only_included, cluster, listener }
    }

    /// Adds every file to the report. With no path, those are the files that the project includes, or
    /// else those of the working folder. It returns the worst refusal of a file, and fails for what
    /// concerns the whole run.
    pub fn run(&self, paths: &[PathBuf], report: &mut Report) -> Result<Option<ErrorKind>, Error> {
        rayon::spawn(kfpod_document::codec::load_descriptors);
        let project = self.project;
        self.levels.validate(&project.settings, self.site.policy.as_ref())?;
        let mut candidates = match paths {
            [] if project.settings.include.is_empty() => Candidate::all(&[".".into()], false),
            [] => Candidate::included(project)?,
            _ => Candidate::all(paths, self.only_pipelines),
        };
        if self.only_included {
            candidates = Candidate::without_other_python(candidates, project);
        }
        let excluded = candidates
            .extract_if(.., |file| file.may_be_excluded() && project.excludes(&file.file()))
            .count();
        report.append(Report::excluded(excluded));
        let outcomes = Candidate::visit(&candidates, self.listener, |file, content| {
            self.check(file, content, candidates.len() > 1)
        });

        let (mut worst, mut ignores) = (None, BTreeSet::new());
        let mut unused: BTreeSet<String> = self.arguments.names().collect();
        for (candidate, outcome) in candidates.iter().zip(outcomes) {
            let refusal = match outcome {
                Ok(checked) => {
                    report.append(checked.report);
                    unused.retain(|name| !checked.arguments.contains(name));
                    ignores.extend(checked.ignores);
                    checked.refusal
                }
                Err(error) => Some(error),
            };
            if let Some(error) = refusal {
                let mut failures = error.failures();
                for failure in &mut failures {
                    failure.file.get_or_insert_with(|| input::name_of(&candidate.file()));
                }
                report.append(Report::failed(failures));
                worst = worst.max(Some(error.kind));
                error.messages.into_iter().for_each(|message| self.listener.message(message));
            }
        }
        let checked: Vec<_> = candidates.iter().map(|file| file.path.as_path()).collect();
        project.note_unused_ignores(report, &ignores, &checked);
        let expects_more = !self.only_pipelines
            && !self.only_included
            && excluded + report.count(Severity::Error) == 0;
        let mut of_site = HashSet::new();
        report.reweigh(|finding| {
            let is_new =
                !finding.is_about_site || of_site.insert((finding.rule, finding.message.clone()));
            self.levels.severity(&project.settings, finding).filter(|_| is_new)
        });
        match (worst, report.files() + report.pods(), unused.first()) {
            (None, 0, _) if expects_more => Err(Error::unusable(match report.not_imported_files() {
                Some(files) => format!("no compiled pipeline was found, and kfpod did not check {files}"),
                None => "no compiled pipeline was found; a Python file is checked only if you name it, and so is a file that git ignores".to_owned(),
            })),
            (None, 1.., Some(name)) => {
                Err(Error::unusable(format_args!("no pipeline has an input or output {name:?}")))
            }
            _ => Ok(worst),
        }
    }

    /// The findings of one pipeline, as [`Self::run`] reports them. Each names its file.
    pub fn findings_of(&self, file: &PipelineFile) -> Result<Vec<Finding>, Error> {
        let mut findings =
            self.report_of(file, self.findings(file, self.arguments)?).into_findings();
        for finding in &mut findings {
            finding.location.file.get_or_insert_with(|| file.name.clone());
        }
        Ok(findings)
    }

    /// The report of one pipeline, after the project's ignores and the levels.
    pub(crate) fn report_of(&self, file: &PipelineFile, findings: Vec<Finding>) -> Report {
        let mut report = Report::of_pipelines(&file.name, 1, findings);
        report.set_site(self.site);
        if self.project.has_ignores() {
            self.project.ignore(&mut report, &file.task_paths());
        }
        report.reweigh(|finding| self.levels.severity(&self.project.settings, finding));
        report
    }

    fn check(
        &self,
        candidate: &Candidate,
        content: Content,
        has_others: bool,
    ) -> Result<Checked, Error> {
        let name = input::name_of(&candidate.file());
        let (mut used, mut tasks) = (Vec::new(), Vec::new());
        let mut refusal = match &content {
            Content::Incomplete(_, error) => Some(error.clone()),
            _ => None,
        };
        let mut report = match content {
            Content::Items(items) => {
                let check = |item: Result<Listed, Error>| {
                    let item = item?;
                    let arguments = self.arguments.known_to(&item.file.pipeline);
                    let findings = item.findings(|file| self.findings(file, &arguments))?;
                    Ok::<_, Error>((item, arguments, findings))
                };
                let (mut count, mut found) = (0, Vec::new());
                for outcome in items.into_par_iter().map(check).collect::<Vec<_>>() {
                    match outcome {
                        Ok((item, arguments, findings)) => {
                            if self.project.has_ignores() {
                                tasks.extend(item.file.task_paths());
                            }
                            used.extend(arguments.names());
                            found.extend(findings);
                            count += 1;
                        }
                        Err(error) => error.add_to(&mut refusal),
                    }
                }
                if count == 0 {
                    Report::default()
                } else {
                    Report::of_pipelines(&name, count, found)
                }
            }
            Content::Pods(input) => crate::saved_pods::check(&input, self.site)?,
            Content::Skipped => Report::skipped(),
            Content::Exception(error) => {
                used.extend(self.arguments.names());
                Report::of_pipelines(&name, 0, vec![error.finding()])
            }
            Content::NotImported => Report::not_imported(&name),
            Content::Pipelines(files) | Content::Incomplete(files, _) => {
                let mut found = Vec::new();
                for file in &files {
                    let is_shared = has_others || files.len() > 1;
                    let arguments = if is_shared {
                        &self.arguments.known_to(&file.pipeline)
                    } else {
                        self.arguments
                    };
                    let findings = self.findings(file, arguments)?;
                    if self.project.has_ignores() && !file.is_inner {
                        tasks.extend(file.task_paths());
                        tasks.extend(findings.iter().flat_map(|finding| finding.tasks.clone()));
                    }
                    found.push((file.is_inner, findings));
                    used.extend(arguments.names());
                }
                Report::of_pipelines(&name, files.len(), merge_findings(found))
            }
        };
        let ignores = self.project.ignore(&mut report, &tasks);
        Ok(Checked { report, arguments: used, refusal, ignores })
    }

    pub(crate) fn findings(
        &self,
        file: &PipelineFile,
        arguments: &Arguments,
    ) -> Result<Vec<Finding>, Error> {
        let of_cluster = self.cluster.map(|cluster| cluster.site_of(&file.pipeline)).transpose()?;
        let site = of_cluster.as_ref().unwrap_or(self.site);
        let mut findings = check_site(&file.pipeline, arguments, site, None)
            .map_err(|error| file.refuse(error))?;
        kfpod_sdk::mark_fixable(&file.pipeline, arguments, site, None, &mut findings);
        if let Some(cluster) = self.cluster {
            findings.extend(cluster.findings(&file.compose(arguments, &site.or_newest())?)?);
            findings.sort_by_key(|finding| (finding.location.line, finding.location.column));
        }
        Ok(match &file.source_map {
            Some(map) if self.project.has_ignores() => map.findings(file.split_by_module(findings)),
            Some(map) => map.findings(findings),
            None => findings,
        })
    }
}
