//! `kfpod set`.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args};
use kfpod_check::Backend;
use kfpod_driver::Severity;
use kfpod_pipeline::Pipeline;
use kfpod_sdk::{Change, Editor, Error, OnConflict};

use crate::input::{self, Input};
use crate::messages::{Stop, say, tell, unusable};
use crate::output;

/// Add Kubernetes settings to the tasks of a compiled pipeline
#[derive(Args)]
#[command(
    after_help = "Example:\n  kfpod set pipeline.yaml pull-secret.yaml --task 'train*' --in-place",
    override_usage = "kfpod set [OPTIONS] <PIPELINE> [CONFIG]",
    group = ArgGroup::new("work").args(["config", "backend"]).required(true).multiple(true),
)]
pub(crate) struct Set {
    /// The compiled pipeline
    pipeline: PathBuf,

    /// The settings: a KubernetesExecutorConfig, as binary protobuf, JSON, YAML or text format
    config: Option<PathBuf>,

    /// Only the tasks with this path, name or glob. Can be repeated
    #[arg(long = "task", value_name = "GLOB", requires = "config")]
    tasks: Vec<String>,

    /// Let the config replace a task's own values
    #[arg(long = "override", requires = "config")]
    overrides: bool,

    /// Write every task's settings in the spellings that this release of KFP reads
    #[arg(long, value_name = "VERSION")]
    backend: Option<Backend>,

    /// Replace the file, instead of printing the result
    #[arg(long)]
    in_place: bool,
}

impl Set {
    pub(crate) fn run(self) -> Result<(), Stop> {
        if self.in_place && self.pipeline == Path::new("-") {
            return Err(unusable("--in-place needs a file, and not standard input"));
        }
        let file = Input::read(&self.pipeline)?;
        let config_file = self.config.as_deref().map(Input::read).transpose()?;
        let config = config_file.as_ref().map(Input::config).transpose()?;
        let refuse = |error| refuse(error, &file, config_file.as_ref());
        let mut editor = Editor::from_bytes(file.bytes.clone()).map_err(refuse)?;

        let mut changes = Vec::new();
        if let Some(config) = &config {
            let tasks: Vec<&str> = self.tasks.iter().map(String::as_str).collect();
            let on_conflict =
                if self.overrides { OnConflict::Override } else { OnConflict::KeepOwn };
            changes = editor.attach(&tasks, config, on_conflict).map_err(refuse)?;
        }
        let respelled = self
            .backend
            .map(|backend| respell(&mut editor, backend))
            .transpose()
            .map_err(refuse)?;

        self.write(&editor, &file)?;
        // A config that `--backend` takes apart again is no change.
        if editor.as_bytes() == file.bytes {
            changes.iter_mut().for_each(|change| change.is_changed = false);
            report(&changes, &[]);
            tell("no task changed");
        } else {
            report(&changes, &respelled.unwrap_or_default());
        }
        Ok(())
    }

    fn write(&self, editor: &Editor, file: &Input) -> Result<(), Stop> {
        match self.in_place {
            true if editor.as_bytes() == file.bytes => Ok(()),
            true => editor.save(&self.pipeline).map_err(|error| {
                unusable(format_args!("{}: cannot be replaced: {error}", file.name))
            }),
            false if io::stdout().is_terminal() && str::from_utf8(editor.as_bytes()).is_err() => {
                Err(unusable(
                    "the result would garble the terminal: redirect it, or use --in-place",
                ))
            }
            false => output::print(editor.as_bytes()),
        }
    }
}

/// Returns the tasks that changed.
fn respell(editor: &mut Editor, backend: Backend) -> Result<Vec<String>, Error> {
    let mut refusals = Vec::new();
    let changed =
        editor.edit_configs(|tasks, config| {
            for gap in backend.respell(config).into_iter().filter(|gap| gap.is_inexpressible()) {
                refusals.extend(tasks.iter().map(|task| {
                    (task.clone(), format!("cannot be written for KFP {backend}: {gap}"))
                }));
            }
        })?;
    if refusals.is_empty() { Ok(changed) } else { Err(Error::Attach(refusals)) }
}

fn report(changes: &[Change], respelled: &[String]) {
    for Change { task, is_changed, new_secrets, kept, widens_affinity, .. } in changes {
        if *is_changed {
            let secrets: String = new_secrets
                .iter()
                .map(|secret| format!("; it gains the secret {secret}"))
                .collect();
            tell(format_args!("changed {task}{secrets}"));
        }
        if !kept.is_empty() {
            say(Severity::Note, format_args!("{task} keeps its own {}", kept.join(", ")));
        }
        if *widens_affinity {
            say(
                Severity::Warning,
                format_args!(
                    "{task} already had required node affinity; a node now has to match only one of the terms"
                ),
            );
        }
    }
    for task in respelled
        .iter()
        .filter(|task| !changes.iter().any(|change| change.is_changed && change.task == **task))
    {
        tell(format_args!("changed {task}: its settings are respelt"));
    }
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
        (other, _) => return unusable(format_args!("{}: {other}", pipeline.name)),
    }
    Stop::Invalid
}
