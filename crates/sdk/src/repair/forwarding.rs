//! The SDK does not forward every value that a setting, an image or a resource names. This passes it
//! down through the loops, conditions and exit handlers around the task.

use std::collections::HashMap;

use kfpod_driver::Selector;
use kfpod_spec::{TaskKind, parameters_of, tasks_before};
use kfpod_types::InputParameterSpec;
use kfpod_types::kfp_kubernetes::pvc_mount::PvcReference;
use kfpod_types::ml_pipelines::component_inputs_spec::ParameterSpec;
use kfpod_types::ml_pipelines::parameter_type::ParameterTypeEnum as Type;

use super::draft::{CHANNEL, Component, Draft, TaskId};
use super::item_fields::narrow_items;

/// Between the name of a loop's item and that of its field.
const FIELD: &str = "-subvar-";

pub(super) fn repair(draft: &mut Draft) {
    for task in 0..draft.tasks.len() {
        let dag = draft.tasks[task].dag;
        let missing =
            draft.tasks[task].arguments().filter(|(_, value)| is_missing(draft, dag, value));
        for (name, value) in
            Vec::from_iter(missing.map(|(name, value)| (name.clone(), value.clone())))
        {
            if let Some(found) = forward(draft, task, &value) {
                draft.set_argument(task, name, found);
            }
        }
        let settings =
            draft.config(task).filter(|_| draft.own_executor(task).is_some()).map(parameters_of);
        for (_, value) in settings.unwrap_or_default() {
            let is_still_there = || {
                draft.config(task).is_some_and(|config| {
                    parameters_of(config).iter().any(|(_, own)| *own == value)
                })
            };
            if is_missing(draft, dag, &value)
                && is_still_there()
                && let Some(found) = forward(draft, task, &value)
            {
                replace_in_config(draft, task, &value, &found);
            }
        }
    }
}

fn is_missing<'p>(draft: &Draft<'p>, dag: Component<'p>, value: &InputParameterSpec) -> bool {
    match (value.as_input(), value.as_task_output()) {
        (Some(name), _) => {
            draft.input(dag, name).is_none()
                && draft.callers(dag).iter().all(|&caller| {
                    let caller = &draft.tasks[caller];
                    caller.argument(name).is_none() && caller.spec.item_input() != Some(name)
                })
        }
        (_, Some(output)) => draft
            .original
            .dag(dag)
            .is_some_and(|dag| !dag.tasks.contains_key(&output.producer_task)),
        _ => false,
    }
}

#[allow(deprecated)]
fn replace_in_config(
    draft: &mut Draft,
    task: TaskId,
    old: &InputParameterSpec,
    new: &InputParameterSpec,
) {
    let Some(config) = draft.tasks[task].executor.and_then(|label| draft.configs.get_mut(label))
    else {
        return;
    };
    let config = config.to_mut();
    config
        .parameters_mut()
        .into_iter()
        .filter(|(_, own)| *own == old)
        .for_each(|(_, own)| own.clone_from(new));
    for claim in &mut config.pvc_mount {
        if claim.pvc_reference.as_ref().is_some_and(|own| own.to_parameter() == *old) {
            claim.pvc_reference = PvcReference::from_parameter(new);
        }
    }
    if let Some(input) = new.as_input() {
        draft.add_reader(task, input.to_owned());
    }
}

/// Brings the value into the task's DAG, and returns what it is called there.
fn forward(
    draft: &mut Draft,
    task: TaskId,
    wanted: &InputParameterSpec,
) -> Option<InputParameterSpec> {
    let name = match (wanted.as_input(), wanted.as_task_output()) {
        (Some(name), _) => name.trim_start_matches(CHANNEL).to_owned(),
        (_, output) => format!("{}-{}", output?.producer_task, output?.output_parameter_key),
    };
    // The groups around the task, from the inside, up to the DAG that has the value.
    let (mut groups, mut dag) = (Vec::new(), draft.tasks[task].dag);
    let mut value = loop {
        if let Some(value) = find(draft, dag, &name, wanted) {
            break value;
        }
        let &[group] = draft.callers(dag) else { return None };
        groups.push(group);
        dag = (draft.tasks[group].kind != TaskKind::Pipeline).then_some(draft.tasks[group].dag)?;
    };
    let outermost = groups.last().copied().unwrap_or(task);
    if let Ok(Selector::Field(field)) = Selector::read(&value.parameter_expression_selector)
        && (groups.is_empty() || draft.tasks[outermost].kind == TaskKind::Loop)
    {
        // Only a group that is no loop can select the field, since a setting evaluates no selector.
        let item = value.as_input()?.to_owned();
        is_only_field(draft, dag, &name).then(|| narrow_items(draft, dag, &item, &field))??;
        value = InputParameterSpec::input(item);
    }
    if let Some(output) = value.as_task_output() {
        wait_for(draft, outermost, &output.producer_task)?;
    }
    let declared = draft.type_of(dag, &value).unwrap_or(Type::String);
    for group in groups.into_iter().rev() {
        let passed = draft.tasks[group]
            .arguments()
            .find(|(_, own)| **own == value)
            .map(|(name, _)| name.clone());
        let passed = passed.unwrap_or_else(|| draft.free_argument(group, &name));
        draft.set_argument(group, passed.clone(), value);
        let input = ParameterSpec { parameter_type: declared.into(), ..Default::default() };
        draft.inputs_mut(draft.tasks[group].callee).entry(passed.clone()).or_insert(input);
        value = InputParameterSpec::input(passed);
    }
    draft.report(task, format!("it gets {name:?}, which the SDK did not forward to it"));
    Some(InputParameterSpec { kind: value.kind, ..wanted.clone() })
}

/// The value that the SDK calls `name`, if this DAG has it.
fn find<'p>(
    draft: &Draft<'p>,
    dag: Component<'p>,
    name: &str,
    wanted: &InputParameterSpec,
) -> Option<InputParameterSpec> {
    let input = |name: &str| {
        let mut spellings = [format!("{CHANNEL}{name}"), name.to_owned()].into_iter();
        spellings.find(|name| draft.input(dag, name).is_some()).map(InputParameterSpec::input)
    };
    let output = || {
        let outputs = draft.members(dag).iter().filter_map(|&task| {
            let producer = draft.tasks[task].name;
            Some(InputParameterSpec::task_output(
                producer,
                name.strip_prefix(producer)?.strip_prefix('-')?,
            ))
        });
        outputs
            .filter(|own| wanted.as_input().is_some() || own.kind == wanted.kind)
            .find(|own| draft.type_of(dag, own).is_some())
    };
    let field = || {
        let (item, field) = name.split_once(FIELD)?;
        Some(InputParameterSpec {
            parameter_expression_selector: Selector::Field(field.to_owned()).to_string(),
            ..input(item)?
        })
    };
    input(name).or_else(output).or_else(field)
}

/// Whether no setting in the DAG, or further in, still names another field of the same item.
fn is_only_field<'p>(draft: &Draft<'p>, dag: Component<'p>, name: &str) -> bool {
    let item = name.split_once(FIELD).map(|(item, _)| item);
    draft.members(dag).iter().all(|&task| {
        let settings = draft.config(task).map(parameters_of).unwrap_or_default();
        let values = draft.tasks[task]
            .arguments()
            .map(|(_, value)| value)
            .chain(settings.iter().map(|(_, value)| value));
        let mut names = values
            .filter_map(InputParameterSpec::as_input)
            .map(|own| own.trim_start_matches(CHANNEL));
        names.all(|own| own == name || own.split_once(FIELD).map(|(item, _)| item) != item)
            && (!draft.calls_dag(task) || is_only_field(draft, draft.tasks[task].callee, name))
    })
}

/// `None` if that would make a cycle, or change what an exit task runs after.
fn wait_for(draft: &mut Draft, id: TaskId, producer: &str) -> Option<()> {
    let task = &draft.tasks[id];
    if task.spec.upstream_tasks().any(|own| own == producer) {
        return Some(());
    }
    // An earlier repair may have added an edge, so the original DAG does not tell.
    let members: HashMap<_, _> = draft
        .members(task.dag)
        .iter()
        .map(|own| (draft.tasks[*own].name, &*draft.tasks[*own].spec))
        .collect();
    let is_cycle = task.name == producer
        || tasks_before(|name| members.get(name).copied(), producer).contains(task.name);
    (!is_cycle && !task.spec.ignores_upstream_failure())
        .then(|| draft.tasks[id].spec.to_mut().dependent_tasks.push(producer.to_owned()))
}
