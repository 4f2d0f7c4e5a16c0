//! `kfpod set`.

use std::collections::{BTreeMap, HashSet};
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args};
use kfpod_check::{Backend, Finding, Gap};
use kfpod_driver::{Severity, annotation};
use kfpod_pipeline::{Arguments, Pipeline, Task, without_iterations};
use kfpod_sdk::{Change, Editor, Error, OnConflict};
use kfpod_types::{Fault, KubernetesExecutorConfig};

use crate::input::{self, Input};
use crate::messages::{Stop, say, tell, unusable};
use crate::output;

/// Add Kubernetes settings to the tasks of a compiled pipeline
#[derive(Args)]
#[command(
    after_help = "Example:\n  kfpod set pipeline.yaml pull-secret.yaml --task 'train*' --in-place",
    override_usage = "kfpod set [OPTIONS] <PIPELINE> [CONFIG]",
    group = ArgGroup::new("work").args(["config", "backend", "via_webhook"]).required(true).multiple(true),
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

    /// Hand what the backend would ignore or refuse to `kfpod webhook`, in an annotation
    #[arg(long)]
    via_webhook: bool,

    /// Replace the file, instead of printing the result
    #[arg(long)]
    in_place: bool,
}

impl Set {
    pub(crate) fn run(self) -> Result<(), Stop> {
        if self.in_place && self.pipeline == Path::new("-") {
            return Err(unusable("--in-place needs a file, and not standard input"));
        }
        let backend = self.backend.unwrap_or_default();
        if self.via_webhook && !backend.suits_webhook() {
            let reason = "it gives every task the first task's annotations";
            return Err(unusable(format_args!(
                "--via-webhook needs KFP 2.14.0 or later, and not {backend}: {reason}"
            )));
        }
        let file = Input::read(&self.pipeline)?;
        let config_file = self.config.as_deref().map(Input::read).transpose()?;
        let config = config_file.as_ref().map(Input::config).transpose()?;
        let refuse = |error| refuse(error, &file, config_file.as_ref());
        let mut editor = Editor::from_bytes(file.bytes.clone()).map_err(refuse)?;

        let (configs_before, faults_before) = (configs(&editor), faults(&editor, backend));
        if self.via_webhook {
            take_from_webhook(&mut editor).map_err(refuse)?;
        }
        let mut changes = Vec::new();
        if let Some(config) = &config {
            let tasks: Vec<&str> = self.tasks.iter().map(String::as_str).collect();
            let on_conflict =
                if self.overrides { OnConflict::Override } else { OnConflict::KeepOwn };
            changes = editor.attach(&tasks, config, on_conflict).map_err(refuse)?;
        }
        let warnings = if self.via_webhook {
            move_to_webhook(&mut editor, backend).map_err(refuse)?
        } else {
            Vec::new()
        };
        warnings.iter().for_each(|reason| say(Severity::Warning, reason));
        if self.backend.is_some() {
            respell(&mut editor, backend).map_err(refuse)?;
        }

        // One step can undo another, as when a second run moves a setting to the webhook again.
        let changed = changed_tasks(&editor, &configs_before).map_err(refuse)?;
        if changed.is_empty() {
            editor = Editor::from_bytes(file.bytes.clone()).map_err(refuse)?;
        }
        self.write(&editor, &file)?;
        report(&changes, &changed);
        warn_of_faults(&faults_before, &faults(&editor, backend), self.backend.is_some());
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

type Configs = BTreeMap<String, KubernetesExecutorConfig>;

fn configs(editor: &Editor) -> Configs {
    editor
        .pipeline()
        .configs()
        .map(|(executor, _, config)| (executor.to_owned(), config.clone()))
        .collect()
}

fn tasks(editor: &Editor) -> Result<Vec<Task<'_>>, Error> {
    let walk = editor.pipeline().walk(&Arguments::default());
    Ok(walk.map_err(|problems| Fault::new(problems.to_string()))?.tasks)
}

/// Each changed task, and whether it now hands the webhook something else than before.
fn changed_tasks(editor: &Editor, before: &Configs) -> Result<BTreeMap<String, bool>, Error> {
    fn handed(config: Option<&KubernetesExecutorConfig>) -> Option<&String> {
        config?.pod_metadata.as_ref()?.annotations.get(annotation::KEY)
    }
    let change = |task: &Task| {
        let (old, new) = (before.get(task.executor()), task.config().map(|(_, config)| config));
        let hands_over = handed(new).is_some() && handed(new) != handed(old);
        (old != new).then(|| (without_iterations(task.path()), hands_over))
    };
    Ok(tasks(editor)?.iter().filter_map(change).collect())
}

/// What `kfpod check` finds, without its notes.
fn faults(editor: &Editor, backend: Backend) -> Vec<Finding> {
    let mut findings =
        kfpod_check::check(editor.pipeline(), &Arguments::default(), backend).unwrap_or_default();
    findings.retain(|finding| finding.severity > Severity::Note);
    findings
}

/// The driver takes settings that a stock backend does not, and respelling mends only configs.
fn warn_of_faults(before: &[Finding], after: &[Finding], has_backend: bool) {
    let key = |finding: &Finding| (finding.rule, finding.task.clone(), finding.message.clone());
    let known: HashSet<_> = before.iter().map(key).collect();
    let is_of_release = |finding: &Finding| {
        has_backend && ["ignored-setting", "shared-pod-metadata"].contains(&finding.rule.name())
    };
    for finding in
        after.iter().filter(|finding| !known.contains(&key(finding)) || is_of_release(finding))
    {
        let task = finding.task.as_ref().map(|task| format!("task {task}: ")).unwrap_or_default();
        say(
            Severity::Warning,
            format_args!("{task}{}; see kfpod explain {}", finding.message, finding.rule),
        );
    }
}

/// Edits each config, and refuses the tasks of those for which `edit` gives reasons.
fn edit_or_refuse(
    editor: &mut Editor,
    edit: impl Fn(&mut KubernetesExecutorConfig) -> Vec<String>,
) -> Result<(), Error> {
    let mut refusals = Vec::new();
    editor.edit_configs(|tasks, config| {
        for reason in edit(config) {
            refusals.extend(tasks.iter().map(|task| (task.clone(), reason.clone())));
        }
    })?;
    if refusals.is_empty() { Ok(()) } else { Err(Error::Attach(refusals)) }
}

fn respell(editor: &mut Editor, backend: Backend) -> Result<(), Error> {
    edit_or_refuse(editor, |config| {
        let lost = backend.respell(config).into_iter().filter(Gap::is_inexpressible);
        lost.map(|gap| format!("cannot be written for KFP {backend}: {gap}")).collect()
    })
}

fn take_from_webhook(editor: &mut Editor) -> Result<(), Error> {
    edit_or_refuse(editor, |config| {
        kfpod_check::take_from_webhook(config).err().into_iter().collect()
    })
}

/// Returns warnings, such as what had to stay and why.
fn move_to_webhook(editor: &mut Editor, backend: Backend) -> Result<Vec<String>, Error> {
    let before = Editor::from_bytes(editor.as_bytes())?;
    let all = tasks(&before)?;
    let passing: Vec<&Task> = all.iter().filter(|task| task.has_passthroughs()).collect();
    let mut warnings = Vec::new();
    editor.edit_configs(|tasks, config| {
        let passes_through = |field: &str| {
            passing.iter().any(|task| {
                task.passes_through(field) && tasks.contains(&without_iterations(task.path()))
            })
        };
        for reason in backend.move_to_webhook(config, &passes_through) {
            warnings.extend(tasks.iter().map(|task| format!("task {task}: {reason}")));
        }
    })?;
    Ok(warnings)
}

fn report(changes: &[Change], changed: &BTreeMap<String, bool>) {
    let attached: BTreeMap<&String, &Change> = changes
        .iter()
        .filter(|change| change.is_changed)
        .map(|change| (&change.task, change))
        .collect();
    for (task, hands_over) in changed {
        let how = match attached.get(task) {
            _ if *hands_over => ": it hands settings to the webhook",
            Some(_) => "",
            None => ": its settings are respelt",
        };
        let secrets = attached.get(task).into_iter().flat_map(|change| &change.new_secrets);
        let secrets: String =
            secrets.map(|secret| format!("; it gains the secret {secret}")).collect();
        tell(format_args!("changed {task}{how}{secrets}"));
    }
    for Change { task, kept, widens_affinity, .. } in changes {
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
    if changed.is_empty() {
        tell("no task changed");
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
