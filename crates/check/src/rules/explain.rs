//! Hands each violation to the rule that has the words for it.

use kfpod_driver::{Code, Severity};
use kfpod_pipeline::violation::Dropped;
use kfpod_pipeline::{Problem, Violation, When};
use kfpod_types::FieldPath;

use super::*;
use crate::help::Help;
use crate::python;
use crate::rule::Explanation;

/// The rule, the message and the fix for a problem.
pub(crate) fn explain(problem: &Problem) -> Explanation {
    let mut explanation = violation(&problem.violation, problem);
    explanation.message += &problem.when.map(only_when).unwrap_or_default();
    explanation
}

/// What is wrong, for those who show problems and no findings. It names a rule of the site policy.
pub fn message(problem: &Problem) -> String {
    let message = explain(problem).message;
    match &problem.violation {
        Violation::Policy(violation) if violation.rule.is_some() => {
            format!("policy/{}: {message}", violation.rule.as_deref().unwrap_or_default())
        }
        _ => message,
    }
}

/// The same after the problem's task and field.
pub fn describe(problem: &Problem) -> String {
    let task = problem.task.as_ref().map(|task| format!("task {}: ", task.escape_debug()));
    let path = Some(problem.short_path()).filter(|path| !path.segments().is_empty());
    format!(
        "{}{}{}",
        task.unwrap_or_default(),
        path.map(|path| format!("{path}: ")).unwrap_or_default(),
        message(problem)
    )
}

fn violation(kind: &Violation, problem: &Problem) -> Explanation {
    match kind {
        Violation::Value { code, reason } => value(*code, reason, problem),
        Violation::Annotation { setting, code, reason } => {
            annotation(setting, *code, reason, problem)
        }
        Violation::MissingWebhookLabel => ignored_setting::missing_label(),
        Violation::Policy(violation) => policy::explain(violation, problem),
        Violation::LimitRange { refusal, is_backends } => {
            limit_range::explain(refusal, *is_backends, problem)
        }
        Violation::PassedThrough(refused) => {
            let Explanation { message, help, .. } = violation(
                refused,
                &Problem { stage: Some(kfpod_pipeline::Stage::Pod), ..problem.clone() },
            );
            ineffective_setting::RULE.says(message, help)
        }
        Violation::RefusedPlaceholder(both) => {
            let [cause, refusal] = &**both;
            let stays = violation(cause, &Problem { stage: None, ..problem.clone() });
            let message = format!("{}: {}", stays.message, violation(refusal, problem).message);
            let Explanation { rule, help, .. } = violation(cause, problem);
            let is_resource = invalid_resources::is_resource(problem);
            if is_resource {
                invalid_resources::RULE.says(message, help)
            } else {
                Explanation { rule, message, help }
            }
        }
        Violation::NotKnown(value) => run_time_value::RULE
            .says(format!("{value} is not known before the run"), run_time_value::HELP),
        Violation::ArgoTag { kind, tag, given_for } => {
            argo_template::explain(*kind, tag, given_for.as_deref(), problem)
        }
        Violation::ArtifactLoop => artifact_loop::explain(problem),
        Violation::SharedComponent(first, part) => shared_component::explain(first, part),
        Violation::SharedMetadata(is_lost) => shared_pod_metadata::explain(*is_lost, problem),
        Violation::UnusedConfig(label) => unknown_executor::explain(label),
        Violation::HalfAccelerator(has_type) => dropped_accelerator::half(*has_type),
        Violation::InputReadAsEmpty(input, value) => {
            invalid_resources::read_as_empty(input, value.as_ref(), problem)
        }
        Violation::NoCommand(first) => missing_command::explain(first.as_deref()),
        Violation::VolumeName { kind, name, suffix } => {
            invalid_volume_name::explain(*kind, name, suffix.as_deref(), problem)
        }
        Violation::SameVolume { name, kind, is_backends, keys } => {
            name_collision::volume(name, *kind, *is_backends, keys, problem)
        }
        Violation::SameVariable { name, is_backends, kinds } => {
            name_collision::variable(name, *is_backends, *kinds, problem)
        }
        Violation::AddedByArgo(name) => name_collision::added_by_argo(name, problem),
        Violation::SameInitContainer => shadowed_name::init_container(problem),
        Violation::SameMountPath { path, volume, is_backends } => {
            duplicate_mount::explain(path, volume, *is_backends, problem)
        }
        Violation::TaskName(kind) => invalid_task_name::explain(kind, problem),
        Violation::InvalidFile(kind) => invalid_pipeline::explain(kind, problem),
        Violation::TooLarge(kind) => too_large::explain(kind, problem),
        Violation::Unsupported(kind) => unsupported_field::explain(kind, problem),
        Violation::Flow(kind) => unsupported_flow::explain(kind, problem),
        Violation::Order(kind) => unexpected_order::explain(kind, problem),
        Violation::Retry(kind) => ineffective_retry::explain(kind, problem),
        Violation::MissingValue(kind) => missing_value::explain(kind, problem),
        Violation::NoneRefused(kind) => none_refused::explain(kind, problem),
        Violation::Output(kind) => unavailable_output::explain(kind, problem),
        Violation::ChangedValue(kind) => changed_value::explain(kind, problem),
        Violation::InputType(kind) => wrong_input_type::explain(kind),
        Violation::Condition(kind) => invalid_condition::explain(kind),
        Violation::Importer(kind) => invalid_importer::explain(kind),
        Violation::Claim(kind) => invalid_claim::explain(kind, problem),
        Violation::ClaimLifetime(kind) => claim_lifetime::explain(kind),
        Violation::Placeholder(kind) => unfilled_placeholder::explain(kind, problem),
        Violation::Dropped(Dropped::NotAnObject) => ignored_setting::not_an_object(problem),
        Violation::Dropped(Dropped::Deadline(reason)) => ignored_setting::deadline(reason, problem),
        Violation::Dropped(Dropped::Text) => invalid_setting::json_text(problem),
        Violation::Dropped(Dropped::SnakeCaseKey) => ignored_key::snake_case(problem),
        Violation::Dropped(Dropped::UnknownKey(reason)) => ignored_key::unknown(reason, problem),
        Violation::Ineffective(kind) => ineffective_setting::explain(kind, problem),
        Violation::RunTime(kind) => run_time_value::explain(kind),
    }
}

/// The driver has the words for a value, and its code and its outcome choose the rule.
fn value(code: Code, reason: &str, problem: &Problem) -> Explanation {
    let fails = problem.stage.is_some();
    let rule = match code {
        Code::BadReference => return bad_reference::explain(reason, problem),
        Code::UnknownVolume => return bad_reference::unknown_volume(reason),
        Code::NullValue if fails => {
            return none_refused::RULE.says(reason, none_refused::help(problem));
        }
        Code::Superseded => return superseded_setting::explain(reason, problem),
        Code::Unresolved => return run_time_value::RULE.says(reason, run_time_value::HELP),
        _ if fails && invalid_resources::is_resource(problem) => &invalid_resources::RULE,
        Code::NameConflict | Code::DuplicateMount | Code::DuplicateVariable if fails => {
            &name_collision::RULE
        }
        Code::SnakeCaseKey | Code::UnknownKey => &ignored_key::RULE,
        _ if fails => &invalid_setting::RULE,
        Code::NameConflict | Code::DuplicateVariable => &shadowed_name::RULE,
        Code::DuplicateMount => &duplicate_mount::RULE,
        Code::JsonText | Code::NegativeDeadline => &ignored_setting::RULE,
        Code::LeakedChannel => &leaked_channel::RULE,
        Code::UnfilledPlaceholder => &unfilled_placeholder::RULE,
        _ => &ineffective_setting::RULE,
    };
    rule.says(reason, python::fix_for(code, problem))
}

/// A setting of the webhook's config is like any other, unless the webhook denies the pod for it.
fn annotation(setting: &FieldPath, code: Code, reason: &str, problem: &Problem) -> Explanation {
    let place = if setting.segments().is_empty() {
        "the annotation".to_owned()
    } else {
        format!("{setting}:")
    };
    let message = match (problem.release, problem.stage) {
        (None, _) => reason.to_owned(),
        (Some(_), None) => format!("in the webhook's config: {place} {reason}"),
        (Some(_), Some(_)) => {
            return denied_by_webhook::explain(format!(
                "the webhook denies the pod: {place} {reason}"
            ));
        }
    };
    let code = match code {
        Code::Replaced if setting.fields().last() == Some("mountPath") => Code::DuplicateMount,
        Code::Replaced => Code::DuplicateVariable,
        // No argument of a run reaches the webhook, so there is nothing to give.
        Code::Unresolved => Code::Ineffective,
        code => code,
    };
    Explanation { help: Help::CORRECT_SETTING, ..value(code, &message, problem) }
}

/// The end of the message of an error that only some runs meet.
pub(crate) fn only_when(when: When) -> String {
    let condition = match when {
        When::BranchIsTaken => "it takes this branch, which these inputs skip",
        When::BranchIsSkipped => "that branch is skipped",
        When::BranchIsCached => "all of that branch is served from the cache",
        When::IterationsDiffer => "two iterations take different ones",
        When::ArgoFindsNoTask => "Argo finds none, which is inferred from its source",
        When::LogsAreArchived => "Argo archives logs, as it does in the stock manifests",
        When::ProgramIsMissing => "the image has no such program",
        When::ClaimStillExists => "the second time is no cache hit, and the claim still exists",
        When::ClaimIsLeftOver => "an earlier run has made it",
        When::ClaimIsDeletedFirst => "the claim is deleted before that pod is made",
        When::BothHaveStarted => "both have started before this task",
        When::TemplateIsLarge => "the task's command and inputs come to over 128 KiB",
        When::RunIsRepeated => "it repeats an earlier one",
        When::HashIsLong => {
            "the number in that name has ten digits, as it has in three runs of four"
        }
    };
    format!("; the run fails when {condition}")
}

/// Whether a check reports the problem. The other notes only say how a pod came about.
pub(crate) fn is_finding(problem: &Problem) -> bool {
    problem.severity > Severity::Note
        || problem.is_unchecked()
        || matches!(problem.violation, Violation::Policy(_))
}
