//! What `{{$}}` stands for, and the files that a task reads and writes.

use kfpod_driver::Resolved;
use kfpod_types::ml_pipelines::ArtifactTypeSchema;
use kfpod_types::ml_pipelines::artifact_type_schema::Kind;
use kfpod_types::ml_pipelines::parameter_type::ParameterTypeEnum as Type;
use serde_json::{Map, Value, json};

use super::Composer;
use crate::Unresolved;

// No launcher makes folders in a rendered pod, so every file is directly in /tmp.
pub(crate) const EXECUTOR_OUTPUT: &str = "/tmp/kfp-executor-output.json";

pub(crate) fn output_path(name: &str) -> String {
    format!("/tmp/kfp-output-{name}")
}

/// An input artifact's place. Its data exists only in a real run.
pub(crate) fn input_path(c: &Composer, name: &str) -> String {
    c.used(&Unresolved::Other(format!("artifact {name}")).unknown());
    format!("/tmp/unresolved-artifact-{name}")
}

pub(crate) fn artifact(name: &str, schema: Option<&ArtifactTypeSchema>, uri: &str) -> Value {
    let title = match schema.and_then(|schema| schema.kind.as_ref()) {
        Some(Kind::SchemaTitle(title)) => title,
        _ => "system.Artifact",
    };
    let version = schema.map_or("", |schema| &schema.schema_version);
    json!({"metadata": {}, "name": name, "type": {"schemaTitle": title, "schemaVersion": version}, "uri": uri})
}

/// An `ExecutorInput` in its JSON form.
pub(crate) fn executor_input(c: &Composer, task_config: &Value) -> Value {
    let call = &c.task.call;
    let (mut parameters, mut artifacts) = (Map::new(), Map::new());
    for (name, input) in
        call.component.input_definitions.iter().flat_map(|inputs| &inputs.parameters)
    {
        let value = match c.task.own_input(name) {
            _ if c.task.inputs.parameters.get(name.as_str()).is_some_and(|bound| {
                bound.is_left_out && c.run.backend.semantics().passes_text
            }) =>
            {
                continue;
            }
            _ if input.declared_type() == Type::TaskConfig => task_config.clone(),
            Ok(Resolved::Value(value)) => Value::clone(value),
            Ok(value @ Resolved::Unknown(unknown)) => {
                c.used(value);
                stand_in(input.declared_type(), &unknown.stand_in)
            }
            _ => continue,
        };
        parameters.insert(name.clone(), value);
    }
    for (name, input) in
        call.component.input_definitions.iter().flat_map(|inputs| &inputs.artifacts)
    {
        if c.task.inputs.artifacts.contains_key(name.as_str()) {
            artifacts.insert(name.clone(), json!({"artifacts": [artifact(name, input.artifact_type.as_ref(), &input_path(c, name))]}));
        }
    }

    let outputs = || call.component.output_definitions.iter();
    let files = outputs()
        .flat_map(|outputs| outputs.parameters.keys())
        .map(|name| (name.clone(), json!({"outputFile": output_path(name)})));
    let stored = outputs().flat_map(|outputs| &outputs.artifacts).map(|(name, output)| {
        (name.clone(), json!({"artifacts": [artifact(name, output.artifact_type.as_ref(), &output_path(name))]}))
    });
    json!({
        "inputs": {"artifacts": artifacts, "parameterValues": parameters},
        "outputs": {"artifacts": Map::from_iter(stored), "outputFile": EXECUTOR_OUTPUT, "parameters": Map::from_iter(files)},
    })
}

/// A value of the declared type, so that the task's code can start.
fn stand_in(declared: Type, text: &str) -> Value {
    let parsed = |fits: fn(&Value) -> bool| serde_json::from_str(text).ok().filter(fits);
    match declared {
        Type::NumberDouble | Type::NumberInteger => json!(0),
        Type::Boolean => json!(false),
        Type::List => parsed(Value::is_array).unwrap_or_else(|| json!([])),
        Type::Struct | Type::TaskConfig => parsed(Value::is_object).unwrap_or_else(|| json!({})),
        Type::TaskFinalStatus => {
            json!({"error": {}, "pipelineJobResourceName": text, "pipelineTaskName": text, "state": "SUCCEEDED"})
        }
        Type::String | Type::Unspecified => json!(text),
    }
}
