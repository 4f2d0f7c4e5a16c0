//! `kfpod diff`.

use std::path::PathBuf;

use clap::{ArgGroup, Args};
use kfpod_check::Side;
use kfpod_pipeline::{ComposeOptions, Release, SitePolicy};
use serde_json::json;

use crate::arguments::{self, ValueFlags};
use crate::messages::{Stop, unusable};
use crate::output::{self, Format};
use crate::pipeline_file::PipelineFile;
use crate::project::{Flags, ProjectFlags};

#[derive(Args)]
#[command(
    after_help = "The exit status is 0 if no pod changes, 1 if one does, and 2 on any error.\n\nExample:\n  git show main:pipeline.yaml | kfpod diff - pipeline.yaml",
    override_usage = "kfpod diff [OPTIONS] <OLD> [NEW]",
    group = ArgGroup::new("change").args(["new", "to_backend", "to_policy"]).required(true).multiple(true),
)]
pub(crate) struct Diff {
    /// The pipeline before the change: a compiled file, FILE.py or FILE.py:NAME
    old: PathBuf,

    /// The pipeline after it [default: the same]
    new: Option<PathBuf>,

    /// The release of KFP before the change. With a release on either side, the pods that it makes are compared
    #[arg(long, value_name = "VERSION", value_parser = arguments::backend)]
    backend: Option<Release>,

    /// The release after it [default: the same]
    #[arg(long, value_name = "VERSION", value_parser = arguments::backend)]
    to_backend: Option<Release>,

    /// The site policy before the change
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,

    /// The site policy after it [default: the same]
    #[arg(long, value_name = "FILE")]
    to_policy: Option<PathBuf>,

    /// The namespace in which the pipeline runs, for a policy to match on
    #[arg(short, long, value_parser = arguments::namespace)]
    namespace: Option<String>,

    /// How to print the answer
    #[arg(long, default_value = "human")]
    format: Format,

    #[command(flatten)]
    values: ValueFlags,

    #[command(flatten)]
    project: ProjectFlags,
}

impl Diff {
    pub(crate) fn run(mut self) -> Result<(), Stop> {
        self.project.fill(Flags {
            backend: &mut self.backend,
            policy: &mut self.policy,
            namespace: &mut self.namespace,
            values: Some(&mut self.values),
        })?;
        let old_policy = arguments::policy(self.policy.as_deref())?;
        let new_policy =
            arguments::policy(self.to_policy.as_deref())?.or_else(|| old_policy.clone());
        // The status 1 says that there are changes.
        let diff = self
            .format
            .answer(json!({"tasks": []}), || self.diff(old_policy, new_policy))
            .map_err(|_| Stop::Unusable)?;
        match self.format {
            Format::Human => output::print(&diff)?,
            Format::Json => output::print_json(&diff.to_json())?,
        }
        if diff.tasks.is_empty() { Ok(()) } else { Err(Stop::Invalid) }
    }

    fn diff(
        &self,
        old_policy: Option<SitePolicy>,
        new_policy: Option<SitePolicy>,
    ) -> Result<kfpod_check::Diff, Stop> {
        let old = PipelineFile::read(&self.old)?;
        let other = self.new.as_deref().map(PipelineFile::read).transpose()?;
        let (new, given) = (other.as_ref().unwrap_or(&old), self.values.arguments()?);
        let known: Vec<String> = [&old, new]
            .iter()
            .flat_map(|file| given.known_to(&file.pipeline).names().collect::<Vec<_>>())
            .collect();
        if let Some(name) = given.names().find(|name| !known.contains(name)) {
            return Err(unusable(format_args!("neither pipeline has an input or output {name:?}")));
        }
        let sides =
            [(&old, self.backend, old_policy), (new, self.to_backend.or(self.backend), new_policy)];
        let [old, new] = sides.map(|(file, backend, policy)| {
            let mut options = ComposeOptions::default();
            (options.backend, options.policy, options.namespace) =
                (Some(backend.unwrap_or_default()), policy, self.namespace.clone());
            file.pipeline
                .compose(&given.known_to(&file.pipeline), options)
                .map_err(|problems| file.refuse(problems))
        });
        let side = if self.backend.or(self.to_backend).is_some() {
            Side::on_backend
        } else {
            Side::as_written
        };
        Ok(kfpod_check::Diff::between(side(&old?), side(&new?)))
    }
}
