//! `kfpod check`.

mod namespaces;

use std::path::PathBuf;

use anstream::{AutoStream, ColorChoice};
use clap::{Args, ValueEnum};
use kfpod_check::{Format, Report};
use kfpod_driver::Severity;
use kfpod_pipeline::Site;
use kfpod_workspace::{AskCluster, Error, ErrorKind, Levels, Project, Repository, RuleName};

use self::namespaces::Namespaces;
use crate::arguments::{SiteFlags, ValueFlags};
use crate::cluster::ClusterFlags;
use crate::messages::{Stderr, already_told};
use crate::output;

#[derive(Args)]
#[command(after_help = "Example:\n  kfpod check pipelines/ --backend 2.5.0 --deny-warnings")]
pub(crate) struct Check {
    /// Compiled pipelines, folders to search for them, or Python to import: FILE.py, FILE.ipynb or -m MODULE. FILE.py:NAME chooses one pipeline [default: the project's `include`, or else the working folder]
    #[arg(value_name = "PIPELINE|DIR|FILE.py")]
    paths: Vec<PathBuf>,

    /// How to print the findings
    #[arg(long, default_value = "human")]
    format: FormatFlag,

    /// Leave out a rule's findings. Can be repeated
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    allow: Vec<RuleName>,

    /// Make a rule's findings errors. Can be repeated
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    deny: Vec<RuleName>,

    /// Make every warning an error
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    deny_warnings: Option<bool>,

    /// Skip named files that are not pipelines, as is done in folders
    #[arg(long)]
    only_pipelines: bool,

    /// Skip named Python files and notebooks that the project's `include` does not name
    #[arg(long)]
    only_included: bool,

    /// Also ask a cluster: read its release and settings, try each pod and claim as a dry run, and look for the objects that they need
    #[arg(long)]
    cluster: bool,

    #[command(flatten)]
    values: ValueFlags,

    #[command(flatten)]
    connection: ClusterFlags,

    #[command(flatten)]
    site: SiteFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum FormatFlag {
    /// Like a compiler's messages
    Human,
    /// One JSON document
    Json,
    /// Annotations for GitHub Actions
    Github,
    /// SARIF 2.1.0
    Sarif,
    /// A Code Quality report for GitLab
    Gitlab,
    /// JUnit XML
    Junit,
}

impl Check {
    pub(crate) fn run(self) -> Result<(), Error> {
        let (project, site) = self.site.resolve()?;
        let mut report = Report::default();
        let outcome = self.check_all(&project, site, &mut report);
        if let Err(error) = &outcome {
            report.append(Report::failed(error.failures()));
        }
        if matches!(self.format, FormatFlag::Github | FormatFlag::Gitlab | FormatFlag::Sarif) {
            let repository = Repository::current();
            report.rename_files(|file| repository.path_of(file));
        }
        let errors = report.count(Severity::Error);
        // A person sees the errors on standard error, and a program needs its document whatever failed.
        let has_result =
            outcome.as_ref().is_ok_and(|refusal| refusal.is_none() || report.files() + errors > 0);
        if has_result || !matches!(self.format, FormatFlag::Human) {
            output::print(report.write(self.format()))?;
        }
        let kind = outcome?.or((errors > 0).then_some(ErrorKind::Invalid));
        kind.map_or(Ok(()), |kind| Err(already_told(kind)))
    }

    fn check_all(
        &self,
        project: &Project,
        site: Site,
        report: &mut Report,
    ) -> Result<Option<ErrorKind>, Error> {
        report.set_site(&site);
        if !self.cluster && self.connection.are_given() {
            return Err(Error::unusable("the flags for the cluster need --cluster"));
        }
        let values = self.values.resolve(project)?;
        let connect =
            || Namespaces::new(self.connection.connect(site.namespace.clone())?, site.clone());
        let cluster = self.cluster.then(connect).transpose()?;
        let site = cluster.as_ref().map_or(site, Namespaces::default_site);
        let check = kfpod_workspace::Check {
            levels: Levels {
                allow: self.allow.clone(),
                deny: self.deny.clone(),
                deny_warnings: self.deny_warnings,
            },
            only_pipelines: self.only_pipelines,
            only_included: self.only_included,
            cluster: cluster.as_ref().map(|cluster| cluster as &dyn AskCluster),
            ..kfpod_workspace::Check::new(project, &site, &values.arguments, &Stderr)
        };
        let outcome = check.run(&self.paths, report);
        cluster.into_iter().for_each(|cluster| cluster.finish(report));
        outcome
    }

    fn format(&self) -> Format {
        match self.format {
            FormatFlag::Human if AutoStream::choice(&std::io::stdout()) == ColorChoice::Never => {
                Format::Human
            }
            FormatFlag::Human => Format::Colored,
            FormatFlag::Json => Format::Json,
            FormatFlag::Github => Format::Github,
            FormatFlag::Gitlab => Format::Gitlab,
            FormatFlag::Junit => Format::Junit,
            FormatFlag::Sarif => Format::Sarif,
        }
    }
}
