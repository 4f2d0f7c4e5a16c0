//! `kfpod diff`.

use std::path::PathBuf;

use clap::{ArgGroup, Args};
use kfpod_check::{Side, UpgradeReport};
use kfpod_driver::Severity;
use kfpod_pipeline::Site;
use kfpod_stock::Release;
use kfpod_workspace::{
    Compared, Error, ErrorKind, PipelineFile, Pipelines, Project, Upgrade, known_release,
    read_policy,
};
use serde_json::json;

use crate::arguments::{SiteFlags, ValueFlags, newest_unless_stated};
use crate::messages::{Stderr, already_told, say, tell};
use crate::output::{self, Format};

#[derive(Args)]
#[command(
    after_help = "The exit status is 0 if no task changes, 1 if one does, and 2 on any error.\n\nExample:\n  git show main:pipeline.yaml | kfpod diff - pipeline.yaml",
    override_usage = "kfpod diff [OPTIONS] <OLD> [NEW]",
    group = ArgGroup::new("change").args(["new", "to_backend", "to_policy"]).required(true).multiple(true),
)]
pub(crate) struct Diff {
    /// The pipeline before the change: a compiled file, FILE.py[:NAME], FILE.ipynb or -m MODULE. A folder or a list gives the upgrade report
    old: PathBuf,

    /// The pipeline after it [default: the same]
    new: Option<PathBuf>,

    /// The release after the change [default: as --backend]
    #[arg(long, value_name = "VERSION")]
    to_backend: Option<Release>,

    /// The site policy after the change [default: as --policy]
    #[arg(long, value_name = "FILE")]
    to_policy: Option<PathBuf>,

    /// How to print the answer
    #[arg(long, default_value = "human")]
    format: Format,

    #[command(flatten)]
    values: ValueFlags,

    #[command(flatten)]
    site: SiteFlags,
}

impl Diff {
    pub(crate) fn run(self) -> Result<(), Error> {
        let (project, before) = self.site.resolve()?;
        let mut after = before.clone();
        after.backends.splice(..0, self.to_backend.map(|own| known_release(own, &Stderr)));
        after.policy = self.to_policy.as_deref().map(read_policy).transpose()?.or(after.policy);
        let read = |path: &PathBuf| Compared::read(path, &project, &Stderr);
        let (old, new) = (read(&self.old), self.new.as_ref().map(read).transpose());
        let sites = || [newest_unless_stated(&before), after.or_newest()];
        // The status 1 says that there are changes, so every error has 2.
        match (old, new) {
            (Ok(Compared::One(old)), Ok(None)) => self.diff(&project, sites(), [&old, &old]),
            (Ok(Compared::One(old)), Ok(Some(Compared::One(new)))) => {
                self.diff(&project, sites(), [&old, &new])
            }
            (Ok(Compared::Several(old)), Ok(None)) => self.report(&project, sites(), &old, None),
            (Ok(Compared::Several(old)), Ok(Some(Compared::Several(new)))) => {
                self.report(&project, sites(), &old, Some(&new))
            }
            (old, new) => {
                let is_report = matches!(old, Ok(Compared::Several(_)))
                    || matches!(new, Ok(Some(Compared::Several(_))));
                let empty = if is_report {
                    UpgradeReport::default().to_json()
                } else {
                    json!({"tasks": []})
                };
                let error = old.and(new).err().unwrap_or_else(|| {
                    Error::unusable(
                        "a folder can be compared only with a folder, and a list only with a list",
                    )
                });
                self.format.answer(empty, || Err(error.into_unusable()))
            }
        }
    }

    fn diff(
        &self,
        project: &Project,
        sites: [Site; 2],
        files: [&PipelineFile; 2],
    ) -> Result<(), Error> {
        let work = || {
            let given = self.values.resolve(project)?.arguments;
            let known = files.map(|file| given.known_to(&file.pipeline));
            let is_known =
                |name: &String| known.iter().any(|own| own.names().any(|own| own == *name));
            if let Some(name) = given.names().find(|name| !is_known(name)) {
                return Err(Error::unusable(format_args!(
                    "neither pipeline has an input or output {name:?}"
                )));
            }
            let [old, new] = [0, 1].map(|side| files[side].compose(&known[side], &sites[side]));
            Ok(kfpod_check::Diff::between(Side::on_backend(&old?), Side::on_backend(&new?)))
        };
        let diff = self.format.answer(json!({"tasks": []}), work).map_err(Error::into_unusable)?;
        diff.left_out.iter().for_each(|rule| say(Severity::Warning, rule));
        match self.format {
            Format::Human => output::print(&diff)?,
            Format::Json => output::print_json(&diff.to_json())?,
        }
        if diff.tasks.is_empty() { Ok(()) } else { Err(already_told(ErrorKind::Invalid)) }
    }

    fn report(
        &self,
        project: &Project,
        sites: [Site; 2],
        old: &Pipelines,
        new: Option<&Pipelines>,
    ) -> Result<(), Error> {
        let work = || {
            let arguments = &self.values.resolve(project)?.arguments;
            Upgrade { sites, arguments, listener: &Stderr }.run(old, new)
        };
        let (report, refusal) = self
            .format
            .answer(UpgradeReport::default().to_json(), work)
            .map_err(Error::into_unusable)?;
        report.left_out().iter().for_each(|rule| say(Severity::Warning, rule));
        refusal.iter().flat_map(|error| &error.messages).for_each(tell);
        match self.format {
            Format::Human => output::print(&report)?,
            Format::Json => output::print_json(&report.to_json())?,
        }
        let kind = refusal
            .map(|_| ErrorKind::Unusable)
            .or(report.has_changes().then_some(ErrorKind::Invalid));
        kind.map_or(Ok(()), |kind| Err(already_told(kind)))
    }
}
