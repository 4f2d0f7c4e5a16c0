//! A task passes a default itself, where the backend would not fill it in.

use kfpod_stock::Feature;
use kfpod_types::InputParameterSpec;
use kfpod_types::prost::Message;

use super::draft::{Draft, TaskId};
use super::texts::{driver_fields, inputs_in, words};

pub(super) fn repair(draft: &mut Draft) {
    for id in 0..draft.tasks.len() {
        let task = &draft.tasks[id];
        let declared = draft.inputs(task.callee).into_iter().flat_map(|inputs| &inputs.parameters);
        let omitted = declared.filter(|(name, _)| {
            task.argument(name).is_none() && task.spec.item_input() != Some(name)
        });
        let defaults =
            omitted.filter_map(|(name, input)| Some((name, input.default_value.as_ref()?)));
        // A constant's placeholders would be filled in, and a default's are not.
        let plain = defaults
            .filter(|(_, value)| !value.encode_to_vec().windows(3).any(|part| part == b"{{$"));
        let lost = plain.filter(|(name, _)| is_lost(draft, id, name));
        for (name, value) in Vec::from_iter(lost.map(|(name, value)| (name.clone(), value.clone())))
        {
            draft.report(id, format!("it passes the default of {name:?}"));
            draft.set_argument(id, name, InputParameterSpec::constant(value));
        }
    }
}

fn is_lost(draft: &Draft, task: TaskId, input: &str) -> bool {
    let Some(container) = draft.container(task) else {
        return draft.lacks(Feature::InnerDefaults)
            && !draft.reads(draft.tasks[task].callee, input).is_empty();
    };
    let names_it = |text: &String| inputs_in(text).any(|name| name == input);
    driver_fields(container).into_iter().any(|(_, text)| names_it(text))
        || (draft.has(Feature::CommandLosesDefaults) && words(container).any(names_it))
}
