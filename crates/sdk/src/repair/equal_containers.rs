//! KFP gives components with equal containers the spec of the first. So containers whose components
//! differ get different `lifecycle`s, which KFP compares and never runs.

use std::collections::HashMap;

use kfpod_stock::Feature;
use kfpod_types::ml_pipelines::pipeline_deployment_config::pipeline_container_spec::Lifecycle;
use kfpod_types::ml_pipelines::pipeline_deployment_config::pipeline_container_spec::lifecycle::Exec;
use kfpod_types::prost::Message;

use super::draft::{Draft, TaskId};

pub(super) fn repair(draft: &mut Draft) {
    if !draft.has(Feature::SharedComponentSpecs) {
        return;
    }
    let mut firsts = HashMap::new();
    for task in 0..draft.tasks.len() {
        let (Some(label), Some(container)) = (draft.tasks[task].executor, draft.container(task))
        else {
            continue;
        };
        let first = *firsts.entry(container.encode_to_vec()).or_insert(task);
        if container.lifecycle.is_none()
            && draft.tasks[first].executor != Some(label)
            && !have_one_spec(draft, first, task)
        {
            let pre_cache_check = Some(Exec { args: vec![label.to_owned()], ..Default::default() });
            draft
                .containers
                .entry(label)
                .and_modify(|own| own.to_mut().lifecycle = Some(Lifecycle { pre_cache_check }));
            draft.report(task, format!("its container differs from that of {}, so that it keeps its own inputs and outputs", draft.tasks[first].name));
        }
    }
}

fn have_one_spec(draft: &Draft, first: TaskId, other: TaskId) -> bool {
    let [first, other] = [first, other].map(|task| {
        let callee = draft.tasks[task].callee;
        let component = draft.original.component(callee);
        (
            draft.inputs(callee),
            component.map(|own| (&own.output_definitions, &own.task_config_passthroughs)),
        )
    });
    first == other
}
