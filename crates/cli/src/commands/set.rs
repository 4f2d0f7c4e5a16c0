//! `kfpod set`.

use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args};
use kfpod_driver::Severity;
use kfpod_pipeline::Pipeline;
use kfpod_sdk::{Backend, Change, Editor, Error, OnConflict, Outcome, SetOptions};

use crate::arguments;
use crate::in_place::LockedFile;
use crate::input::{self, Input};
use crate::messages::{Stop, buffered, say, tell, unusable};
use crate::project::{Flags, ProjectFlags};
use crate::python::PythonFile;
use crate::{output, pipeline_file};

#[derive(Args)]
#[command(
    after_help = "Example:\n  kfpod set pipeline.yaml pull-secret.yaml --task 'train*' --in-place",
    override_usage = "kfpod set [OPTIONS] <PIPELINE> [CONFIG]",
    group = ArgGroup::new("settings").args(["config", "extras"]).multiple(true),
)]
pub(crate) struct Set {
    /// The compiled pipeline, or FILE.py or FILE.py:NAME to compile
    pipeline: PathBuf,

    /// The settings: a KubernetesExecutorConfig, as binary protobuf, JSON, YAML or text format
    config: Option<PathBuf>,

    /// Settings that KFP lacks, for the tasks to ask `kfpod webhook` for: a PodExtras, in any of those encodings
    #[arg(long, value_name = "FILE")]
    extras: Option<PathBuf>,

    /// Write a site policy's settings into the tasks that its rules are for
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,

    /// The namespace in which the pipeline runs, for the policy to match on
    #[arg(short, long, value_parser = arguments::namespace)]
    namespace: Option<String>,

    /// Only the tasks with this path, name or glob. Can be repeated
    #[arg(long = "task", value_name = "GLOB", requires = "settings")]
    tasks: Vec<String>,

    /// Let the config and the extras replace a task's own values
    #[arg(long = "override", requires = "settings")]
    overrides: bool,

    /// Write every task's settings in the spellings that this release of KFP reads
    #[arg(long, value_name = "VERSION", value_parser = arguments::backend)]
    backend: Option<Backend>,

    /// Hand what the backend would ignore or refuse to `kfpod webhook`, in an annotation
    #[arg(long)]
    via_webhook: bool,

    /// Replace the file, instead of printing the result
    #[arg(long)]
    in_place: bool,

    /// Write nothing, and exit with 1 if the file would change
    #[arg(long, conflicts_with = "in_place")]
    check: bool,

    #[command(flatten)]
    project: ProjectFlags,
}

impl Set {
    pub(crate) fn run(mut self) -> Result<(), Stop> {
        // The project's policy is written only when nothing else is asked for.
        let has_work = self.config.is_some()
            || self.extras.is_some()
            || self.backend.is_some()
            || self.via_webhook;
        let policy = if has_work { &mut None } else { &mut self.policy };
        self.project.fill(Flags {
            backend: &mut self.backend,
            policy,
            namespace: &mut self.namespace,
            values: None,
        })?;
        if !has_work && self.policy.is_none() && self.backend.is_none() {
            return Err(unusable(
                "nothing to set: give a CONFIG, --extras, --policy, --backend or --via-webhook",
            ));
        }
        if self.in_place && self.pipeline == Path::new("-") {
            return Err(unusable("--in-place needs a file, and not standard input"));
        }
        let python = PythonFile::named(&self.pipeline);
        if python.is_some() && (self.in_place || self.check) {
            return Err(unusable(
                "a Python file is not changed; without --in-place and --check, set prints the compiled pipeline",
            ));
        }
        // The config can be slow to come, so it is read before the lock is taken.
        let config_file = self.config.as_deref().map(Input::read).transpose()?;
        let config = config_file.as_ref().map(Input::config_without_unknown_fields).transpose()?;
        let mut options = SetOptions::default();
        options.extras =
            self.extras.as_deref().map(|path| Input::read(path)?.extras()).transpose()?;
        options.policy = arguments::policy(self.policy.as_deref())?;
        let locked = self.in_place.then(|| LockedFile::lock(&self.pipeline)).transpose()?;
        let file = match &python {
            Some(python) => {
                Input::new(Path::new("<compiled>"), pipeline_file::compile(python)?.text.into())
            }
            None => Input::read(&self.pipeline)?,
        };
        let refuse = |error| refuse(error, &file, config_file.as_ref());
        let mut editor = Editor::from_bytes(file.bytes.clone()).map_err(refuse)?;

        options.namespace = self.namespace;
        options.tasks.clone_from(&self.tasks);
        options.on_conflict =
            if self.overrides { OnConflict::Override } else { OnConflict::KeepOwn };
        options.backend = self.backend;
        options.via_webhook = self.via_webhook;
        let outcome = editor.set(config.as_ref(), &options).map_err(refuse)?;
        let is_changed = editor.as_bytes() != file.bytes;
        match locked {
            None if self.check => {}
            Some(_) if !is_changed => {}
            Some(locked) => locked.replace(&file.bytes, &editor)?,
            None => output::print_file(editor.as_bytes())?,
        }
        buffered(|| report(&outcome, self.check)).flush();
        if self.check && is_changed { Err(Stop::Invalid) } else { Ok(()) }
    }
}

fn report(Outcome { changes, warnings, .. }: &Outcome, is_dry_run: bool) {
    let changed = if is_dry_run { "would change" } else { "changed" };
    for change in changes.iter().filter(|change| change.is_changed) {
        let how = match change {
            Change { hands_to_webhook: true, .. } => ": it hands settings to the webhook",
            Change { is_respelt: true, .. } => ": its settings are respelt",
            _ => "",
        };
        let secrets: String = change
            .new_secrets
            .iter()
            .map(|secret| format!("; it gains the secret {secret}"))
            .collect();
        tell(format_args!("{changed} {}{how}{secrets}", change.task));
    }
    for Change { task, kept, widens_affinity, .. } in changes {
        if !kept.is_empty() {
            say(Severity::Note, format_args!("{task} keeps its own {}", kept.join(", ")));
        }
        if *widens_affinity {
            let widens =
                "already had required node affinity; a node now has to match only one of the terms";
            say(Severity::Warning, format_args!("{task} {widens}"));
        }
    }
    if !changes.iter().any(|change| change.is_changed) {
        tell(format_args!("no task {changed}"));
    }
    warnings.iter().for_each(|warning| say(Severity::Warning, warning));
}

fn refuse(error: Error, pipeline: &Input, config: Option<&Input>) -> Stop {
    match (error, config) {
        (Error::Pipeline(faults), _) => {
            return input::refuse(
                &pipeline.name,
                Pipeline::text_of(&pipeline.bytes).as_ref(),
                faults,
            );
        }
        (Error::Config(refusal), Some(config)) => {
            refusal.diagnostics.iter().for_each(|error| {
                say(Severity::Error, format_args!("{}: {error}", config.place_of_setting(error)))
            });
        }
        (Error::Attach(tasks), _) => {
            tasks.iter().for_each(|(task, reason)| {
                say(Severity::Error, format_args!("{}: task {task}: {reason}", pipeline.name))
            });
        }
        (usage @ Error::TooOldForWebhook(_), _) => return unusable(usage),
        (other, _) => return unusable(format_args!("{}: {other}", pipeline.name)),
    }
    Stop::Invalid
}
