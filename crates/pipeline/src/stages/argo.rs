//! Argo validates every `{{…}}` tag in the Workflow, and so in all text that KFP has put there.

use std::collections::HashSet;

use kfpod_stock::Feature;
use kfpod_stock::argo::{self, Tag};
use kfpod_types::FieldPath;

use super::Workflow;
use crate::pipeline::dag_of;
use crate::{Problem, Run, Stage, StockCause, paths};

pub(super) fn check(run: &Run, workflow: &Workflow, problems: &mut Vec<Problem>) {
    let (pipeline, release) = (run.pipeline, workflow.release);
    let is_all_validated = release.has(Feature::SpecsInParameters);
    let first_tag = |text: &str| {
        argo::tags(text)
            .map(|tag| (Tag::of(tag, release), tag))
            .find(|(kind, _)| *kind != Tag::Accepted)
            .map(|(kind, tag)| (kind, tag.to_owned()))
    };
    let mut seen = HashSet::new();
    let mut scan = |path: FieldPath, task: &str, is_validated: bool| {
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
                problems.push(problem(kind, &tag, path).of_task(task));
            }
        }
    };

    let inputs = pipeline.root.input_definitions.iter().flat_map(|inputs| inputs.parameters.keys());
    for name in
        inputs.filter(|name| !is_all_validated && !run.walk.given_inputs.contains_key(*name))
    {
        scan(paths::input(None, name).field("defaultValue"), "", true);
    }
    scan(paths::component(None).field("inputDefinitions"), "", is_all_validated);
    for call in &run.walk.calls {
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
        if workflow.config(pipeline, label).is_some() {
            if !is_all_validated && workflow.gives_metadata(label) {
                scan(paths::config(label).field("podMetadata"), &call.path, true);
            }
            scan(paths::config(label), &call.path, is_all_validated);
        }
    }
    for (name, value) in &run.walk.given_inputs {
        let found = value.to_text().and_then(|text| first_tag(&text));
        problems.extend(found.map(|(kind, tag)| {
            let problem = problem(kind, &tag, paths::input(None, name));
            Problem {
                message: format!("in the value that is given for {name:?}: {}", problem.message),
                ..problem
            }
        }));
    }
}

fn problem(kind: Tag, tag: &str, path: FieldPath) -> Problem {
    let tag = format!("{{{{{}}}}}", &tag[..tag.floor_char_boundary(60)]);
    match kind {
        Tag::Expression => Problem::loss(
            StockCause::ArgoExpression,
            path,
            format!("Argo takes {tag} for an expression, and replaces it if it can evaluate it"),
        ),
        Tag::WaitsForEver => {
            let message =
                format!("Argo takes {tag} for a reference to its tasks, and waits for them");
            Problem::failure(Stage::Argo, StockCause::ArgoTag, path, message)
                .only_when("Argo finds none, which is inferred from its source")
        }
        _ => Problem::failure(
            Stage::Argo,
            StockCause::ArgoTag,
            path,
            format!(
                "Argo takes {tag} for one of its variables, has none of that name, and refuses the run"
            ),
        ),
    }
}
