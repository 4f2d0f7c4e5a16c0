//! `kfpod diff`.

use crate::arguments::newest_unless_stated;
use std::path::PathBuf;

use clap::{ArgGroup, Args};
use kfpod_check::Side;
use kfpod_driver::Severity;
use kfpod_pipeline::Site;
use kfpod_stock::Release;
use kfpod_workspace::{Error, ErrorKind, PipelineFile, Project, known_release, read_policy};
use serde_json::json;

use crate::arguments::{SiteFlags, ValueFlags};
use crate::messages::{Stderr, already_told, say};
use crate::output::{self, Format};

#[derive(Args)]
#[command(
    after_help = "The exit status is 0 if no task changes, 1 if one does, and 2 on any error.\n\nExample:\n  git show main:pipeline.yaml | kfpod diff - pipeline.yaml",
    override_usage = "kfpod diff [OPTIONS] <OLD> [NEW]",
    group = ArgGroup::new("change").args(["new", "to_backend", "to_policy"]).required(true).multiple(true),
)]
pub(crate) struct Diff {
    /// The pipeline before the change: a compiled file, FILE.py or FILE.py:NAME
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
        // The status 1 says that there are changes.
        let diff = self
            .format
            .answer(json!({"tasks": []}), || self.diff(&project, before, after))
            .map_err(Error::into_unusable)?;
        diff.left_out.iter().for_each(|rule| say(Severity::Warning, rule));
        match self.format {
            Format::Human => output::print(&diff)?,
            Format::Json => output::print_json(&diff.to_json())?,
        }
        if diff.tasks.is_empty() { Ok(()) } else { Err(already_told(ErrorKind::Invalid)) }
    }

    fn diff(
        &self,
        project: &Project,
        before: Site,
        after: Site,
    ) -> Result<kfpod_check::Diff, Error> {
        let old = PipelineFile::read(&self.old, &Stderr)?;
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
