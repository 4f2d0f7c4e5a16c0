//! The names that the compiler gives Argo's tasks and templates, which Argo then validates.

use kfpod_spec::{Spec, TaskKind};
use kfpod_stock::{Feature, Release};
use kfpod_types::ml_pipelines::pipeline_deployment_config::executor_spec::Spec as Executor;

use crate::violation::TaskName;
use crate::walk::{Call, Walk};
use crate::{Problem, Stage};

const MAX_LENGTH: usize = 128;

pub(super) fn check(walk: &Walk, release: Release, problems: &mut Vec<Problem>) {
    for call in walk.first_calls() {
        let refused = |fault| Problem::failure(Stage::Argo, fault, call.field());
        let problem = argo_fault(walk.pipeline, release, call).map(refused).or_else(|| {
            let fault = annotation_fault(walk.pipeline, release, call)?;
            Some(refused(fault).due_to(release, Feature::SpecsInParameters))
        });
        problems.extend(problem.map(|problem| call.stops(problem)));
    }
}

fn argo_fault(pipeline: &Spec, release: Release, call: &Call) -> Option<TaskName> {
    let (spec, name, component) = (call.spec?, call.name, call.component_name?);
    let is_hook = spec.ignores_upstream_failure() && release.has(Feature::ExitHooks);
    let suffixes: &[&str] = match pipeline.executor_of(call.component) {
        _ if spec.iterator.is_some() && release.has(Feature::DependingOnLoops) => &[],
        _ if spec.iterator.is_some() && release.has(Feature::LoopParallelism) => &["-loop"],
        _ if spec.iterator.is_some() => &["-driver", "-iterations"],
        Some((_, Executor::Container(container)))
            if TaskKind::of_container(container) != TaskKind::Pod =>
        {
            &[]
        }
        Some((_, Executor::Importer(_))) => &[],
        _ => &["-driver"],
    };
    let tasks: Vec<String> = suffixes.iter().map(|suffix| format!("{name}{suffix}")).collect();
    // An exit hook is a DAG of its own.
    let is_sibling = |other: &&String| {
        let sibling = pipeline.dag(call.dag).and_then(|dag| dag.tasks.get(*other));
        !is_hook
            && sibling.is_some_and(|sibling| {
                !(sibling.ignores_upstream_failure() && release.has(Feature::ExitHooks))
            })
    };
    if let Some(taken) = tasks.iter().find(is_sibling) {
        return Some(TaskName::Taken(taken.clone()));
    }
    if name.starts_with(|first: char| first.is_ascii_digit()) {
        return Some(TaskName::LeadingDigit(name.to_owned()));
    }

    let templates = [
        pipeline.dag(Some(component)).map(|_| component.to_owned()),
        spec.iterator.as_ref().map(|_| {
            format!(
                "{component}-{name}{}",
                if release.has(Feature::LoopParallelism) { "-iterator" } else { "" }
            )
        }),
        is_hook.then(|| format!("exit-hook-{}-{name}", call.dag.unwrap_or("root"))),
        (release.has(Feature::RootTaskRetries)
            && call.dag.is_none()
            && spec.retry_policy.is_some()
            && pipeline.pod_container(call.component).is_some())
        .then(|| format!("{name}-system-container-executor")),
    ];
    let mut names =
        [name.to_owned()].into_iter().chain(tasks).chain(templates.into_iter().flatten());
    names.find_map(|made| {
        let is_valid = made.starts_with(|first: char| first.is_ascii_alphanumeric())
            && made.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
        if !is_valid {
            return Some(TaskName::Characters(made));
        }
        (made.len() > MAX_LENGTH).then_some(TaskName::TooLong(made, MAX_LENGTH))
    })
}

/// An annotation's name has at most 63 characters.
fn annotation_fault(pipeline: &Spec, release: Release, call: &Call) -> Option<TaskName> {
    let component = call.component_name.filter(|_| !release.has(Feature::SpecsInParameters))?;
    let most = 63
        - if pipeline.dag(Some(component)).is_some() { "components-" } else { "implementations-" }
            .len();
    (component.len() > most).then(|| TaskName::AnnotationKey(component.to_owned(), most))
}
