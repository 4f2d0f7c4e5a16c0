//! How values travel between tasks.

use std::collections::HashSet;

use kfpod_driver::Code;
use kfpod_pipeline::{Cause, Walk};

use super::{Findings, Subject};
use crate::{python, rules};

pub(super) fn judge(walk: &Walk, findings: &mut Findings) {
    let mut null_inputs = HashSet::new();
    for problem in walk.problems.iter().chain(&walk.ruled_out_problems) {
        let subject = Subject::from(problem);
        let (rule, message, help) = match &problem.cause {
            // The first DAG on its way stops a None, and one fix serves them all.
            Cause::NullInput
                if !null_inputs.insert(problem.origin.as_ref().unwrap_or(&problem.path)) =>
            {
                continue;
            }
            Cause::NullInput => {
                let input = python::last_key(problem.origin.as_ref().unwrap_or(&problem.path))
                    .unwrap_or_default();
                let help = format!(
                    "give the input `{input}` a default other than None, or a value in every run"
                );
                (rules::NONE_REFUSED, format!("{}, and KFP refuses that", problem.message), help)
            }
            Cause::ArtifactLoop => {
                let help = "give `dsl.ParallelFor()` a list of URIs, and import each with `dsl.importer()`".to_owned();
                (
                    rules::ARTIFACT_LOOP,
                    "KFP's own backend has no loops over artifacts".to_owned(),
                    help,
                )
            }
            Cause::Value(Code::BadReference) => {
                (rules::BAD_REFERENCE, problem.message.clone(), reference_help(&subject))
            }
            Cause::Value(Code::LeakedChannel) => (
                rules::LEAKED_CHANNEL,
                format!("the value {}", problem.message),
                leak_help(&subject),
            ),
            Cause::Value(_) => (rules::INVALID_SETTING, problem.message.clone(), subject.change()),
            _ => continue,
        };
        findings.add(rule, subject, message, help);
    }
}

pub(super) fn reference_help(subject: &Subject) -> String {
    if let Some((_, field)) =
        python::last_key(&subject.path).as_deref().and_then(|name| name.rsplit_once("-subvar-"))
    {
        return format!(
            "pass the item's `{field}` as an argument of its own, to the task or to an inner `@dsl.pipeline`"
        );
    }
    let is_nested = subject.task.as_ref().is_some_and(|task| task.contains('/'));
    if is_nested {
        format!(
            "move the task into an inner `@dsl.pipeline`, with an input of its own for {}",
            subject.source()
        )
    } else {
        format!(
            "give {} an input of the pipeline, or the output of an earlier task",
            subject.source()
        )
    }
}

pub(super) fn leak_help(subject: &Subject) -> String {
    format!(
        "remove the f-string from {}: write a literal or, where the call takes one, an input or output that holds the whole text",
        subject.source()
    )
}
