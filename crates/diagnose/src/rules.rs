//! Lets `check` name the rule behind a cause.

use kfpod_check::{Finding, check_site};
use kfpod_driver::Severity;
use kfpod_pipeline::{Arguments, Pipeline, Stage};
use kfpod_spec::TaskPath;

use crate::cause::{Cause, Symptom};
use crate::run::RunObjects;

/// Gives each cause the rule and the help of the finding that foresees it.
pub(crate) fn explain(causes: &mut [Cause], run: &RunObjects) {
    let is_needed = causes.iter().any(|cause| cause.symptom.is_some());
    let Some((pipeline, site)) = is_needed.then(|| run.pipeline()).flatten() else { return };
    let mut findings =
        check_site(&pipeline, &Arguments::default(), &site, None).unwrap_or_default();
    findings.sort_by_key(|finding| finding.severity != Severity::Error);
    for cause in causes {
        let explains = |own: &&Finding| has_task_of(own, cause) && foresees(own, cause, &pipeline);
        if let Some(finding) = findings.iter().find(explains) {
            cause.evidence.push(format!("kfpod check: {}", finding.message));
            (cause.rule, cause.help) = (Some(finding.name()), finding.help.clone());
        }
    }
}

fn has_task_of(finding: &Finding, cause: &Cause) -> bool {
    let Some(task) = cause.tasks.first() else {
        // Argo's own error names no task.
        return finding.tasks.is_empty() || cause.symptom == Some(Symptom::Stage(Stage::Argo));
    };
    finding.tasks.iter().any(|own: &TaskPath| {
        let is_of_every_iteration = own.contains("[*]") || finding.stage == Some(Stage::Component);
        own == task
            || (is_of_every_iteration && own.without_iterations() == task.without_iterations())
    })
}

fn foresees(finding: &Finding, cause: &Cause, pipeline: &Pipeline) -> bool {
    let (rule, is_error) = (finding.rule.name(), finding.severity == Severity::Error);
    let class = match &cause.symptom {
        None => return false,
        Some(Symptom::Stage(stage)) => return is_error && finding.stage == Some(*stage),
        Some(Symptom::PipFails) => return rule == "component-install",
        Some(Symptom::MissingOutput) => return rule == "component-output",
        Some(Symptom::Exception(class)) => class.as_str(),
    };
    let is_import = matches!(class, "ImportError" | "ModuleNotFoundError");
    let Some(frame) = &cause.frame else {
        // The SDK raised it, before or after the function.
        return if is_import {
            rule == "component-install"
        } else {
            rule == "component-output" && is_error
        };
    };
    let can_raise = match rule {
        "component-undefined-name" => is_import || matches!(class, "NameError" | "AttributeError"),
        "component-unbound-variable" => class == "UnboundLocalError",
        "component-missing-module" => is_import,
        // Two parsers need not stop on the same line.
        "component-syntax" if class == "SyntaxError" => return true,
        "component-syntax" => class == "TypeError",
        "component-artifact-attribute" => class == "AttributeError",
        "component-environment" => class == "KeyError",
        _ => false,
    };
    can_raise && line_in_source(finding, pipeline) == Some(frame.line)
}

/// From 1. A pipeline that was read back is one line of JSON, in which the source is a string.
fn line_in_source(finding: &Finding, pipeline: &Pipeline) -> Option<usize> {
    let (text, source) = (pipeline.text()?.as_str(), pipeline.locate(&finding.location.path)?);
    let (at, _) = text.char_indices().nth(finding.location.column.checked_sub(1)?)?;
    let before: String =
        serde_json::from_str(&format!("{}\"", text.get(source.start..at)?)).ok()?;
    Some(before.matches('\n').count() + 1)
}
