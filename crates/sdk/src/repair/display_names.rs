//! KFP stores a task's outputs under its display name, and looks for them under its own. So a task
//! whose outputs are used gives its display name up.

use std::collections::{HashMap, HashSet};

use kfpod_spec::{TaskKind, parameters_of};
use kfpod_stock::Feature;
use kfpod_types::ml_pipelines::dag_outputs_spec::dag_output_parameter_spec::Kind as DagOutput;
use kfpod_types::ml_pipelines::task_inputs_spec::input_artifact_spec::Kind as Artifact;

use super::draft::{Component, Draft};

pub(super) fn repair(draft: &mut Draft) {
    let mut producers = HashMap::new();
    for id in 0..draft.tasks.len() {
        let task = &draft.tasks[id];
        let Some(shown) = task
            .spec
            .task_info
            .as_ref()
            .map(|info| &info.name)
            .filter(|shown| !shown.is_empty() && *shown != task.name)
        else {
            continue;
        };
        let is_hidden = match task.kind {
            TaskKind::Importer => true,
            TaskKind::Loop => draft.lacks(Feature::LoopDisplayNames),
            _ => draft.lacks(Feature::DisplayNames),
        };
        if is_hidden
            && producers
                .entry(task.dag)
                .or_insert_with(|| producers_in(draft, task.dag))
                .contains(task.name)
        {
            let (name, change) = (
                task.name,
                format!(
                    "it loses its display name {shown:?}, under which KFP would not find its outputs"
                ),
            );
            draft.report(id, change);
            name.clone_into(
                &mut draft.tasks[id].spec.to_mut().task_info.get_or_insert_default().name,
            );
        }
    }
}

/// The tasks of a DAG whose outputs are used.
fn producers_in<'p>(draft: &Draft<'p>, dag: Component<'p>) -> HashSet<String> {
    let mut names = HashSet::new();
    for &id in draft.members(dag) {
        let settings = draft.config(id).map(parameters_of).unwrap_or_default();
        let values = draft.tasks[id]
            .arguments()
            .map(|(_, value)| value)
            .chain(settings.iter().map(|(_, value)| value));
        names
            .extend(values.filter_map(|value| Some(value.as_task_output()?.producer_task.clone())));
        for artifact in
            draft.tasks[id].spec.inputs.iter().flat_map(|inputs| inputs.artifacts.values())
        {
            if let Some(Artifact::TaskOutputArtifact(output)) = &artifact.kind {
                names.insert(output.producer_task.clone());
            }
        }
    }
    let Some(outputs) = draft.original.dag(dag).and_then(|dag| dag.outputs.as_ref()) else {
        return names;
    };
    let artifacts = outputs.artifacts.values().flat_map(|output| &output.artifact_selectors);
    names.extend(artifacts.map(|selector| selector.producer_subtask.clone()));
    for output in outputs.parameters.values() {
        let selectors = match &output.kind {
            Some(DagOutput::ValueFromParameter(only)) => std::slice::from_ref(only),
            Some(DagOutput::ValueFromOneof(several)) => &several.parameter_selectors,
            None => &[],
        };
        names.extend(selectors.iter().map(|selector| selector.producer_subtask.clone()));
    }
    names
}
