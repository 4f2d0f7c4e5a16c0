//! What the driver makes of a task's Kubernetes config.
//!
//! kfpod's own driver resolves and checks the settings. This module takes out first what stock KFP
//! would not see, and then says what each diagnostic means there.

use kfpod_stock::Release;
use std::collections::HashSet;

use kfpod_driver::{Code, Diagnostic, Resolved, Settings, Severity, Values};
use kfpod_spec::parameters_of;
use kfpod_stock::Feature;
use kfpod_types::{FieldPath, InputParameterSpec, KubernetesExecutorConfig, Segment};
use serde_json::Value;

use super::StockValues;
use crate::compose::Composer;
use crate::stock::Workflow;
use crate::violation::{Dropped, Ineffective, NoneRefused, Placeholder, RunTime};
use crate::walk::Task;
use crate::{Problem, Stage, Unresolved, Violation};

/// The task's config, in the fields that the release applies.
pub(crate) fn read(workflow: &Workflow, task: &Task) -> KubernetesExecutorConfig {
    let mut config = workflow.config_of(task.label).cloned().unwrap_or_default();
    workflow.release.downgrade(&mut config);
    if !workflow.release.has(Feature::TaskMetadata) {
        let first =
            workflow.metadata_executor(task).and_then(|label| task.pipeline.configs().get(label));
        config.pod_metadata = first.and_then(|first| first.pod_metadata.clone());
    }
    config
}

/// Resolves the config, without the parts of JSON values that Go's decoder drops.
pub(crate) fn resolve(
    c: &mut Composer,
    workflow: &Workflow,
    mut config: KubernetesExecutorConfig,
) -> Settings {
    let task = c.task;
    for (_, parameter) in parameters_of(&config) {
        task.scope.bound(&parameter).inspect(|bound| c.report_deferred(&bound.deferred));
    }
    let has_json = config
        .parameters()
        .iter()
        .any(|(path, _)| path.fields().any(|field| field.ends_with("Json")));
    if has_json {
        let first = Settings::resolve(config.clone(), &StockValues(c, workflow));
        for (path, parameter) in config.parameters_mut() {
            let at_field = first.diagnostics().iter().filter(|diagnostic| diagnostic.path == path);
            if let Some(value) = as_go_reads(c, workflow, &path, parameter, at_field) {
                *parameter = InputParameterSpec::constant(kfpod_driver::to_proto(value));
            }
        }
    }
    Settings::resolve(config, &StockValues(c, workflow))
}

/// The value of a JSON-valued setting, if Go reads it in another way than kfpod's driver.
fn as_go_reads<'a>(
    c: &mut Composer,
    workflow: &Workflow,
    path: &FieldPath,
    parameter: &InputParameterSpec,
    diagnostics: impl Iterator<Item = &'a Diagnostic>,
) -> Option<Value> {
    let field = path.fields().last()?;
    let Ok(Resolved::Value(written)) = StockValues(c, workflow).parameter(parameter) else {
        return None;
    };
    let mut value = None;
    for diagnostic in diagnostics {
        let problem = c.task.problem(diagnostic);
        let dropped = match diagnostic.code {
            Code::JsonText | Code::WrongType if diagnostic.within.segments().is_empty() => {
                let is_text = diagnostic.code == Code::JsonText;
                c.report(match field {
                    "nodeSelectorJson" | "nodeAffinityJson" => {
                        about(problem, None, Dropped::NotAnObject)
                    }
                    // How 2.18 reads a resource claim's text is not known.
                    "resourceClaimJson" if is_text => about(problem, None, Dropped::Text),
                    "tolerationJson" if is_text => {
                        about(problem, Some(Stage::Driver), Dropped::Text)
                    }
                    _ => return None,
                });
                return Some(Value::Object(Default::default()));
            }
            Code::SnakeCaseKey => Dropped::SnakeCaseKey,
            Code::UnknownKey => Dropped::UnknownKey(diagnostic.message.clone()),
            _ => continue,
        };
        // Nothing is said of a key under one that is already dropped.
        if remove_key(value.get_or_insert_with(|| Value::clone(&written)), diagnostic).is_some() {
            c.report(about(problem, None, dropped));
        }
    }
    value
}

fn remove_key(value: &mut Value, diagnostic: &Diagnostic) -> Option<()> {
    let (Segment::Field(name), above) = diagnostic.within.segments().split_last()? else {
        return None;
    };
    let object = above.iter().try_fold(value, |value, segment| match segment {
        Segment::Index(index) => value.get_mut(index),
        Segment::Field(name) => Some(
            value.as_object_mut()?.iter_mut().find(|(key, _)| key.eq_ignore_ascii_case(name))?.1,
        ),
        _ => None,
    })?;
    object.as_object_mut()?.retain(|key, _| match diagnostic.code {
        Code::SnakeCaseKey => {
            !key.contains('_') || !key.replace('_', "").eq_ignore_ascii_case(name)
        }
        _ => key != name,
    });
    Some(())
}

/// What stock KFP makes of the value that a diagnostic is about.
fn about(diagnosed: Problem, stage: Option<Stage>, violation: impl Into<Violation>) -> Problem {
    Problem::at(stage, violation, diagnosed.path).with_origin(diagnosed.origin)
}

/// Reports what the driver's diagnostics mean on the release. `resolved` are those from before the
/// settings met a pod, and `applied` those from after, which no longer say that a leaked token is invalid.
pub(crate) fn report(
    c: &mut Composer,
    workflow: &Workflow,
    resolved: &[Diagnostic],
    applied: &[Diagnostic],
) {
    let release = workflow.release;
    let is_token = |diagnostic: &Diagnostic| {
        matches!(diagnostic.code, Code::LeakedChannel | Code::UnfilledPlaceholder)
    };
    let fields = |is_wanted: &dyn Fn(&Diagnostic) -> bool| -> HashSet<&FieldPath> {
        resolved
            .iter()
            .filter(|diagnostic| is_wanted(diagnostic))
            .map(|diagnostic| &diagnostic.path)
            .collect()
    };
    let (with_tokens, invalid) =
        (fields(&is_token), fields(&|diagnostic| diagnostic.code == Code::InvalidValue));
    let dropped_keys: Vec<FieldPath> = c
        .problems
        .iter()
        .filter(|problem| is_dropped_key(problem))
        .map(|problem| problem.path.clone())
        .collect();
    for diagnostic in applied {
        let field = diagnostic.path.fields().last().unwrap_or_default();
        let mut problem = c.task.problem(diagnostic);
        if let (Some("podMetadata"), Some(label)) =
            (diagnostic.path.fields().next(), workflow.metadata_executor(c.task))
        {
            problem.path = kfpod_spec::paths::config(label).join(&diagnostic.path);
        }
        let (code, reason) = (diagnostic.code, diagnostic.message.clone());
        let problem = match code {
            // A token that makes the value invalid is one problem, with the token as its cause.
            Code::InvalidValue if with_tokens.contains(&diagnostic.path) => continue,
            Code::LeakedChannel | Code::UnfilledPlaceholder => {
                let is_refused = invalid.contains(&diagnostic.path) && !is_pull_secret(diagnostic);
                about(
                    problem,
                    is_refused.then(|| stage_of(c, release, diagnostic)),
                    Placeholder::InSetting(code, reason),
                )
            }
            Code::InvalidValue
                if is_pull_secret(diagnostic) && is_passed_on(c, workflow, diagnostic) =>
            {
                about(problem, None, Ineffective::PullSecret(reason))
            }
            Code::NameConflict if c.task.overwrites_backend_container(workflow, diagnostic) => {
                about(problem, None, Violation::SameInitContainer)
            }
            Code::DuplicateVariable => about(problem, None, Violation::value(code, reason)),
            Code::NegativeDeadline => about(problem, None, Dropped::Deadline(reason)),
            Code::NullValue if diagnostic.severity == Severity::Error => about(
                problem,
                Some(Stage::Driver),
                Violation::value(code, format!("the name {reason}")),
            ),
            Code::NullValue if !release.has(Feature::NoneSkipsSetting) => {
                about(problem, Some(Stage::Driver), NoneRefused::Setting(field.to_owned()))
                    .due_to(release, Feature::NoneSkipsSetting)
            }
            Code::Unresolved => match diagnostic.unknown.as_deref() {
                Some(unknown) if Unresolved::is_invalid(unknown) => continue,
                Some(unknown) => {
                    let violation =
                        RunTime::Setting(field.to_owned(), unknown.source.clone()).into();
                    Problem { violation, ..problem }
                }
                None => Problem {
                    violation: Violation::value(code, format!("{field} {reason}")),
                    ..problem
                },
            },
            // What is left of a value without its dropped keys has the same cause.
            Code::Ineffective
                if dropped_keys.iter().any(|path| shares_a_setting(path, &problem.path)) =>
            {
                continue;
            }
            _ if diagnostic.severity == Severity::Error => {
                Problem { stage: Some(stage_of(c, release, diagnostic)), ..problem }
            }
            _ if diagnostic.severity == Severity::Warning => problem,
            _ => continue,
        };
        c.report(problem);
    }
}

fn is_dropped_key(problem: &Problem) -> bool {
    matches!(problem.violation, Violation::Dropped(Dropped::SnakeCaseKey | Dropped::UnknownKey(_)))
}

/// Whether two paths go through the same item of a config's list.
fn shares_a_setting(a: &FieldPath, b: &FieldPath) -> bool {
    const TO_AN_ITEM: usize = 7;
    a.segments().iter().zip(b.segments()).take(TO_AN_ITEM).all(|(a, b)| a == b)
}

/// The driver parses quantities and JSON, and knows the pull policies. All else waits for the API server.
fn stage_of(c: &Composer, release: Release, diagnostic: &Diagnostic) -> Stage {
    let field = diagnostic.path.fields().last().unwrap_or_default();
    let is_parsed =
        matches!(field, "imagePullPolicy" | "size" | "sizeLimit") || is_pull_secret(diagnostic);
    let context = c.task.config().and_then(|config| config.security_context.as_ref());
    let is_root = diagnostic.path.fields().next() == Some("securityContext")
        && context.is_some_and(|context| context.run_as_user == Some(0));
    if is_root && release.has(Feature::RootUserAtCompile) {
        Stage::Compile
    } else if is_parsed || matches!(diagnostic.code, Code::WrongType | Code::BadReference) {
        Stage::Driver
    } else {
        Stage::Pod
    }
}

fn is_pull_secret(diagnostic: &Diagnostic) -> bool {
    diagnostic.path.fields().next() == Some("imagePullSecret")
}

/// The API server takes any name of a pull secret. A driver that reads parameters refuses the empty one.
fn is_passed_on(c: &Composer, workflow: &Workflow, diagnostic: &Diagnostic) -> bool {
    let [_, Segment::Index(index), ..] = diagnostic.path.segments() else { return false };
    let Some(secret) = c.task.config().and_then(|config| config.image_pull_secret.get(*index))
    else {
        return false;
    };
    #[allow(deprecated)]
    let name = match &secret.secret_name_parameter {
        Some(parameter) => {
            c.parameter(parameter).ok().and_then(|name| name.to_text()).unwrap_or_default()
        }
        None => secret.secret_name.clone(),
    };
    !name.is_empty() || !workflow.release.has(Feature::ConfigParameters)
}
