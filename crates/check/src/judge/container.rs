//! The task's own container: image, variables, command and resources.

use std::fmt::Display;

use kfpod_driver::k8s_openapi::api::core::v1::PodSpec;
use kfpod_driver::placeholder::{self, Reader};
use kfpod_driver::{Code, Resolved};
use kfpod_pipeline::{Cause, Task};
use kfpod_types::FieldPath;
use kfpod_types::ml_pipelines::pipeline_deployment_config::pipeline_container_spec::ResourceSpec;

use super::config::run_time_value;
use super::wiring::{leak_help, reference_help};
use super::{Findings, Subject, subject_of};
use crate::{Backend, rules};

/// Returns the pod before its config is applied.
pub(super) fn judge(task: &Task, backend: Backend, findings: &mut Findings) -> PodSpec {
    let (field, container) = task.container_spec();
    // Fields whose value on stock KFP is not the one that was rendered and judged.
    let mut misread = Vec::new();
    let mut strings = vec![(field.clone().field("image"), &container.image)];
    if let Some(resources) = &container.resources {
        strings.extend(resource_strings(
            task,
            field.clone().field("resources"),
            resources,
            backend,
            findings,
        ));
    }
    for (path, text) in strings {
        if judge_input(task, &path, text, findings) {
            misread.push(path);
        }
    }
    for (index, variable) in container.env.iter().enumerate() {
        if let Some(expression) =
            first_placeholder(&variable.value, |expression| expression.starts_with('$'))
        {
            let path = field.clone().field("env").index(index).field("value");
            let message = format!(
                "KFP fills in no placeholder in a variable, so {:?} holds {{{{{}}}}} as text",
                variable.name, expression
            );
            findings.add(rules::UNFILLED_PLACEHOLDER, subject_of(task, path.clone()), message, "pass the value as an argument of the component, not with `task.set_env_variable()`");
            misread.push(path);
        }
    }

    let (base, problems) = task.base_pod();
    for problem in problems.iter().filter(|problem| !misread.contains(&problem.path)) {
        let subject = Subject::from(problem);
        let is_resource = problem.path.fields().any(|field| field == "resources");
        let message = problem.message.clone();
        let (rule, message, help) = match problem.cause {
            // `judge_input` has said so, with the value's name.
            Cause::Value(Code::Unresolved) => continue,
            Cause::HalfAccelerator => (
                rules::DROPPED_ACCELERATOR,
                message,
                "call both `task.set_accelerator_type()` and `task.set_accelerator_limit()`"
                    .to_owned(),
            ),
            Cause::Value(Code::LeakedChannel) => (
                if is_resource { rules::INVALID_RESOURCES } else { rules::LEAKED_CHANNEL },
                format!("the value {message}"),
                leak_help(&subject),
            ),
            Cause::Value(Code::BadReference) => {
                (rules::BAD_REFERENCE, message, reference_help(&subject))
            }
            _ => (
                if is_resource { rules::INVALID_RESOURCES } else { rules::INVALID_SETTING },
                message,
                subject.change(),
            ),
        };
        findings.add(rule, subject, message, help);
    }
    base
}

/// The string fields that the release reads. Where it does not, a numeric twin has to stand in.
#[allow(deprecated)]
fn resource_strings<'a>(
    task: &Task,
    at: FieldPath,
    spec: &'a ResourceSpec,
    backend: Backend,
    findings: &mut Findings,
) -> Vec<(FieldPath, &'a String)> {
    let mut fields = vec![
        (at.clone().field("resourceCpuLimit"), &spec.resource_cpu_limit, spec.cpu_limit != 0.0),
        (
            at.clone().field("resourceCpuRequest"),
            &spec.resource_cpu_request,
            spec.cpu_request != 0.0,
        ),
        (
            at.clone().field("resourceMemoryLimit"),
            &spec.resource_memory_limit,
            spec.memory_limit != 0.0,
        ),
        (
            at.clone().field("resourceMemoryRequest"),
            &spec.resource_memory_request,
            spec.memory_request != 0.0,
        ),
    ];
    if let Some(accelerator) = &spec.accelerator {
        let at = at.field("accelerator");
        fields.push((
            at.clone().field("resourceType"),
            &accelerator.resource_type,
            !accelerator.r#type.is_empty(),
        ));
        fields.push((
            at.field("resourceCount"),
            &accelerator.resource_count,
            accelerator.count != 0,
        ));
    }
    fields.retain(|(_, text, _)| !text.is_empty());
    if backend.has(4) {
        return fields.into_iter().map(|(path, text, _)| (path, text)).collect();
    }
    for (path, ..) in fields.into_iter().filter(|(_, _, has_twin)| !has_twin) {
        let message = format!("KFP {backend} ignores {}", path.fields().last().unwrap_or_default());
        let subject = subject_of(task, path);
        let help = format!("upgrade KFP to 2.4.0, or give {} a literal", subject.source());
        findings.add(rules::IGNORED_SETTING, subject, message, help);
    }
    Vec::new()
}

/// KFP replaces a whole image or resource by the string value of the first input in it. Returns
/// whether that differs from filling it in.
fn judge_input(task: &Task, path: &FieldPath, text: &str, findings: &mut Findings) -> bool {
    let Some(expression) =
        first_placeholder(text, |expression| placeholder::input_name(expression).is_some())
    else {
        return false;
    };
    let name = placeholder::input_name(&expression).unwrap_or_default();
    let Ok(value) = task.own_input(name) else { return false };
    let subject = Subject { origin: task.origin_of_input(name), ..subject_of(task, path.clone()) };
    let field = path.fields().last().unwrap_or_default();
    let input = name.trim_start_matches("pipelinechannel--").escape_debug();
    let as_string = || format!("declare the input `{input}` as `str`, for {}", subject.source());
    let argument = || task.field().field("inputs").field("parameters").key(name);
    let is_accelerator = matches!(field, "resourceType" | "resourceCount");
    let read_as_empty = |value: &dyn Display| {
        let (rule, outcome) = match field {
            _ if is_accelerator => (rules::DROPPED_ACCELERATOR, "so the task gets no accelerator"),
            "image" => (rules::INVALID_SETTING, "which is no image"),
            _ => (rules::INVALID_RESOURCES, "which is no quantity"),
        };
        (
            rule,
            format!("KFP reads the input {input}{value} as an empty string, {outcome}"),
            as_string(),
        )
    };

    let (rule, message, help) = match value {
        Resolved::Null if is_accelerator => return false,
        Resolved::Null => (
            rules::NONE_REFUSED,
            format!("the input {input} is None, which leaves {field} empty"),
            subject.change(),
        ),
        Resolved::Value(value) if !value.is_string() => read_as_empty(&format_args!(" = {value}")),
        Resolved::Unknown(_) if !task.is_ruled_out() && task.input_is_never_text(name) => {
            read_as_empty(&", whatever its value,")
        }
        _ if text.len() > expression.len() + "{{}}".len() => {
            let message = format!(
                "KFP replaces the whole of {field} by the input {input}, and loses the text around it"
            );
            (
                rules::UNFILLED_PLACEHOLDER,
                message,
                format!("give {} an input that holds the whole value", subject.source()),
            )
        }
        // No run will know the value of a broken reference.
        Resolved::Unknown(_) if findings.has(rules::BAD_REFERENCE, &argument()) => return false,
        Resolved::Unknown(unknown) if !task.is_ruled_out() => run_time_value(
            field,
            &format!("depends on {}, which is known only at run time", unknown.source),
        ),
        _ => return false,
    };
    findings.add(rule, subject, message, help);
    rule != rules::RUN_TIME_VALUE
}

fn first_placeholder(text: &str, is_wanted: impl Fn(&str) -> bool) -> Option<String> {
    let mut first = None;
    placeholder::fill(text, Reader::Plain, |expression| {
        if first.is_none() && is_wanted(expression) {
            first = Some(expression.to_owned());
        }
        None
    });
    first
}
