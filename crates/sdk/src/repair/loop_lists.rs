//! Each iteration loses the input that its loop runs over. So the loop gets that list a second time.

use kfpod_types::ml_pipelines::parameter_iterator_spec::items_spec::Kind as Items;

use super::draft::Draft;

pub(super) fn repair(draft: &mut Draft) {
    for id in 0..draft.tasks.len() {
        let task = &draft.tasks[id];
        let Some(list) =
            task.spec.list_input().filter(|list| !draft.reads(task.callee, list).is_empty())
        else {
            continue;
        };
        let Some(value) =
            task.argument(list).filter(|value| value.parameter_expression_selector.is_empty())
        else {
            continue;
        };
        let (copy, value) = (draft.free_argument(id, &format!("{list}-items")), value.clone());
        draft.report(id, format!("it runs over a copy of {list:?}, which its tasks read too"));
        draft.set_argument(id, copy.clone(), value);
        draft.tasks[id].spec.to_mut().set_items(Items::InputParameter(copy));
    }
}
