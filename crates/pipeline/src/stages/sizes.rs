//! The limits that Linux and Kubernetes set on what KFP passes around as JSON.

use std::collections::{HashMap, HashSet};

use kfpod_driver::Resolved;
use kfpod_stock::{Feature, Release};
use kfpod_types::FieldPath;
use serde_json::Value;

use super::Workflow;
use crate::texts::JsonSize;
use crate::walk::Task;
use crate::{Problem, Run, Stage, StockCause, paths};

/// For one argument or variable of a process.
const MAX_ARGUMENT: usize = 128 << 10;
const MAX_ANNOTATIONS: usize = 256 << 10;
/// etcd's default.
const MAX_OBJECT: usize = 1536 << 10;
/// What KFP writes around a pod's arguments, and around each task, as measured in its Workflows.
const AROUND_ARGUMENTS: usize = 2500;
const AROUND_A_TASK: usize = 800;

pub(super) fn check(run: &Run, workflow: &Workflow, problems: &mut Vec<Problem>) {
    let (pipeline, release) = (run.pipeline, workflow.release);
    let mut sizes: HashMap<FieldPath, JsonSize> = HashMap::new();
    let mut part = |what: &'static str, path: FieldPath| {
        (what, *sizes.entry(path.clone()).or_insert_with_key(|path| pipeline.json_size(path)), path)
    };

    let inputs = pipeline.root.input_definitions.iter().flat_map(|inputs| inputs.parameters.keys());
    let parameters = inputs.map(|name| match run.walk.given_inputs.get(name) {
        Some(value) => value_bytes(value),
        None => pipeline.json_size(&paths::input(None, name).field("defaultValue")).bytes,
    });
    let parameters = (
        "the run's parameters",
        JsonSize::of_text(parameters.sum()),
        paths::component(None).field("inputDefinitions"),
    );
    let root = part(COMPONENT, paths::component(None));
    let (mut specs, mut tasks, mut stored) = (root.1.quoted(), 0, HashSet::new());
    problems.extend(check_arguments(release, &[parameters, root]));
    for call in &run.walk.calls {
        let mut parts = vec![
            part("the task and its constants", call.field()),
            part(COMPONENT, paths::component(call.component_name)),
        ];
        tasks += parts[0].1.quoted() + AROUND_A_TASK;
        let executor = call.own_component(pipeline).and_then(|own| pipeline.executor_of(own));
        // From the release that shares specs, equal containers and their components are stored once.
        let mut is_new = stored.insert(format!("{:?}", call.component_name));
        if let Some((label, _)) = executor {
            parts.push(part("the container and its command", paths::executor(label)));
            is_new &= workflow.is_first_of_its_container(call);
            let config = part("the Kubernetes config", paths::config(label));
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

    let too_large = |message: String| {
        Problem::failure(Stage::Argo, StockCause::TooLarge, paths::component(None), message)
    };
    if !release.has(Feature::SpecsInParameters) && specs > MAX_ANNOTATIONS {
        let message = format!(
            "KFP {release} keeps all components in annotations, which come to about {} KiB and may have {}",
            specs >> 10,
            MAX_ANNOTATIONS >> 10
        );
        problems.push(too_large(message).due_to(release, Feature::SpecsInParameters));
    } else if specs + tasks > MAX_OBJECT {
        problems.push(too_large(format!(
            "the Workflow comes to about {} KiB, and etcd stores at most {} by default",
            (specs + tasks) >> 10,
            MAX_OBJECT >> 10
        )));
    }
}

const COMPONENT: &str = "the component";

/// The arguments of one driver pod.
fn check_arguments(
    release: Release,
    parts: &[(&'static str, JsonSize, FieldPath)],
) -> Option<Problem> {
    let is_argument = |what: &str| what != COMPONENT || !release.has(Feature::ComponentInFile);
    let (what, size, path) = parts
        .iter()
        .filter(|(what, ..)| is_argument(what))
        .max_by_key(|(_, size, _)| size.bytes)?;
    let all = parts.iter().map(|(_, size, _)| size.quoted()).sum();
    let (message, feature) = excess(release, what, size.bytes, all)?;
    let feature = feature.or((*what == COMPONENT).then_some(Feature::ComponentInFile));
    let fixed_in = feature.and_then(|feature| release.next_change(feature));
    Some(Problem {
        fixed_in,
        ..Problem::failure(Stage::Driver, StockCause::TooLarge, path.clone(), message)
    })
}

/// The launcher gets all of a task's values as one argument. A value that is too large where it is
/// written has a problem there.
pub(super) fn check_inputs(task: &Task, release: Release) -> Option<Problem> {
    let passed =
        task.inputs.parameters.iter().filter(|(name, _)| task.call.argument(name).is_some());
    let (mut all, mut constants) = (0, 0);
    for (name, bound) in passed {
        let bytes = value_bytes(&bound.value);
        if bound.origin.is_some() && excess(release, "", bytes, bytes).is_some() {
            return None;
        }
        (all, constants) =
            (all + bytes, constants + if task.call.passes_constant(name) { bytes } else { 0 });
    }
    let (message, feature) = excess(release, "the task's inputs", all, all)
        .filter(|_| excess(release, "", constants, constants).is_none())?;
    let fixed_in = feature.and_then(|feature| release.next_change(feature));
    Some(Problem {
        fixed_in,
        ..Problem::failure(
            Stage::Pod,
            StockCause::TooLarge,
            task.call.field().field("inputs"),
            message,
        )
    })
}

/// The message for a pod whose largest argument, `what`, or all of whose arguments are too large.
fn excess(
    release: Release,
    what: &str,
    largest: usize,
    all: usize,
) -> Option<(String, Option<Feature>)> {
    let limit = MAX_ARGUMENT >> 10;
    if largest >= MAX_ARGUMENT {
        return Some((
            format!(
                "KFP passes {what} as one argument of {} KiB, and Linux allows {limit}",
                largest >> 10
            ),
            None,
        ));
    }
    let variable = 2 * all + AROUND_ARGUMENTS;
    (release.has(Feature::TemplateVariable) && variable >= MAX_ARGUMENT).then(|| {
        let message = format!("KFP {release} puts {what} twice into one variable, which comes to about {} KiB, and Linux allows {limit}", variable >> 10);
        (message, Some(Feature::TemplateVariable))
    })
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
