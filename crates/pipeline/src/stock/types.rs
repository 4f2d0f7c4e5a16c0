//! Parameters without a `parameterType`, which the API server, the driver and the launcher each refuse.

use kfpod_spec::paths;
use kfpod_types::ml_pipelines::parameter_type::ParameterTypeEnum as Type;
use kfpod_types::ml_pipelines::pipeline_task_spec::Iterator as Items;

use super::Workflow;
use crate::violation::InvalidFile;
use crate::walk::Walk;
use crate::{Problem, Stage, Violation};

const NO_TYPE: i32 = Type::Unspecified as i32;

pub(super) fn check(walk: &Walk, workflow: &Workflow, problems: &mut Vec<Problem>) {
    // An older schema has its types in another field, and its version is the one fault.
    if workflow.upload_problems.iter().any(|problem| {
        matches!(problem.violation, Violation::InvalidFile(InvalidFile::SchemaVersion(_)))
    }) {
        return;
    }
    let untyped = |stage, name: &str, path| {
        Problem::failure(stage, InvalidFile::Untyped(name.to_owned()), path)
    };
    for (name, input) in
        walk.pipeline.root().input_definitions.iter().flat_map(|all| &all.parameters)
    {
        let is_given = walk.given_inputs.contains_key(name)
            || (input.default_value.is_none() && !input.is_optional);
        if input.parameter_type == NO_TYPE && is_given {
            problems.push(untyped(Stage::Upload, name, paths::input(None, name)));
        }
    }
    for call in walk.first_calls() {
        let iterated = |name: &str| {
            call.spec.is_some_and(|spec| matches!(&spec.iterator, Some(Items::ParameterIterator(iterator)) if iterator.item_input == name))
        };
        for (name, input) in call.component.input_definitions.iter().flat_map(|all| &all.parameters)
        {
            if input.parameter_type == NO_TYPE && (call.argument(name).is_some() || iterated(name))
            {
                problems.push(call.stops(untyped(
                    Stage::Driver,
                    name,
                    paths::input(call.component_name, name),
                )));
            }
        }
        let Some((_, container)) = walk.pipeline.pod_container(call.component) else { continue };
        for (name, output) in
            call.component.output_definitions.iter().flat_map(|all| &all.parameters)
        {
            // A command that is not told the file hands the value over as JSON, which needs no type.
            let is_in_file = || {
                let file = format!("$.outputs.parameters['{name}'].output_file");
                container.command.iter().chain(&container.args).any(|word| word.contains(&file))
            };
            if output.parameter_type == NO_TYPE && is_in_file() {
                let path = paths::component(call.component_name)
                    .field("outputDefinitions")
                    .field("parameters")
                    .key(name);
                problems.push(call.stops(untyped(Stage::Launcher, name, path)));
            }
        }
    }
}
