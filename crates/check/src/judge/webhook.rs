//! The config that a task hands to kfpod's webhook.

use kfpod_driver::{Severity, annotation};
use kfpod_pipeline::paths;

use super::{Findings, Pod, Subject, subject_of};
use crate::rules;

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
        let help =
            "correct the setting, and run `kfpod set --via-webhook` on a newly compiled file";
        findings.add(
            rule,
            Subject::from(problem),
            format!("{verdict}: {setting} {}", problem.message),
            help,
        );
    }
}
