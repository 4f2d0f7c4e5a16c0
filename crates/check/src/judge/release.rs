//! What the chosen release lacks.

use std::collections::HashSet;

use kfpod_pipeline::{Action, Pipeline, Task, Walk};
use kfpod_types::{FieldPath, Segment};

use super::{Findings, Subject, subject_of};
use crate::respell::Loss;
use crate::{Backend, Gap, python, rules};

pub(super) fn judge_gaps(
    task: &Task,
    config: &FieldPath,
    gaps: &[Gap],
    backend: Backend,
    findings: &mut Findings,
) {
    for gap in gaps {
        let subject = subject_of(task, config.clone().join(&gap.path));
        let field = gap.path.fields().last().unwrap_or_default();
        let is_skipped = gap.is_in_schema || backend.skips_unknown_fields();
        let (rule, message) = match (is_skipped, gap.loss) {
            (true, Loss::Nothing) => continue,
            (true, _) if field.ends_with("Parameter") => (
                rules::UNSUPPORTED_FIELD,
                format!("KFP {backend} ignores {field}, which leaves the setting without its name"),
            ),
            (true, _) => (rules::IGNORED_SETTING, format!("KFP {backend} ignores {field}")),
            (false, _) => (
                rules::UNSUPPORTED_FIELD,
                format!("KFP {backend} does not have {field}, and refuses the config"),
            ),
        };
        let help = match (gap.since, field) {
            _ if !gap.is_inexpressible() => format!("run `kfpod set --backend {backend} --in-place` on the compiled file"),
            (Some(since), _) => format!("upgrade KFP to {since}, or do without {}", subject.source()),
            (None, "enabledSharedMemory") => r#"use `kubernetes.empty_dir_mount(task, "shm", "/dev/shm", medium="Memory")`"#.to_owned(),
            (None, _) => "no release applies it: hand it to the webhook with `kfpod set --via-webhook`, or remove it".to_owned(),
        };
        findings.add(rule, subject, message, help);
    }
}

pub(super) fn judge_pipeline(
    pipeline: &Pipeline,
    walk: &Walk,
    backend: Backend,
    findings: &mut Findings,
) {
    let pods = || walk.tasks.iter().filter(|task| task.action() == Action::RunPod);
    let used: HashSet<&str> = pods().map(Task::executor).collect();
    for (label, field, _) in pipeline
        .configs()
        .filter(|(label, _, config)| !used.contains(label) && **config != Default::default())
    {
        let message = format!(
            "no task runs a pod with the executor {label:?}, so its settings apply to nothing"
        );
        findings.add(
            rules::UNKNOWN_EXECUTOR,
            field,
            message,
            "call the `kubernetes` functions on a task that runs a container, and compile again",
        );
    }

    for unknown in pipeline.unknown_fields() {
        let executor = match (
            unknown.path.fields().take(3).collect::<Vec<_>>().as_slice(),
            unknown.path.segments().get(4),
        ) {
            (["platforms", "deploymentSpec", "executors"], Some(Segment::Key(label))) => {
                Some(label)
            }
            _ => None,
        };
        let task = executor.and_then(|label| pods().find(|task| task.executor() == label));
        let subject = Subject {
            task: task.map(|task| task.path().to_owned()),
            ..unknown.path.clone().into()
        };
        let field = unknown.path.fields().last().unwrap_or_default().escape_debug();
        let help = "no function of the SDK writes it: correct its spelling or remove it";
        if task.is_some() && !backend.skips_unknown_fields() {
            findings.add(
                rules::UNSUPPORTED_FIELD,
                subject,
                format!("KFP {backend} refuses a config with {field}: {}", unknown.message),
                help,
            );
        } else {
            findings.add(
                rules::IGNORED_SETTING,
                subject,
                format!("{field} has no effect: {}", unknown.message),
                help,
            );
        }
    }

    if !backend.has(15) {
        if pipeline.workspace_claim().is_some() {
            let path = kfpod_pipeline::paths::workspace();
            findings.add(
                rules::IGNORED_SETTING,
                path,
                format!("KFP {backend} has no workspace"),
                "upgrade KFP to 2.15.0, or use `kubernetes.CreatePVC()`",
            );
        }
        for task in pods().filter(|task| task.has_passthroughs()) {
            let message = format!("KFP {backend} passes no settings through to a TaskConfig input");
            findings.add(
                rules::IGNORED_SETTING,
                subject_of(task, task.field()),
                message,
                "upgrade KFP to 2.15.0, or remove `task_config_passthroughs`",
            );
        }
    }
    if backend.has(1) && !backend.keeps_metadata_apart() {
        judge_shared_metadata(&pods().collect::<Vec<_>>(), backend, findings);
    }
}

fn judge_shared_metadata(pods: &[&Task], backend: Backend, findings: &mut Findings) {
    let metadata = |task: &Task| {
        task.config().and_then(|(_, config)| config.pod_metadata.clone()).unwrap_or_default()
    };
    let Some(first) = pods.first() else { return };
    let of_first = metadata(first);
    let Some(odd) = pods.iter().find(|task| metadata(task) != of_first) else { return };
    for task in pods.iter().filter(|task| metadata(task) != Default::default()) {
        let Some((config, _)) = task.config() else { continue };
        let other = if metadata(task) == of_first { odd } else { first };
        let message = format!(
            "KFP {backend} gives all pods one task's labels and annotations, and those of the task {} differ",
            other.path().escape_debug()
        );
        let path = config.field("podMetadata");
        let help = format!(
            "upgrade KFP to 2.14.0, or make the same calls of {} on every task",
            python::source_of(&path)
        );
        findings.add(rules::SHARED_POD_METADATA, subject_of(task, path), message, help);
    }
}
