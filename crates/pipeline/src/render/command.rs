//! The main container's command and arguments.

use kfpod_driver::placeholder::{self, Reader};
use kfpod_driver::{Code, Resolved};
use kfpod_types::FieldPath;
use kfpod_types::ml_pipelines::parameter_type::ParameterTypeEnum as Type;
use serde_json::Value;

use super::executor_input::{EXECUTOR_OUTPUT, artifact, executor_input, input_path, output_path};
use super::notes::Notes;
use crate::arguments::input_type;
use crate::{Problem, paths};

/// Expands the `command` or `args` of the task's container.
pub(super) fn words(
    notes: &mut Notes,
    field: &'static str,
    written: &[String],
    task_config: &Value,
) -> Option<Vec<String>> {
    let words = fill(notes, field, written, |notes, expression, path| {
        let text = if notes.budget.is_spent() {
            None
        } else {
            value(notes, expression, task_config, path)
        };
        text.filter(|text| notes.budget.spend_on_filling(text))
    });
    (!words.is_empty()).then_some(words)
}

/// Reports the faults that [`words`] would, without writing out any value.
pub(super) fn check(notes: &mut Notes) {
    let container = notes.task.container;
    for (field, written) in [("command", &container.command), ("args", &container.args)] {
        fill(notes, field, written, |notes, expression, path| {
            if file(notes, expression, path).is_none() {
                notes.value(expression, &path);
            }
            None
        });
    }
}

fn fill(
    notes: &mut Notes,
    field: &'static str,
    written: &[String],
    value: impl Fn(&mut Notes, &str, &dyn Fn() -> FieldPath) -> Option<String>,
) -> Vec<String> {
    let (mut words, label) = (Vec::new(), notes.task.label);
    for (index, word) in written.iter().enumerate() {
        let mut templates = Vec::new();
        let path = || paths::container(label).field(field).index(index);
        expand_text(notes, word, &mut templates);
        for template in templates {
            words.push(
                placeholder::fill(&template, Reader::Kubelet, |expression| {
                    value(notes, expression, &path)
                })
                .into_owned(),
            );
        }
    }
    words
}

/// Resolves `IfPresent` and `Concat`, which the SDK writes as JSON, into words that still hold
/// their placeholders.
fn expand_text(notes: &Notes, text: &str, words: &mut Vec<String>) {
    let is_structured = text.strip_prefix('{').is_some_and(|rest| {
        ["\"IfPresent\"", "\"Concat\""].iter().any(|key| rest.trim_start().starts_with(key))
    });
    match is_structured.then(|| serde_json::from_str(text).ok()).flatten() {
        Some(structure) => expand(notes, &structure, words),
        None => words.push(text.to_owned()),
    }
}

fn expand(notes: &Notes, structure: &Value, words: &mut Vec<String>) {
    match (structure, structure.get("Concat"), structure.get("IfPresent")) {
        (_, Some(parts), _) => {
            let mut joined = Vec::new();
            expand(notes, parts, &mut joined);
            words.push(joined.concat());
        }
        (_, _, Some(choice)) => {
            let name = choice.get("InputName").and_then(Value::as_str).unwrap_or_default();
            let parameter = notes.task.own_input(name).inspect(|value| notes.used(value));
            let is_present = parameter.is_ok_and(|value| *value != Resolved::Null)
                || notes.task.inputs.artifacts.contains_key(name);
            choice
                .get(if is_present { "Then" } else { "Else" })
                .inspect(|branch| expand(notes, branch, words));
        }
        (Value::Array(parts), ..) => parts.iter().for_each(|part| expand(notes, part, words)),
        (Value::String(text), ..) => expand_text(notes, text, words),
        (Value::Null, ..) => {}
        (other, ..) => words.push(other.to_string()),
    }
}

fn value(
    notes: &mut Notes,
    expression: &str,
    task_config: &Value,
    path: &dyn Fn() -> FieldPath,
) -> Option<String> {
    let input = placeholder::input_name(expression).and_then(|name| notes.task.call.input(name));
    match expression {
        "$" => Some(executor_input(notes, task_config).to_string()),
        "$.outputs.output_file" => Some(EXECUTOR_OUTPUT.to_owned()),
        _ if input.is_some_and(|input| input_type(input) == Type::TaskConfig) => {
            Some(task_config.to_string())
        }
        _ => file(notes, expression, path).or_else(|| {
            Some(notes.value(expression, &path)?.to_text().unwrap_or_else(|| "null".to_owned()))
        }),
    }
}

/// A broken one is reported, and comes to nothing.
fn file(notes: &mut Notes, expression: &str, path: &dyn Fn() -> FieldPath) -> Option<String> {
    let text = file_placeholder(notes, expression)?;
    Some(
        text.map_err(|reason| notes.report(Problem::error(Code::BadReference, path(), reason)))
            .unwrap_or_default(),
    )
}

/// The placeholders of outputs and artifacts, such as `$.outputs.artifacts['model'].path`.
fn file_placeholder(notes: &Notes, expression: &str) -> Option<Result<String, String>> {
    let (group, rest) = expression.split_once('[')?;
    let (name, attribute) = rest.split_once(']')?;
    let name = name.trim_matches(['\'', '"']);
    let component = notes.task.call.component;
    let (inputs, outputs) =
        (component.input_definitions.as_ref(), component.output_definitions.as_ref());
    let missing = |what: &str| format!("the component has no {what} {name:?}");
    let found = match group {
        "$.outputs.parameters" => {
            let declared = outputs.and_then(|outputs| outputs.parameters.get(name));
            return Some(
                declared.map(|_| output_path(name)).ok_or_else(|| missing("output parameter")),
            );
        }
        "$.outputs.artifacts" => {
            let declared = outputs.and_then(|outputs| outputs.artifacts.get(name));
            declared
                .map(|output| (output.artifact_type.as_ref(), output_path(name)))
                .ok_or_else(|| missing("output artifact"))
        }
        "$.inputs.artifacts" => match inputs.and_then(|inputs| inputs.artifacts.get(name)) {
            Some(_) if !notes.task.inputs.artifacts.contains_key(name) => {
                return Some(Ok("null".to_owned()));
            }
            declared => declared
                .map(|input| (input.artifact_type.as_ref(), input_path(notes, name)))
                .ok_or_else(|| missing("input artifact")),
        },
        _ => return None,
    };
    Some(found.map(|(schema, place)| match attribute {
        ".uri" | ".path" => place,
        ".metadata" => "{}".to_owned(),
        "" => Value::from(vec![artifact(name, schema, &place)]).to_string(),
        other => format!("unresolved-{}", crate::names::slug(&format!("{name}{other}"))),
    }))
}
