//! Gives each of the driver's diagnostics the weight that it has on a stock backend.

use std::collections::BTreeMap;

use kfpod_driver::{Code, Diagnostic, Resolved, Severity, Values};
use kfpod_types::{FieldPath, Segment};

use super::wiring::{leak_help, reference_help};
use super::{Findings, Pod, Subject};
use crate::{Backend, Rule, rules};

/// `diagnostics` are those of the whole config, passthroughs included.
pub(super) fn judge(
    pod: &Pod,
    diagnostics: &[Diagnostic],
    backend: Backend,
    findings: &mut Findings,
) {
    // The few that change what the others at their field mean.
    let mut by_field: BTreeMap<&FieldPath, Vec<&Diagnostic>> = BTreeMap::new();
    for diagnostic in diagnostics {
        let others = by_field.entry(&diagnostic.path).or_default();
        if diagnostic.code == Code::SnakeCaseKey
            || others.iter().all(|other| other.code != diagnostic.code)
        {
            others.push(diagnostic);
        }
    }
    for diagnostic in diagnostics {
        let at_same_field = || {
            by_field[&diagnostic.path]
                .iter()
                .copied()
                .filter(|other| !std::ptr::eq(*other, diagnostic))
        };
        // KFP never sees what is under a key that it drops, or in text that it does not parse.
        let is_unseen = at_same_field().any(|other| {
            let is_under = diagnostic.within.segments().starts_with(other.within.segments());
            is_under && matches!(other.code, Code::SnakeCaseKey | Code::JsonText)
        });
        let is_token = |other: &Diagnostic| {
            matches!(other.code, Code::LeakedChannel | Code::UnfilledPlaceholder)
        };
        // A token that makes the value invalid is one finding, with the token as its cause.
        if is_unseen
            || (is_token(diagnostic)
                && at_same_field().any(|other| other.code == Code::InvalidValue))
        {
            continue;
        }
        let subject = pod.subject_within(&diagnostic.path, &diagnostic.within);
        let Some((mut rule, mut message, mut help)) = verdict(pod, diagnostic, &subject, backend)
        else {
            continue;
        };
        if let Some(token) = at_same_field()
            .find(|other| is_token(other))
            .filter(|_| diagnostic.code == Code::InvalidValue)
        {
            let (_, cause, cure) = token_verdict(token, &subject);
            (message, help) = (format!("Kubernetes refuses this, since {cause}"), cure);
        }
        // What only passes through is judged by whoever gets it, and may never reach a pod.
        if diagnostic.code == Code::InvalidValue
            && pod.task.has_passthroughs()
            && !pod.settings.diagnostics().contains(diagnostic)
        {
            rule = rules::INEFFECTIVE_SETTING;
        }
        findings.add(rule, subject, message, help);
    }
}

fn token_verdict(token: &Diagnostic, subject: &Subject) -> (Rule, String, String) {
    if token.code == Code::LeakedChannel {
        return (rules::LEAKED_CHANNEL, format!("the value {}", token.message), leak_help(subject));
    }
    let help = format!(
        "KFP fills in no placeholder in {}: write a literal, or pass a pipeline input where the call takes one",
        subject.source()
    );
    (rules::UNFILLED_PLACEHOLDER, format!("the placeholder {}", token.message), help)
}

fn verdict(
    pod: &Pod,
    diagnostic: &Diagnostic,
    subject: &Subject,
    backend: Backend,
) -> Option<(Rule, String, String)> {
    let field = diagnostic.path.fields().last().unwrap_or_default();
    let is_whole_value = diagnostic.within.segments().is_empty();
    let message = diagnostic.message.clone();
    let said = |rule| Some((rule, diagnostic.message.clone(), subject.change()));
    let pass_a_dict = || {
        format!("pass a dict to {}, and declare an input that holds it as `dict`", subject.source())
    };
    match diagnostic.code {
        Code::JsonText | Code::WrongType
            if is_whole_value && matches!(field, "nodeSelectorJson" | "nodeAffinityJson") =>
        {
            Some((
                rules::IGNORED_SETTING,
                format!("KFP drops {field}, because its value is not an object"),
                pass_a_dict(),
            ))
        }
        Code::JsonText => {
            // How 2.18 reads a resource claim's text is not known.
            let rule = if field == "tolerationJson" {
                rules::INVALID_SETTING
            } else {
                rules::INEFFECTIVE_SETTING
            };
            Some((
                rule,
                format!("{field} is text, and KFP takes only an object or a list"),
                pass_a_dict(),
            ))
        }
        Code::SnakeCaseKey => {
            let key = diagnostic.within.fields().last().unwrap_or_default();
            Some((
                rules::IGNORED_KEY,
                format!("KFP drops the snake_case spelling of {key}, with its value"),
                format!("spell it `{key}` in the value for {}", subject.source()),
            ))
        }
        Code::UnknownKey => {
            Some((rules::IGNORED_KEY, format!("KFP drops a key: {message}"), subject.change()))
        }
        Code::InvalidValue if names_a_pull_secret(pod, diagnostic) => Some((
            rules::INEFFECTIVE_SETTING,
            format!("no such pull secret can exist: {message}"),
            subject.change(),
        )),
        Code::InvalidValue | Code::WrongType | Code::TooLarge => said(rules::INVALID_SETTING),
        Code::NameConflict | Code::DuplicateMount => said(rules::NAME_COLLISION),
        Code::DuplicateVariable => said(rules::SHADOWED_NAME),
        Code::Ineffective => said(rules::INEFFECTIVE_SETTING),
        Code::NegativeDeadline => Some((
            rules::IGNORED_SETTING,
            format!("KFP sets no deadline: {message}"),
            subject.change(),
        )),
        Code::Superseded => Some((
            rules::SUPERSEDED_SETTING,
            message,
            format!("put all of it in one call, and remove {}", subject.source()),
        )),
        Code::BadReference => Some((rules::BAD_REFERENCE, message, reference_help(subject))),
        Code::LeakedChannel | Code::UnfilledPlaceholder => Some(token_verdict(diagnostic, subject)),
        Code::NullValue if diagnostic.severity == Severity::Error => {
            Some((rules::NONE_REFUSED, format!("the name {message}"), subject.change()))
        }
        Code::NullValue if !backend.has(15) => {
            let help = format!("upgrade KFP to 2.15.0, or {}", subject.change());
            Some((
                rules::NONE_REFUSED,
                format!("{field} is None, which KFP {backend} refuses"),
                help,
            ))
        }
        Code::Unresolved if !pod.task.is_ruled_out() => Some(run_time_value(field, &message)),
        _ => None,
    }
}

pub(super) fn run_time_value(field: &str, depends: &str) -> (Rule, String, String) {
    (
        rules::RUN_TIME_VALUE,
        format!("not judged: {field} {depends}"),
        "to judge it, give a value with `-p` or `--task-output`".to_owned(),
    )
}

/// The API server takes any pull secret's name, and KFP's driver any but the empty one.
fn names_a_pull_secret(pod: &Pod, diagnostic: &Diagnostic) -> bool {
    let [Segment::Field(list), Segment::Index(index), ..] = diagnostic.path.segments() else {
        return false;
    };
    let Some(secret) =
        pod.config.image_pull_secret.get(*index).filter(|_| list == "imagePullSecret")
    else {
        return false;
    };
    match &secret.secret_name_parameter {
        Some(parameter) => pod
            .task
            .parameter(parameter)
            .ok()
            .as_ref()
            .and_then(Resolved::to_text)
            .is_some_and(|name| !name.is_empty()),
        #[allow(deprecated)]
        None => !secret.secret_name.is_empty(),
    }
}
