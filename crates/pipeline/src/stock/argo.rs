//! Argo validates every `{{…}}` tag in the Workflow, and so in all text that KFP has put there.

use foldhash::HashSet;
use kfpod_spec::{TaskPath, dag_of, paths};
use kfpod_stock::Feature;
use kfpod_stock::argo::{self, Tag};
use kfpod_types::FieldPath;

use super::Workflow;
use crate::walk::{Call, Walk};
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
    let (mut seen, mut misread) = (HashSet::default(), Vec::new());
    let mut scan = |path: FieldPath, task: &TaskPath, is_validated: bool| {
        if !pipeline.has_placeholder(&path) || !seen.insert(path.clone()) {
            return;
        }
        for (path, (kind, tag)) in pipeline.find_scalars(&path, |_, text| first_tag(text)) {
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
        filled_in(walk, workflow, call, &mut misread);
        let component = paths::component(call.component_name);
        if pipeline.has_placeholder(&component) {
            scan(component.field("inputDefinitions"), &call.path, is_all_validated);
        }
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
    problems.append(&mut misread);
    for (name, value) in &walk.given_inputs {
        let found = value.to_text().and_then(|text| first_tag(&text));
        problems.extend(
            found.map(|(kind, tag)| problem(kind, &tag, Some(name), paths::input(None, name))),
        );
    }
}

/// The tags that Argo accepts, and fills in to the task's harm.
fn filled_in(walk: &Walk, workflow: &Workflow, call: &Call, problems: &mut Vec<Problem>) {
    let (pipeline, release) = (walk.pipeline, workflow.release);
    let own = call.own_component(pipeline);
    let label = own.and_then(|own| pipeline.executor_of(own)).map(|(label, _)| label);
    let mut report =
        |kind, tag: &str, path| problems.push(problem(kind, tag, None, path).of_task(&call.path));
    let is_exit_task = call.spec.is_some_and(|spec| spec.ignores_upstream_failure());
    let is_status = |tag: &str| is_exit_task && tag.trim() == "workflow.status";
    for place in [Some(call.field()), label.map(paths::executor)]
        .into_iter()
        .flatten()
        .filter(|_| is_exit_task)
    {
        let found = pipeline.find_scalars(&place, |_, text| {
            argo::tags(text).find(|tag| is_status(tag)).map(str::to_owned)
        });
        found.into_iter().for_each(|(path, tag)| report(Tag::StillRunning, &tag, path));
    }
    let Some((label, container)) = own.and_then(|own| pipeline.pod_container(own)) else { return };
    // The SDK ends the command of a Python component with its source.
    let is_python = container.args.iter().any(|word| word == "--function_to_execute");
    let Some(source) = container.command.last().filter(|word| is_python && word.contains('\n'))
    else {
        return;
    };
    let is_replaced = |tag: &&str| match tag.trim() {
        "retries" => call.has_retries && release.has(Feature::Retries),
        name => {
            name.starts_with("workflow.")
                && Tag::of(name, release) == Tag::Accepted
                && !is_status(name)
        }
    };
    if let Some(tag) = argo::tags(source).find(is_replaced) {
        report(
            Tag::InSource,
            tag,
            paths::container(label).field("command").index(container.command.len() - 1),
        );
    }
}

fn problem(kind: Tag, tag: &str, given_for: Option<&str>, path: FieldPath) -> Problem {
    let (tag, given_for) =
        (tag[..tag.floor_char_boundary(60)].to_owned(), given_for.map(str::to_owned));
    let stage = matches!(kind, Tag::Refused | Tag::WaitsForEver).then_some(Stage::Argo);
    let problem = Problem::at(stage, Violation::ArgoTag { kind, tag, given_for }, path);
    if kind == Tag::WaitsForEver { problem.only_when(When::ArgoFindsNoTask) } else { problem }
}
