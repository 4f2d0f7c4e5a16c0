//! The compiler stores one component spec for all components whose containers are equal.

use foldhash::HashMap;
use kfpod_spec::{Spec, paths};
use kfpod_stock::{Feature, Release};
use kfpod_types::ml_pipelines::pipeline_deployment_config::executor_spec::Spec as Executor;
use kfpod_types::prost::Message;

use super::Workflow;
use crate::violation::SharedPart;
use crate::walk::Walk;
use crate::{Problem, Violation};

/// The first of them, depth first and by task name, gives its spec to the others.
pub(super) fn shared_specs(pipeline: &Spec, release: Release) -> HashMap<&str, &str> {
    let (mut firsts, mut shared) = (HashMap::default(), HashMap::default());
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
pub(super) fn check(walk: &Walk, workflow: &Workflow, problems: &mut Vec<Problem>) {
    for call in walk.first_calls() {
        let Some(name) = call
            .spec
            .and_then(|spec| spec.component_ref.as_ref())
            .map(|component| component.name.as_str())
        else {
            continue;
        };
        let (Some(first), Some(own)) = (
            workflow.shared_specs.get(name).filter(|first| **first != name),
            walk.pipeline.component(Some(name)),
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
            Some((input, _)) => {
                (paths::input(Some(name), input), SharedPart::Default(input.clone()))
            }
            None if own.task_config_passthroughs != call.component.task_config_passthroughs => (
                paths::component(Some(name)).field("taskConfigPassthroughs"),
                SharedPart::Passthroughs,
            ),
            None if own.output_definitions != call.component.output_definitions => {
                (paths::component(Some(name)).field("outputDefinitions"), SharedPart::Outputs)
            }
            None => continue,
        };
        let violation = Violation::SharedComponent((*first).to_owned(), what);
        problems.push(call.stops(Problem::loss(violation, path)));
    }
}
