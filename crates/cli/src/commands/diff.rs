//! `kfpod diff`.

use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args};
use kfpod_check::{Side, UpgradeReport};
use kfpod_driver::Severity;
use kfpod_pipeline::Site;
use kfpod_stock::Release;
use kfpod_workspace::{
    Error, ErrorKind, Listener, PipelineFile, Project, Upgrade, known_release, read_policy,
};
use serde_json::json;

use crate::arguments::{SiteFlags, ValueFlags, newest_unless_stated};
use crate::messages::{Stderr, already_told, say};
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
        if self.old.is_dir() || self.new.as_deref().is_some_and(Path::is_dir) {
            return self.report(&project, &before, &after);
        }
        let old = PipelineFile::read(&self.old, &Stderr);
        if old.is_err() && Upgrade::is_list(&self.old) {
            return self.report(&project, &before, &after);
        }
        // The status 1 says that there are changes.
        let diff = self
            .format
            .answer(json!({"tasks": []}), || self.diff(old?, &project, before, after))
            .map_err(Error::into_unusable)?;
        diff.left_out.iter().for_each(|rule| say(Severity::Warning, rule));
        match self.format {
            Format::Human => output::print(&diff)?,
            Format::Json => output::print_json(&diff.to_json())?,
        }
        if diff.tasks.is_empty() { Ok(()) } else { Err(already_told(ErrorKind::Invalid)) }
    }

    fn report(&self, project: &Project, before: &Site, after: &Site) -> Result<(), Error> {
        let work = || {
            if self.new.as_deref().is_some_and(|new| new.is_dir() != self.old.is_dir()) {
                return Err(Error::unusable("a folder can be compared only with a folder"));
            }
            let arguments = &self.values.resolve(project)?.arguments;
            let sites = [newest_unless_stated(before), after.or_newest()];
            Upgrade { project, sites, arguments, listener: &Stderr }
                .run(&self.old, self.new.as_deref())
        };
        let (report, refusal) = self
            .format
            .answer(UpgradeReport::default().to_json(), work)
            .map_err(Error::into_unusable)?;
        report.left_out().iter().for_each(|rule| say(Severity::Warning, rule));
        refusal
            .iter()
            .flat_map(|error| &error.messages)
            .for_each(|own| Stderr.message(own.clone()));
        match self.format {
            Format::Human => output::print(&report)?,
            Format::Json => output::print_json(&report.to_json())?,
        }
        let kind = refusal
            .map(|_| ErrorKind::Unusable)
            .or(report.has_changes().then_some(ErrorKind::Invalid));
        kind.map_or(Ok(()), |kind| Err(already_told(kind)))
    }

    fn diff(
        &self,
        old: PipelineFile,
        project: &Project,
        before: Site,
        after: Site,
    ) -> Result<kfpod_check::Diff, Error> {
        let other =
            self.new.as_deref().map(|path| PipelineFile::read(path, &Stderr)).transpose()?;
        let (new, given) =
            (other.as_ref().unwrap_or(&old), self.values.resolve(project)?.arguments);
        let known: Vec<String> = [&old, new]
            .iter()
            .flat_map(|file| given.known_to(&file.pipeline).names().collect::<Vec<_>>())
            .collect();
        if let Some(name) = given.names().find(|name| !known.contains(name)) {
            return Err(Error::unusable(format_args!(
                "neither pipeline has an input or output {name:?}"
            )));
        }
        let sites = [newest_unless_stated(&before), after.or_newest()];
        let [old, new] = [(&old, &sites[0]), (new, &sites[1])]
            .map(|(file, site)| file.compose(&given.known_to(&file.pipeline), site));
        Ok(kfpod_check::Diff::between(Side::on_backend(&old?), Side::on_backend(&new?)))
    }
}
