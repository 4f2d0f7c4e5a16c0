//! The limits that Linux and Kubernetes set on what KFP passes around as JSON.

use foldhash::HashSet;
use kfpod_driver::Resolved;
use kfpod_spec::{JsonSize, paths};
use kfpod_stock::{Feature, Release};
use kfpod_types::FieldPath;
use serde_json::Value;

use super::Workflow;
use crate::violation::{Passed, TooLarge};
use crate::walk::{Task, Walk};
use crate::{Problem, Stage};

/// For one argument or variable of a process.
const MAX_ARGUMENT: usize = 128 << 10;
const MAX_ANNOTATIONS: usize = 256 << 10;
/// etcd's default.
const MAX_OBJECT: usize = 1536 << 10;
/// What KFP writes around a pod's arguments, and around each task, as measured in its Workflows.
const AROUND_ARGUMENTS: usize = 2500;
const AROUND_A_TASK: usize = 800;

pub(super) fn check(walk: &Walk, workflow: &Workflow, problems: &mut Vec<Problem>) {
    let (pipeline, release) = (walk.pipeline, workflow.release);
    let part = |what: Passed, path: FieldPath| (what, pipeline.json_size(&path), path);

    let inputs =
        pipeline.root().input_definitions.iter().flat_map(|inputs| inputs.parameters.keys());
    let parameters = inputs.map(|name| match walk.given_inputs.get(name) {
        Some(value) => value_bytes(value),
        None => pipeline.json_size(&paths::input(None, name).field("defaultValue")).bytes,
    });
    let parameters = (
        Passed::Parameters,
        JsonSize::of_text(parameters.sum()),
        paths::component(None).field("inputDefinitions"),
    );
    let root = part(Passed::Component, paths::component(None));
    let (mut specs, mut tasks, mut stored) = (root.1.quoted(), 0, HashSet::default());
    problems.extend(check_arguments(release, &[parameters, root]));
    for call in walk.first_calls() {
        let mut parts = vec![
            part(Passed::Task, call.field()),
            part(Passed::Component, paths::component(call.component_name)),
        ];
        tasks += parts[0].1.quoted() + AROUND_A_TASK;
        let executor = call.own_component(pipeline).and_then(|own| pipeline.executor_of(own));
        // From the release that shares specs, equal containers and their components are stored once.
        let mut is_new = stored.insert(call.component_name);
        if let Some((label, _)) = executor {
            parts.push(part(Passed::Container, paths::executor(label)));
            is_new &= workflow.is_first_of_its_container(call);
            let config = part(Passed::Config, paths::config(label));
            specs += config.1.quoted();
            parts.push(config);
        }
        specs += parts[1..parts.len().min(3)]
            .iter()
            .filter(|_| is_new)
            .map(|(_, size, _)| size.quoted())
            .sum::<usize>();
        problems.extend(check_arguments(release, &parts).map(|problem| call.stops(problem)));
    }

    let too_large = |size: TooLarge| Problem::failure(Stage::Argo, size, paths::component(None));
    if !release.has(Feature::SpecsInParameters) && specs > MAX_ANNOTATIONS {
        let problem = too_large(TooLarge::Annotations(specs, MAX_ANNOTATIONS));
        problems.push(problem.due_to(release, Feature::SpecsInParameters));
    } else if specs + tasks > MAX_OBJECT {
        problems.push(too_large(TooLarge::Workflow(specs + tasks, MAX_OBJECT)));
    }
}

/// The arguments of one driver pod.
fn check_arguments(release: Release, parts: &[(Passed, JsonSize, FieldPath)]) -> Option<Problem> {
    let is_argument =
        |what: &Passed| *what != Passed::Component || !release.has(Feature::ComponentInFile);
    let (what, size, path) = parts
        .iter()
        .filter(|(what, ..)| is_argument(what))
        .max_by_key(|(_, size, _)| size.bytes)?;
    let all = parts.iter().map(|(_, size, _)| size.quoted()).sum();
    let (size, feature) = excess(release, *what, size.bytes, all)?;
    let feature = feature.or((*what == Passed::Component).then_some(Feature::ComponentInFile));
    Some(Problem::failure(Stage::Driver, size, path.clone()).due_to(release, feature))
}

/// The launcher gets all of a task's values as one argument. A value that is too large where it is
/// written has a problem there.
pub(super) fn check_inputs(task: &Task, release: Release) -> Option<Problem> {
    let passed =
        task.inputs.parameters.iter().filter(|(name, _)| task.call.argument(name).is_some());
    let (mut all, mut constants) = (0, 0);
    for (name, bound) in passed {
        let bytes = value_bytes(&bound.value);
        if bound.origin.is_some() && excess(release, Passed::Inputs, bytes, bytes).is_some() {
            return None;
        }
        (all, constants) =
            (all + bytes, constants + if task.call.passes_constant(name) { bytes } else { 0 });
    }
    let (size, feature) = excess(release, Passed::Inputs, all, all)
        .filter(|_| excess(release, Passed::Inputs, constants, constants).is_none())?;
    let path = task.call.field().field("inputs");
    Some(Problem::failure(Stage::Pod, size, path).due_to(release, feature))
}

/// Whether a pod's largest argument, `what`, or all of its arguments are too large.
fn excess(
    release: Release,
    what: Passed,
    largest: usize,
    all: usize,
) -> Option<(TooLarge, Option<Feature>)> {
    if largest >= MAX_ARGUMENT {
        return Some((TooLarge::Argument(what, largest, MAX_ARGUMENT), None));
    }
    let (variable, feature) = (2 * all + AROUND_ARGUMENTS, Feature::TemplateVariable);
    (release.has(feature) && variable >= MAX_ARGUMENT)
        .then_some((TooLarge::Variable(what, variable, MAX_ARGUMENT), Some(feature)))
}

fn value_bytes(value: &Resolved) -> usize {
    fn bytes(value: &Value) -> usize {
        match value {
            Value::String(text) => text.len() + 3,
            Value::Array(items) => 2 + items.iter().map(bytes).sum::<usize>(),
            Value::Object(map) => {
                2 + map.iter().map(|(key, value)| key.len() + 3 + bytes(value)).sum::<usize>()
            }
            Value::Number(number) => {
                2 + number
                    .as_i64()
                    .map_or(3, |whole| whole.unsigned_abs().checked_ilog10().unwrap_or(0) as usize)
            }
            _ => 5,
        }
    }
    if let Resolved::Value(value) = value { bytes(value) } else { 0 }
}
