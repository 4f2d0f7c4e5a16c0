//! A loop evaluates its arguments' selectors again in each iteration, where they fail. So the field of
//! an outer loop's item is selected further in, or becomes the outer loop's whole item.

use kfpod_driver::Selector;
use kfpod_types::InputParameterSpec;
use kfpod_types::ml_pipelines::parameter_iterator_spec::items_spec::Kind as Items;
use kfpod_types::ml_pipelines::parameter_type::ParameterTypeEnum as Type;
use serde_json::Value;

use super::draft::{Component, Draft, TaskId};
use super::none;
use super::reads::Read;

pub(super) fn repair(draft: &mut Draft) {
    for task in 0..draft.tasks.len() {
        let fields = draft.tasks[task]
            .arguments()
            .filter(|(_, value)| !value.parameter_expression_selector.is_empty());
        let fields = fields.filter(|_| {
            draft.tasks[task].spec.item_input().is_some()
                && draft.calls_dag(task)
                && draft.is_only_caller(task)
        });
        for (name, value) in
            Vec::from_iter(fields.map(|(name, value)| (name.clone(), value.clone())))
        {
            // Once the items are narrowed, the field must not be selected a second time.
            if draft.tasks[task].argument(&name) != Some(&value) {
                continue;
            }
            let (dag, selector) =
                (draft.tasks[task].dag, Selector::read(&value.parameter_expression_selector));
            if let (Some(item), Ok(Selector::Field(field))) = (value.as_input(), selector)
                && !select_inside(draft, task, &name, &value)
            {
                narrow_items(draft, dag, item, &field);
            }
        }
    }
}

/// Passes the whole item into the loop, and lets each reader select the field.
fn select_inside(draft: &mut Draft, task: TaskId, name: &str, value: &InputParameterSpec) -> bool {
    let (dag, body) = (draft.tasks[task].dag, draft.tasks[task].callee);
    let is_whole = |reader: TaskId, name: &str| {
        draft.tasks[reader]
            .argument(name)
            .is_some_and(|own| own.parameter_expression_selector.is_empty())
    };
    let readers = draft.reads(body, name).into_iter().map(|read| match read {
        Read::Argument(reader, name)
            if is_whole(reader, &name)
                && draft.tasks[reader].kind != kfpod_spec::TaskKind::Importer =>
        {
            Some((reader, name))
        }
        _ => None,
    });
    let readers: Option<Vec<_>> = readers.collect();
    let item = value.as_input().and_then(|item| Some((item, draft.input(dag, item)?.clone())));
    let (Some(readers), Some((item, declared)), false) =
        (readers, item, draft.needs_argument(task, name))
    else {
        return false;
    };
    let whole = InputParameterSpec::input(item);
    let passed =
        draft.tasks[task].arguments().find(|(_, own)| **own == whole).map(|(name, _)| name.clone());
    let passed = passed.unwrap_or_else(|| draft.free_argument(task, item));
    draft.set_argument(task, passed.clone(), whole);
    draft.inputs_mut(body).entry(passed.clone()).or_insert(declared);
    for (reader, name) in readers {
        let selected =
            InputParameterSpec { kind: InputParameterSpec::input(&passed).kind, ..value.clone() };
        draft.set_argument(reader, name, selected);
    }
    none::remove(draft, task, name);
    draft.report(task, format!("it takes the whole item, and its tasks select {name:?}"));
    true
}

/// Makes a field the item of the loop whose body is `body`, if its items are written in the file and
/// it reads nothing else of them.
pub(super) fn narrow_items<'p>(
    draft: &mut Draft<'p>,
    body: Component<'p>,
    item: &str,
    field: &str,
) -> Option<()> {
    let &[task] = draft.callers(body) else { return None };
    let spec = &draft.tasks[task].spec;
    let Some(Items::Raw(raw)) = spec.items().filter(|_| spec.item_input() == Some(item)) else {
        return None;
    };
    let items: Vec<Value> = serde_json::from_str(raw).ok()?;
    let fields: Vec<&Value> = items.iter().map(|item| item.get(field)).collect::<Option<_>>()?;
    let declared = fields
        .iter()
        .map(|value| type_of(value))
        .reduce(|first, other| first.filter(|_| first == other))??;

    let (selector, mut selecting, mut idle) =
        (Selector::Field(field.to_owned()).to_string(), Vec::new(), Vec::new());
    for read in draft.reads(body, item) {
        let Read::Argument(reader, name) = read else { return None };
        let is_idle = || {
            draft.calls_dag(reader)
                && draft.is_only_caller(reader)
                && !draft.needs_argument(reader, &name)
                && draft.reads(draft.tasks[reader].callee, &name).is_empty()
        };
        match &draft.tasks[reader].argument(&name)?.parameter_expression_selector {
            own if *own == selector => selecting.push((reader, name)),
            _ if is_idle() => idle.push((reader, name)),
            _ => return None,
        }
    }
    let raw = serde_json::to_string(&fields).ok()?;
    draft.tasks[task].spec.to_mut().set_items(Items::Raw(raw));
    draft.inputs_mut(body).entry(item.to_owned()).or_default().parameter_type = declared.into();
    for (reader, name) in selecting {
        draft.set_argument(reader, name, InputParameterSpec::input(item));
    }
    idle.iter().for_each(|(reader, name)| none::remove(draft, *reader, name));
    draft.report(
        task,
        format!("it runs over the field {field:?} of its items, the only one that it reads"),
    );
    Some(())
}

fn type_of(value: &Value) -> Option<Type> {
    match value {
        Value::Null => None,
        Value::Bool(_) => Some(Type::Boolean),
        Value::Number(_) => Some(Type::NumberDouble),
        Value::String(_) => Some(Type::String),
        Value::Array(_) => Some(Type::List),
        Value::Object(_) => Some(Type::Struct),
    }
}
