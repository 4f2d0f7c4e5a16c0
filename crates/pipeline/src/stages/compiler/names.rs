//! The names that the compiler gives Argo's tasks and templates, which Argo then validates.

use kfpod_stock::pod::{CREATE_CLAIM_IMAGE, DELETE_CLAIM_IMAGE};
use kfpod_stock::{Feature, Release};
use kfpod_types::ml_pipelines::pipeline_deployment_config::executor_spec::Spec as Executor;

use crate::walk::Call;
use crate::{Pipeline, Problem, Run, Stage, StockCause};

const MAX_LENGTH: usize = 128;

pub(super) fn check(run: &Run, release: Release, problems: &mut Vec<Problem>) {
    for call in &run.walk.calls {
        let fault = argo_fault(run.pipeline, release, call).map(|message| (message, None));
        let fault = fault.or_else(|| {
            Some((
                annotation_fault(run.pipeline, release, call)?,
                release.next_change(Feature::SpecsInParameters),
            ))
        });
        if let Some((message, fixed_in)) = fault {
            problems.push(Problem {
                fixed_in,
                ..call.failure(Stage::Argo, StockCause::TaskName, call.field(), message)
            });
        }
    }
}

fn argo_fault(pipeline: &Pipeline, release: Release, call: &Call) -> Option<String> {
    let (spec, name, component) = (call.spec?, call.name, call.component_name?);
    let is_hook = spec.ignores_upstream_failure() && release.has(Feature::ExitHooks);
    let suffixes: &[&str] = match pipeline.executor_of(call.component) {
        _ if spec.iterator.is_some() && release.has(Feature::DependingOnLoops) => &[],
        _ if spec.iterator.is_some() && release.has(Feature::LoopParallelism) => &["-loop"],
        _ if spec.iterator.is_some() => &["-driver", "-iterations"],
        Some((_, Executor::Container(container)))
            if [CREATE_CLAIM_IMAGE, DELETE_CLAIM_IMAGE].contains(&container.image.as_str()) =>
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
        return Some(format!(
            "KFP adds an Argo task {taken:?} for this task, and another task has that name"
        ));
    }
    if name.starts_with(|first: char| first.is_ascii_digit()) {
        return Some(format!("Argo refuses the task name {name:?}, which starts with a digit"));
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
    [name.to_owned()].into_iter().chain(tasks).chain(templates.into_iter().flatten()).find_map(|made| {
        let is_valid = made.starts_with(|first: char| first.is_ascii_alphanumeric()) && made.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
        match made.len().checked_sub(MAX_LENGTH) {
            _ if !is_valid => Some(format!("Argo refuses the name {made:?}: it takes only letters, digits and hyphens")),
            Some(excess @ 1..) => Some(format!("a name that KFP makes for this task is {excess} over Argo's limit of {MAX_LENGTH} characters: {made}")),
            _ => None,
        }
    })
}

/// An annotation's name has at most 63 characters.
fn annotation_fault(pipeline: &Pipeline, release: Release, call: &Call) -> Option<String> {
    let component = call.component_name.filter(|_| !release.has(Feature::SpecsInParameters))?;
    let most = 63
        - if pipeline.dag(Some(component)).is_some() { "components-" } else { "implementations-" }
            .len();
    (component.len() > most).then(|| {
        format!("KFP {release} puts the component's name {component:?} into an annotation's key, which has room for {most} of its {} characters", component.len())
    })
}
