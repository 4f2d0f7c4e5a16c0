//! `kfpod check`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anstream::{AutoStream, ColorChoice};
use clap::{Args, ValueEnum};
use kfpod_check::{Backend, ClusterQuestions, Finding, Format, Report, check_run, merge_findings};
use kfpod_driver::Severity;
use kfpod_pipeline::{Arguments, ComposeOptions, SitePolicy};
use rayon::prelude::*;

use crate::arguments::{self, DefaultFlags, ValueFlags};
use crate::candidates::{Candidate, Content};
use crate::cluster::{ClusterFlags, Connection, progress};
use crate::input;
use crate::messages::{Stop, buffered, unusable, with_errors};
use crate::output;
use crate::pipeline_file::PipelineFile;
use crate::project::{Flags, Project, ProjectFlags, Settings};
use crate::rule_name::RuleName;

#[derive(Args)]
#[command(after_help = "Example:\n  kfpod check pipelines/ --backend 2.5.0 --deny-warnings")]
pub(crate) struct Check {
    /// Compiled pipelines, folders to search for them, or Python files to import. FILE.py:NAME chooses one pipeline
    #[arg(required = true, value_name = "PIPELINE|DIR|FILE.py")]
    paths: Vec<PathBuf>,

    /// The release of KFP that will run them, or a distribution such as kubeflow-1.10 [default: the newest]
    #[arg(long, value_name = "VERSION", value_parser = arguments::backend)]
    backend: Option<Backend>,

    /// A site policy, whose settings go into the pods and whose conditions are checked
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,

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

    /// Skip named files that are no pipelines, as is done in folders
    #[arg(long)]
    only_pipelines: bool,

    /// Also ask a cluster: try each pod as a dry run, and look for the objects that it needs
    #[arg(long)]
    cluster: bool,

    #[command(flatten)]
    values: ValueFlags,

    #[command(flatten)]
    connection: ClusterFlags,

    #[command(flatten)]
    defaults: DefaultFlags,

    #[command(flatten)]
    project: ProjectFlags,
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

/// One file's report, and the arguments that it had a use for.
type Checked = (Report, Vec<String>);

impl Check {
    pub(crate) fn run(mut self) -> Result<(), Stop> {
        let flags = Flags {
            backend: &mut self.backend,
            policy: &mut self.policy,
            namespace: &mut self.connection.namespace,
            values: Some(&mut self.values),
        };
        let project = self.project.fill(flags)?;
        let policy = arguments::policy(self.policy.as_deref())?;
        let mut report = Report::default();
        let (outcome, errors) = with_errors(|| self.check_all(&project, policy, &mut report));
        report.append(Report::failed(errors));
        report.set_backend(self.backend.unwrap_or_default());
        report.reweigh(|finding| self.level(&project.settings, finding));

        let stop = outcome.unwrap_or_else(Some);
        // A person has seen the errors by now, and a program needs its document whatever failed.
        let has_result = outcome.is_ok()
            && (stop.is_none() || report.files() + report.count(Severity::Error) > 0);
        if has_result || !matches!(self.format, FormatFlag::Human) {
            output::print(report.write(self.format()))?;
        }
        stop.or((report.count(Severity::Error) > 0).then_some(Stop::Invalid)).map_or(Ok(()), Err)
    }

    /// Adds every file to the report. It returns the worst refusal of a file, and fails for what
    /// concerns the whole run.
    fn check_all(
        &self,
        project: &Project,
        policy: Option<SitePolicy>,
        report: &mut Report,
    ) -> Result<Option<Stop>, Stop> {
        let settings = &project.settings;
        for (allow, deny) in [(&self.allow, &self.deny), (&settings.allow, &settings.deny)] {
            if let Some(rule) = allow.iter().find(|rule| deny.contains(rule)) {
                return Err(unusable(format_args!(
                    "{rule} is both allowed and denied; choose one"
                )));
            }
        }
        let of_project = settings
            .allow
            .iter()
            .chain(&settings.deny)
            .filter(|_| self.policy == settings.policy && policy.is_some());
        if let Some(rule) = self
            .allow
            .iter()
            .chain(&self.deny)
            .chain(of_project)
            .find(|rule| !rule.is_known(policy.as_ref()))
        {
            return Err(unusable(format_args!("{rule} is no rule of the site policy")));
        }
        if !self.cluster
            && (self.connection.are_given() || self.defaults.options() != Default::default())
        {
            return Err(unusable(
                "the flags for the cluster and the operator's defaults need --cluster",
            ));
        }
        let arguments = self.values.arguments()?;
        let mut candidates = Candidate::all(&self.paths, self.only_pipelines);
        let excluded = candidates
            .extract_if(.., |file| file.may_be_excluded() && project.excludes(&file.path))
            .count();
        report.append(Report::excluded(excluded));
        let cluster = self.cluster.then(|| self.connection.connect()).transpose()?;
        let mut options = kfpod_check::compose_options(self.backend.unwrap_or_default());
        (options.defaults, options.policy) = (self.defaults.options(), policy);
        options.namespace = cluster
            .as_ref()
            .map(|cluster| cluster.namespace().to_owned())
            .or(self.connection.namespace.clone());
        let check = |candidate| {
            buffered(|| {
                with_errors(|| {
                    self.check(
                        candidate,
                        &arguments,
                        &options,
                        candidates.len() > 1,
                        cluster.as_ref(),
                    )
                })
            })
        };
        let outcomes: Vec<_> = candidates.par_iter().map(check).collect();

        let mut stop = None;
        let mut unused: BTreeSet<String> = arguments.names().collect();
        for (candidate, outcome) in candidates.iter().zip(outcomes) {
            match outcome.flush() {
                (Ok((checked, used)), _) => {
                    report.append(checked);
                    unused.retain(|name| !used.contains(name));
                }
                (Err(refusal), mut errors) => {
                    for error in &mut errors {
                        error.file.get_or_insert_with(|| input::name_of(&candidate.path));
                    }
                    report.append(Report::failed(errors));
                    stop = stop.max(Some(refusal));
                }
            }
        }
        project
            .ignore(report, &candidates.iter().map(|file| file.path.as_path()).collect::<Vec<_>>());
        match (stop, report.files(), unused.first()) {
            (None, 0, _)
                if !self.only_pipelines && excluded + report.count(Severity::Error) == 0 =>
            {
                Err(unusable(
                    "no compiled pipeline was found; a Python file is checked only if you name it",
                ))
            }
            (None, 1.., Some(name)) => {
                Err(unusable(format_args!("no pipeline has an input or output {name:?}")))
            }
            _ => Ok(stop),
        }
    }

    fn check(
        &self,
        candidate: &Candidate,
        arguments: &Arguments,
        options: &ComposeOptions,
        has_others: bool,
        cluster: Option<&Connection>,
    ) -> Result<Checked, Stop> {
        let name = input::name_of(&candidate.path);
        let files = match candidate.read()? {
            Content::Pipelines(files) => files,
            Content::Exception(error) => {
                return Ok((
                    Report::of_pipelines(&name, 0, vec![error.finding()]),
                    arguments.names().collect(),
                ));
            }
            Content::Skipped => return Ok((Report::skipped(), Vec::new())),
        };
        let (mut found, mut used) = (Vec::new(), Vec::new());
        for file in &files {
            let arguments = if has_others || files.len() > 1 {
                &arguments.known_to(&file.pipeline)
            } else {
                arguments
            };
            found.push((file.is_inner, findings(file, arguments, options, cluster)?));
            used.extend(arguments.names());
        }
        Ok((Report::of_pipelines(&name, files.len(), merge_findings(found)), used))
    }

    /// What a flag says of a rule beats what the project's settings say.
    fn level(&self, settings: &Settings, finding: &Finding) -> Option<Severity> {
        let names = |rules: &[RuleName]| rules.iter().any(|rule| rule.names(finding));
        let is_denied = match [&self.allow, &self.deny, &settings.allow, &settings.deny]
            .map(|rules| names(rules))
        {
            [true, ..] | [_, false, true, _] => return None,
            [_, true, ..] | [.., true] => true,
            _ => {
                finding.severity == Severity::Warning
                    && self.deny_warnings.unwrap_or(settings.deny_warnings)
            }
        };
        Some(if is_denied { Severity::Error } else { finding.severity })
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

fn findings(
    file: &PipelineFile,
    arguments: &Arguments,
    options: &ComposeOptions,
    cluster: Option<&Connection>,
) -> Result<Vec<Finding>, Stop> {
    let run = file
        .pipeline
        .compose(arguments, options.clone())
        .map_err(|problems| file.refuse(problems))?;
    let mut questions = ClusterQuestions::default();
    let mut findings = check_run(&run, cluster.map(|_| &mut questions));
    if let Some(cluster) = cluster {
        let show = |done, all| progress(format_args!("asking the cluster: {done} of {all}"));
        findings.extend(
            cluster.ask(async |cluster| cluster.answer(&file.pipeline, &questions, &show).await)?,
        );
        findings.sort_by_key(|finding| (finding.location.line, finding.location.column));
    }
    Ok(match &file.source_map {
        Some(map) => map.findings(findings),
        None => findings,
    })
}
