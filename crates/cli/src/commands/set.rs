//! `kfpod set`.

use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args};
use kfpod_driver::Severity;
use kfpod_sdk::{Change, Editor, OnConflict, Outcome, SetOptions};
use kfpod_spec::Spec;
use kfpod_workspace::{Error, ErrorKind, Input, LockedFile, PythonFile};

use crate::arguments::SiteFlags;
use crate::messages::{Stderr, already_told, say, tell};
use crate::output;

#[derive(Args)]
#[command(
    after_help = "--policy writes a site policy's settings into the tasks that its rules are for. --backend writes every task's settings in the spellings that the release reads.\n\nExample:\n  kfpod set pipeline.yaml pull-secret.yaml --task 'train*' --in-place",
    override_usage = "kfpod set [OPTIONS] <PIPELINE> [CONFIG]",
    group = ArgGroup::new("settings").args(["config", "extras"]).multiple(true),
)]
pub(crate) struct Set {
    /// The compiled pipeline, or FILE.py[:NAME], FILE.ipynb or -m MODULE to compile
    pipeline: PathBuf,

    /// The settings: a KubernetesExecutorConfig, as binary protobuf, JSON, YAML or text format
    config: Option<PathBuf>,

    /// Settings that KFP lacks, for the tasks to ask `kfpod webhook` for: a PodExtras, in any of those encodings
    #[arg(long, value_name = "FILE")]
    extras: Option<PathBuf>,

    /// Only the tasks with this path, name or glob. Can be repeated
    #[arg(long = "task", value_name = "GLOB", requires = "settings")]
    tasks: Vec<String>,

    /// Let the config and the extras replace a task's own values
    #[arg(long = "override", requires = "settings")]
    overrides: bool,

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
    site: SiteFlags,
}

impl Set {
    pub(crate) fn run(self) -> Result<(), Error> {
        // The project's policy is written only when nothing else is asked for.
        let has_work = self.config.is_some()
            || self.extras.is_some()
            || !self.site.backend.is_empty()
            || self.via_webhook;
        let mut overrides = self.site.overrides();
        overrides.without_project_policy = has_work;
        let site = overrides.resolve(&self.site.project()?, &Stderr)?;
        if !has_work && site.policy.is_none() && site.backend().is_none() {
            return Err(Error::unusable(
                "nothing to set: give a CONFIG, --extras, --policy, --backend or --via-webhook",
            ));
        }
        let python = PythonFile::named(&self.pipeline);
        if python.is_some() && (self.in_place || self.check) {
            return Err(Error::unusable(
                "a Python file is not changed; without --in-place and --check, set prints the compiled pipeline",
            ));
        }
        // The config can be slow to come, so it is read before the lock is taken.
        let config_file = self.config.as_deref().map(Input::read).transpose()?;
        let config = config_file
            .as_ref()
            .map(|file| file.config_without_unknown_fields(&Stderr))
            .transpose()?;
        let extras =
            self.extras.as_deref().map(|path| Input::read(path)?.extras(&Stderr)).transpose()?;
        let mut options = SetOptions { extras, policy: site.policy, ..Default::default() };
        let locked =
            self.in_place.then(|| LockedFile::lock(&self.pipeline, &Stderr)).transpose()?;
        let file = match &python {
            Some(python) => {
                Input::new(Path::new("<compiled>"), python.compile(&Stderr)?.text.into())
            }
            None => Input::read(&self.pipeline)?,
        };
        let refuse = |error| refuse(error, &file, config_file.as_ref());
        let mut editor = Editor::from_bytes(file.bytes.clone()).map_err(refuse)?;

        options.namespace = site.namespace;
        options.tasks.clone_from(&self.tasks);
        options.on_conflict =
            if self.overrides { OnConflict::Override } else { OnConflict::KeepOwn };
        options.backend = site.backends.first().copied();
        options.via_webhook = self.via_webhook;
        let outcome = editor.set(config.as_ref(), &options).map_err(refuse)?;
        let is_changed = editor.as_bytes() != file.bytes;
        match locked {
            None if self.check => {}
            Some(_) if !is_changed => {}
            Some(locked) => locked.replace(&file.bytes, &editor)?,
            None => output::print_file(editor.as_bytes())?,
        }
        report(&outcome, self.check);
        if self.check && is_changed { Err(already_told(ErrorKind::Invalid)) } else { Ok(()) }
    }
}

fn report(Outcome { changes, warnings, .. }: &Outcome, is_dry_run: bool) {
    let changed = if is_dry_run { "would change" } else { "changed" };
    for change in changes.iter().filter(|change| change.is_changed) {
        let how = match change {
            Change { hands_to_webhook: true, .. } => ": it hands settings to the webhook",
            Change { is_rewritten: true, .. } => ": its settings are written in another form",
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

fn refuse(error: kfpod_sdk::Error, pipeline: &Input, config: Option<&Input>) -> Error {
    use kfpod_sdk::Error::{Attach, Config, TooOldForWebhook};
    match (error, config) {
        (kfpod_sdk::Error::Pipeline(faults), _) => {
            Error::in_file(&pipeline.name, Spec::text_of(&pipeline.bytes).as_ref(), faults)
        }
        (Config(refusal), Some(config)) => Error::invalid(
            refusal
                .diagnostics
                .iter()
                .map(|error| config.position_of_setting(error).message(Severity::Error, error)),
        ),
        (Attach(tasks), _) => Error::invalid(tasks.iter().map(|(task, reason)| {
            pipeline.position(None).message(Severity::Error, format_args!("task {task}: {reason}"))
        })),
        (usage @ TooOldForWebhook(_), _) => Error::unusable(usage),
        (other, _) => Error::unusable(format_args!("{}: {other}", pipeline.name)),
    }
}
