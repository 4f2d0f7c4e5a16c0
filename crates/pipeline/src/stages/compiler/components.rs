//! The compiler stores one component spec for all components whose containers are equal.

use std::collections::HashMap;

use kfpod_stock::{Feature, Release};
use kfpod_types::ml_pipelines::pipeline_deployment_config::executor_spec::Spec as Executor;
use kfpod_types::prost::Message;

use super::Workflow;
use crate::{Pipeline, Problem, Run, StockCause, paths};

/// The first of them, depth first and by task name, gives its spec to the others.
pub(super) fn shared_specs(pipeline: &Pipeline, release: Release) -> HashMap<&str, &str> {
    let (mut firsts, mut shared) = (HashMap::new(), HashMap::new());
    for (name, component) in
        pipeline.depth_first().into_iter().filter(|_| release.has(Feature::SharedComponentSpecs))
    {
        let (Some(name), Some((_, Executor::Container(container)))) =
            (name, pipeline.executor_of(component))
        else {
            continue;
        };
        let (first, spec) = *firsts.entry(container.encode_to_vec()).or_insert((name, component));
        // A problem in a spec that is the same points at the task's own copy.
        let is_same =
            (&spec.input_definitions, &spec.output_definitions, &spec.task_config_passthroughs)
                == (
                    &component.input_definitions,
                    &component.output_definitions,
                    &component.task_config_passthroughs,
                );
        if name != first {
            shared.insert(name, if is_same { name } else { first });
        }
    }
    shared
}

/// A difference that makes the task fail comes up when its inputs are resolved. These do not.
pub(super) fn check(run: &Run, workflow: &Workflow, problems: &mut Vec<Problem>) {
    for call in &run.walk.calls {
        let Some(name) = call
            .spec
            .and_then(|spec| spec.component_ref.as_ref())
            .map(|component| component.name.as_str())
        else {
            continue;
        };
        let (Some(first), Some(own)) = (
            workflow.shared_specs.get(name).filter(|first| **first != name),
            run.pipeline.component(Some(name)),
        ) else {
            continue;
        };
        let mut inputs = own.input_definitions.iter().flat_map(|inputs| &inputs.parameters);
        let default = inputs.find(|(input, own)| {
            call.argument(input).is_none()
                && own.default_value.as_ref()
                    != call.input(input).and_then(|shared| shared.default_value.as_ref())
        });
        let (path, what) = match default {
            Some((input, _)) => (paths::input(Some(name), input), format!("default for {input:?}")),
            None if own.task_config_passthroughs != call.component.task_config_passthroughs => (
                paths::component(Some(name)).field("taskConfigPassthroughs"),
                "task_config_passthroughs".to_owned(),
            ),
            None if own.output_definitions != call.component.output_definitions => {
                (paths::component(Some(name)).field("outputDefinitions"), "outputs".to_owned())
            }
            None => continue,
        };
        let message = format!(
            "this component has the same container as {}, so KFP gives it the {what} of that one",
            first.escape_debug()
        );
        problems
            .push(Problem::loss(StockCause::SharedComponent, path, message).of_task(&call.path));
    }
}
