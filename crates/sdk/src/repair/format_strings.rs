//! KFP fills in an f-string late, if at all, and without escaping. Its driver can build the same text
//! from one value with a selector, and so the text arrives like any other value.

use kfpod_driver::{Selector, placeholder};
use kfpod_spec::TaskKind;
use kfpod_stock::Feature;
use kfpod_types::InputParameterSpec;
use kfpod_types::ml_pipelines::parameter_type::ParameterTypeEnum as Type;

use super::draft::{Draft, TaskId};
use super::texts::{
    driver_fields, driver_fields_mut, inputs_in, mentions, placeholder_of, text_of, words,
};

pub(super) fn repair(draft: &mut Draft) {
    for task in 0..draft.tasks.len() {
        // An importer evaluates no selector, and a loop evaluates it again in each iteration.
        if !matches!(draft.tasks[task].kind, TaskKind::Importer | TaskKind::Loop) {
            of_arguments(draft, task);
            of_driver_fields(draft, task);
        }
    }
}

fn of_arguments(draft: &mut Draft, id: TaskId) {
    let task = &draft.tasks[id];
    let is_text = |name: &str| {
        draft.input(task.callee, name).is_some_and(|input| input.declared_type() == Type::String)
    };
    let texts = task.arguments().filter_map(|(name, value)| Some((name, text_of(value)?)));
    let texts = texts.filter(|(name, text)| is_text(name) && inputs_in(text).next().is_some());
    for (name, text) in Vec::from_iter(texts.map(|(name, text)| (name.clone(), text.to_owned()))) {
        match as_selector(draft, id, &text) {
            Some((value, source)) if may_go_wrong(draft, id, source) => {
                draft.set_argument(id, name.clone(), value);
                draft.report(id, format!("KFP's driver builds the f-string for {name:?}"));
            }
            None if draft.lacks(Feature::DriverFillsCommand) => {
                into_command(draft, id, &name, &text)
            }
            _ => {}
        }
    }
}

fn may_go_wrong(draft: &Draft, task: TaskId, source: Type) -> bool {
    match draft.container(task) {
        None => true,
        Some(container) if words(container).any(|word| word.contains("{{$}}")) => {
            let needs_no_escapes =
                matches!(source, Type::NumberInteger | Type::NumberDouble | Type::Boolean);
            draft.lacks(Feature::FormatStringsInPython) || !needs_no_escapes
        }
        Some(_) => draft.lacks(Feature::DriverFillsCommand),
    }
}

/// The argument that has the same text, and the type of the one value in it.
fn as_selector(draft: &Draft, task: TaskId, text: &str) -> Option<(InputParameterSpec, Type)> {
    let (task, input) = (&draft.tasks[task], inputs_in(text).next()?);
    let value = task.argument(input).filter(|value| !draft.may_be_none(task.dag, value))?;
    let source = draft.type_of(task.dag, value)?;
    let parts: Vec<String> = text.split(&placeholder_of(input)).map(str::to_owned).collect();
    let is_plain = parts.iter().all(|part| !part.contains("{{"));
    let parameter_expression_selector = Selector::Joined(parts).to_string();
    is_plain
        .then(|| (InputParameterSpec { parameter_expression_selector, ..value.clone() }, source))
}

/// A container component can have the f-string in its command, where the launcher needs one pass.
fn into_command(draft: &mut Draft, task: TaskId, name: &str, text: &str) {
    let own = placeholder_of(name);
    let is_safe = |word: &String| {
        !word.contains("{{$}}") && (!word.contains(&own) || !word.starts_with("{\""))
    };
    // In a command, the kubelet would expand `$(…)`, and KFP's other placeholders mean something else.
    let is_plain = !text.contains("$(")
        && !text.contains("$$")
        && placeholder::expressions(text).all(|part| placeholder::input_name(part).is_some());
    let is_used = draft.container(task).is_some_and(|container| {
        words(container).all(is_safe) && words(container).any(|word| word.contains(&own))
    });
    let label = draft.own_executor(task).filter(|_| {
        is_plain && is_used && !text.contains(&own) && !mentions(&*draft.tasks[task].spec, name)
    });
    let Some(container) =
        label.and_then(|label| draft.containers.get_mut(label)).map(|own| own.to_mut())
    else {
        return;
    };
    container
        .command
        .iter_mut()
        .chain(&mut container.args)
        .for_each(|word| *word = word.replace(&own, text));
    draft.report(task, format!("its command holds the f-string for {name:?}"));
}

/// The driver takes an image or a resource only from a whole input that is a string.
fn of_driver_fields(draft: &mut Draft, task: TaskId) {
    let (Some(label), Some(container)) = (draft.own_executor(task), draft.container(task)) else {
        return;
    };
    if !draft.has(Feature::ResourceStrings) {
        return;
    }
    let fields =
        driver_fields(container).into_iter().enumerate().filter_map(|(index, (field, text))| {
            let (input, (value, source)) =
                (inputs_in(text).next()?, as_selector(draft, task, text)?);
            let is_text = source == Type::String
                || draft
                    .input(draft.tasks[task].callee, input)
                    .is_some_and(|input| input.declared_type() == Type::String);
            (!is_text || *text != placeholder_of(input)).then_some((index, field, value))
        });
    for (index, field, value) in Vec::from_iter(fields) {
        let name = draft.free_argument(task, field);
        if let Some(container) = draft.containers.get_mut(label) {
            *driver_fields_mut(container.to_mut()).swap_remove(index).1 = placeholder_of(&name);
        }
        draft.set_argument(task, name, value);
        draft.report(
            task,
            format!("KFP's driver builds its {} as one text", field.replace('-', " ")),
        );
    }
}
