//! Argo validates every `{{…}}` tag in the Workflow, and so in all text that KFP has put there.

use std::collections::HashSet;

use kfpod_spec::{TaskPath, dag_of, paths};
use kfpod_stock::Feature;
use kfpod_stock::argo::{self, Tag};
use kfpod_types::FieldPath;

use super::Workflow;
use crate::walk::Walk;
use crate::{Problem, Stage, Violation, When};

pub(super) fn check(walk: &Walk, workflow: &Workflow, problems: &mut Vec<Problem>) {
    let (pipeline, release) = (walk.pipeline, workflow.release);
    let is_all_validated = release.has(Feature::SpecsInParameters);
    let first_tag = |text: &str| {
        argo::tags(text)
            .map(|tag| (Tag::of(tag, release), tag))
            .find(|(kind, _)| *kind != Tag::Accepted)
            .map(|(kind, tag)| (kind, tag.to_owned()))
    };
    let mut seen = HashSet::new();
    let mut scan = |path: FieldPath, task: &TaskPath, is_validated: bool| {
        let found = if seen.insert(path.clone()) {
            pipeline.find_scalars(&path, |_, text| first_tag(text))
        } else {
            Vec::new()
        };
        for (path, (kind, tag)) in found {
            // A pod's own template is the one place that has a pod.
            let is_legal = !is_all_validated
                && tag.trim() == "pod.name"
                && path.fields().any(|field| field == "podMetadata");
            if kind != Tag::Refused || (is_validated && !is_legal) {
                problems.push(problem(kind, &tag, None, path).of_task(task));
            }
        }
    };

    let inputs =
        pipeline.root().input_definitions.iter().flat_map(|inputs| inputs.parameters.keys());
    for name in inputs.filter(|name| !is_all_validated && !walk.given_inputs.contains_key(*name)) {
        scan(paths::input(None, name).field("defaultValue"), &TaskPath::default(), true);
    }
    scan(paths::component(None).field("inputDefinitions"), &TaskPath::default(), is_all_validated);
    for call in walk.first_calls() {
        scan(call.field(), &call.path, true);
        let component = paths::component(call.component_name);
        scan(component.clone().field("inputDefinitions"), &call.path, is_all_validated);
        let Some((label, _)) = call
            .own_component(pipeline)
            .filter(|own| dag_of(own).is_none())
            .and_then(|own| pipeline.executor_of(own))
        else {
            continue;
        };
        scan(paths::executor(label), &call.path, is_all_validated);
        if workflow.config_of(label).is_some() {
            if !is_all_validated && workflow.gives_metadata(label) {
                scan(paths::config(label).field("podMetadata"), &call.path, true);
            }
            scan(paths::config(label), &call.path, is_all_validated);
        }
    }
    for (name, value) in &walk.given_inputs {
        let found = value.to_text().and_then(|text| first_tag(&text));
        problems.extend(
            found.map(|(kind, tag)| problem(kind, &tag, Some(name), paths::input(None, name))),
        );
    }
}

fn problem(kind: Tag, tag: &str, given_for: Option<&str>, path: FieldPath) -> Problem {
    let (tag, given_for) =
        (tag[..tag.floor_char_boundary(60)].to_owned(), given_for.map(str::to_owned));
    let stage = (kind != Tag::Expression).then_some(Stage::Argo);
    let problem = Problem::at(stage, Violation::ArgoTag { kind, tag, given_for }, path);
    if kind == Tag::WaitsForEver { problem.only_when(When::ArgoFindsNoTask) } else { problem }
}
