//! The config that a task hands to kfpod's webhook.

use kfpod_driver::{Setting, Settings, Severity, annotation};
use kfpod_pipeline::{paths, stock};

use super::{Findings, Pod, Subject, claims, subject_of};
use crate::rules;

const HELP: &str =
    "correct the setting, and run `kfpod set --via-webhook` on a newly compiled file";

pub(super) fn judge(pod: &Pod, findings: &mut Findings) {
    let Some(metadata) = pod
        .config
        .pod_metadata
        .as_ref()
        .filter(|metadata| metadata.annotations.contains_key(annotation::KEY))
    else {
        return;
    };
    let field = paths::webhook_config(pod.task.executor());
    if metadata.labels.get(annotation::KEY).is_none_or(|value| value != "true") {
        let message = format!(
            "the webhook never sees this pod, which lacks the label {}=true",
            annotation::KEY
        );
        findings.add(
            rules::IGNORED_SETTING,
            subject_of(pod.task, field.clone()),
            message,
            "run `kfpod set --via-webhook --in-place` on the compiled file",
        );
    }

    let problems = pod
        .task
        .pod(&Default::default())
        .map_or_else(|problems| problems.0, |(_, problems)| problems);
    for problem in
        problems.iter().filter(|problem| problem.path.segments().starts_with(field.segments()))
    {
        let (rule, verdict) = match problem.severity {
            Severity::Error => (rules::DENIED_BY_WEBHOOK, "the webhook denies the pod"),
            Severity::Warning => (rules::INEFFECTIVE_SETTING, "in the webhook's config"),
            Severity::Note => continue,
        };
        let inner: kfpod_types::FieldPath =
            problem.path.segments().iter().skip(field.segments().len()).cloned().collect();
        let setting = if inner.segments().is_empty() {
            "the annotation".to_owned()
        } else {
            format!("{inner}:")
        };
        findings.add(
            rule,
            Subject::from(problem),
            format!("{verdict}: {setting} {}", problem.message),
            HELP,
        );
    }

    // What the driver lets pass, and `check` finds in a setting that has not moved.
    let Ok((config, _)) = annotation::decode(&metadata.annotations[annotation::KEY]) else {
        return;
    };
    let settings = Settings::resolve(config, &annotation::values_before_the_run());
    for Setting { field: setting, value: mount } in settings.mounts() {
        let hidden =
            stock::VOLUMES.iter().find(|own| own.path.is_some_and(|path| mount.is_at(path)));
        let hides = hidden.map(|own| {
            format!("this mount at {:?} hides KFP's own volume {}", mount.mount_path, own.name)
        });
        let too_large = claims::over_memory_limit(pod, mount);
        for (rule, message) in
            [(rules::DUPLICATE_MOUNT, hides), (rules::MEMORY_VOLUME_OVER_LIMIT, too_large)]
        {
            if let Some(message) = message {
                let message = format!("in the webhook's config: {setting}: {message}");
                findings.add(rule, subject_of(pod.task, field.clone()), message, HELP);
            }
        }
    }
}
