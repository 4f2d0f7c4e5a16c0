//! The main container's command and arguments.

use kfpod_driver::k8s_openapi::api::core::v1::Container;
use kfpod_driver::placeholder::{self, Reader};
use kfpod_driver::{Code, Resolved};
use kfpod_spec::{Word, paths};
use kfpod_types::FieldPath;
use kfpod_types::ml_pipelines::parameter_type::ParameterTypeEnum as Type;
use serde_json::Value;

use crate::Problem;
use crate::compose::Composer;
use crate::compose::executor_input::{
    EXECUTOR_OUTPUT, artifact, executor_input, input_path, output_path,
};

/// Expands the task's command and arguments. Without commands, it only reports their faults.
pub(crate) fn set(c: &mut Composer, main: &mut Container, task_config: &Value) {
    let (container, is_wanted) = (c.task.container, c.run.with_commands);
    [main.command, main.args] =
        [("command", &container.command), ("args", &container.args)].map(|(field, written)| {
            let words = fill(c, field, written, |c, expression, path| {
                if c.budget.is_spent() || (expression == "$" && !is_wanted) {
                    return None;
                }
                value(c, expression, task_config, path)
                    .filter(|text| is_wanted && c.budget.spend_on_filling(text))
            });
            (is_wanted && !words.is_empty()).then_some(words)
        });
}

fn fill(
    c: &mut Composer,
    field: &'static str,
    written: &[String],
    value: impl Fn(&mut Composer, &str, &dyn Fn() -> FieldPath) -> Option<String>,
) -> Vec<String> {
    let (mut words, label) = (Vec::new(), c.task.label);
    for (index, word) in written.iter().enumerate() {
        let path = || paths::container(label).field(field).index(index);
        let templates = Word::read(word).expand(&mut |input| Some(is_present(c, input)));
        for template in templates.unwrap_or_default() {
            words.push(
                placeholder::fill(&template, Reader::Kubelet, |expression| {
                    value(c, expression, &path)
                })
                .into_owned(),
            );
        }
    }
    words
}

fn is_present(c: &Composer, input: &str) -> bool {
    let parameter = c.task.own_input(input).inspect(|value| c.used(value));
    parameter.is_ok_and(|value| *value != Resolved::Null)
        || c.task.inputs.artifacts.contains_key(input)
}

fn value(
    c: &mut Composer,
    expression: &str,
    task_config: &Value,
    path: &dyn Fn() -> FieldPath,
) -> Option<String> {
    let input = placeholder::input_name(expression).and_then(|name| c.task.call.input(name));
    match expression {
        "$" => Some(executor_input(c, task_config).to_string()),
        "$.outputs.output_file" => Some(EXECUTOR_OUTPUT.to_owned()),
        _ if input.is_some_and(|input| input.declared_type() == Type::TaskConfig) => {
            Some(task_config.to_string())
        }
        _ => file(c, expression, path).or_else(|| {
            Some(c.value(expression, &path)?.to_text().unwrap_or_else(|| "null".to_owned()))
        }),
    }
}

/// A broken one is reported, and comes to nothing.
fn file(c: &mut Composer, expression: &str, path: &dyn Fn() -> FieldPath) -> Option<String> {
    let text = file_placeholder(c, expression)?;
    Some(
        text.map_err(|reason| c.report(Problem::error(Code::BadReference, path(), reason)))
            .unwrap_or_default(),
    )
}

/// The placeholders of outputs and artifacts, such as `$.outputs.artifacts['model'].path`.
fn file_placeholder(c: &Composer, expression: &str) -> Option<Result<String, String>> {
    let (group, rest) = expression.split_once('[')?;
    let (name, attribute) = rest.split_once(']')?;
    let name = name.trim_matches(['\'', '"']);
    let component = c.task.call.component;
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
            Some(_) if !c.task.inputs.artifacts.contains_key(name) => {
                return Some(Ok("null".to_owned()));
            }
            declared => declared
                .map(|input| (input.artifact_type.as_ref(), input_path(c, name)))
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
