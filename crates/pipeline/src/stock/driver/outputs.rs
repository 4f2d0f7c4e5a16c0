//! Which outputs the driver can find. It looks each producer up by name, and follows a DAG's output
//! down to a container.

use std::sync::Arc;

use foldhash::HashSet;
use kfpod_spec::{Spec, dag_of, paths};
use kfpod_stock::{Feature, Release};
use kfpod_types::FieldPath;
use kfpod_types::ml_pipelines::pipeline_deployment_config::executor_spec::Spec as Executor;
use kfpod_types::ml_pipelines::task_inputs_spec::input_artifact_spec::Kind;
use kfpod_types::ml_pipelines::{ComponentSpec, PipelineTaskSpec};

use super::inputs::in_driver;
use crate::stock::Workflow;
use crate::violation::{ChangedValue, Output, RunTime};
use crate::walk::{Bindings, Call, Deferred, Route, Scope, Walk, keep_worse};
use crate::{Problem, Violation, When};

/// Defers the problem on each output, unless it has one that stops its users already.
fn defer(outputs: &mut Bindings, problem: Problem) {
    let problem = Arc::new(problem);
    for (_, deferred, _) in outputs.states() {
        keep_worse(deferred, Some(problem.clone()));
    }
}

/// The outputs of any task that has ended.
pub(crate) fn of_task(
    workflow: &Workflow,
    call: &Call,
    spec: &PipelineTaskSpec,
    outputs: &mut Bindings,
) {
    let release = workflow.release;
    let is_importer =
        matches!(workflow.pipeline.executor_of(call.component), Some((_, Executor::Importer(_))));
    outputs.states().for_each(|(_, _, route)| route.is_imported |= is_importer);
    let (feature, lacking) = match spec.iterator {
        Some(_) => (Feature::Collected, Output::Collected),
        None => (Feature::InnerOutputs, Output::OfInnerPipeline),
    };
    if dag_of(call.component).is_some() && !release.has(feature) {
        outputs.states().for_each(|(_, deferred, _)| *deferred = None);
        defer(outputs, in_driver(lacking, call.field()).due_to(release, feature));
    }
    let feature =
        if spec.iterator.is_some() { Feature::LoopDisplayNames } else { Feature::DisplayNames };
    if let Some(info) =
        spec.task_info.as_ref().filter(|info| !info.name.is_empty() && info.name != call.name)
        && (is_importer || !release.has(feature))
    {
        let hidden = Output::DisplayName(call.name.to_owned(), info.name.clone());
        let problem = in_driver(hidden, call.field().field("taskInfo").field("name"));
        defer(outputs, problem.due_to(release, (!is_importer).then_some(feature)));
    }
}

/// A DAG's output that comes from one of these tasks and their outputs.
pub(crate) fn of_dag(
    workflow: &Workflow,
    call: &Call,
    scope: &Scope,
    producers: &[(&str, &str)],
    is_artifact: bool,
) -> (Deferred, Route) {
    let (release, pipeline) = (workflow.release, workflow.pipeline);
    let (mut deferred, mut route, mut branches) = (None, Route::default(), Vec::new());
    for (index, &(task, key)) in producers.iter().enumerate() {
        let spec = pipeline.dag(call.component_name).and_then(|dag| dag.tasks.get(task));
        let Some((producer, spec)) = scope.ended.get(task).zip(spec) else { continue };
        let at = || paths::task(call.component_name, task);
        let when_skipped = |problem: Problem| match producer.is_taken {
            Some(true) => None,
            Some(false) => Some(problem),
            None => Some(problem.only_when(When::BranchIsSkipped)),
        };
        let own = match producers.len() {
            // The SDK lets a lone branch's output out only through dsl.Collected.
            1 => when_skipped(in_driver(Output::SkippedProducer(task.to_owned()), at())),
            count if is_artifact && !release.has(Feature::OneOfArtifacts) => {
                let problem = in_driver(Output::OneOfArtifact(task.to_owned()), at());
                when_skipped(problem.due_to(release, Feature::OneOfArtifacts))
                    .filter(|_| index + 1 == count)
            }
            _ if producer.is_taken == Some(false) => None,
            _ => {
                branches.push(task.to_owned());
                pipeline
                    .callee(spec)
                    .and_then(|branch| incomplete(pipeline, release, task, branch, at()))
            }
        };
        keep_worse(&mut deferred, own.map(Arc::new));
        if let Some((inner, of_inner)) =
            producer.outputs.state(key, is_artifact).filter(|_| producer.is_taken != Some(false))
        {
            keep_worse(&mut deferred, inner.clone());
            route.is_collected |= of_inner.is_collected;
            route.is_imported |= of_inner.is_imported;
            route.branches = route.branches.or(of_inner.branches.clone());
        }
    }
    if !branches.is_empty() {
        route.branches = Some(branches.into());
    }
    (deferred, route)
}

/// A loop's outputs. `count` is how many iterations it has, if that is known.
pub(crate) fn of_loop(
    call: &Call,
    iterations: &[Bindings],
    count: Option<usize>,
    outputs: &mut Bindings,
) {
    let items = || call.field().field("parameterIterator").field("items");
    let is_of_an_empty_loop = |problem: &Arc<Problem>| {
        matches!(
            problem.violation,
            Violation::Output(Output::EmptyLoop) | Violation::RunTime(RunTime::LoopLength)
        )
    };
    for ((key, is_artifact), deferred, route) in outputs.states() {
        route.is_collected = true;
        let states = || iterations.iter().filter_map(|outputs| outputs.state(key, is_artifact));
        keep_worse(deferred, uncollectable(call, states().map(|(_, route)| route)).map(Arc::new));
        for (inner, of_inner) in states() {
            // KFP walks through an inner loop, and so takes nothing from an empty one.
            keep_worse(deferred, inner.clone().filter(|problem| !is_of_an_empty_loop(problem)));
            let flat = || Arc::new(Problem::loss(ChangedValue::FlatList, call.field()));
            keep_worse(deferred, (of_inner.is_collected && !is_artifact).then(flat));
        }
    }
    match count {
        Some(0) => defer(outputs, in_driver(Output::EmptyLoop, items())),
        None => defer(outputs, Problem::note(RunTime::LoopLength, items())),
        Some(_) => {}
    }
}

/// The driver walks all iterations in step, and expects each to end in the same container.
fn uncollectable<'a>(call: &Call, routes: impl Iterator<Item = &'a Route>) -> Option<Problem> {
    let differ = || in_driver(Output::DifferentBranches, call.field());
    let (mut first, mut may_differ) = (None, false);
    for route in routes {
        if route.is_imported {
            return Some(in_driver(Output::CollectedImporter, call.field()));
        }
        match route.branches.as_deref() {
            Some([only]) if *first.get_or_insert(only) != only => return Some(differ()),
            Some([_, _, ..]) => may_differ = true,
            _ => {}
        }
    }
    may_differ.then(|| differ().only_when(When::IterationsDiffer))
}

/// `dsl.OneOf` takes the branch that is marked as complete, and only a container's launcher marks one.
fn incomplete(
    pipeline: &Spec,
    release: Release,
    task: &str,
    branch: &ComponentSpec,
    path: FieldPath,
) -> Option<Problem> {
    if !ends_in_container(pipeline, branch, release.has(Feature::NestedCompletion)) {
        let fixed_by =
            ends_in_container(pipeline, branch, true).then_some(Feature::NestedCompletion);
        return Some(
            in_driver(Output::IncompleteBranch(task.to_owned()), path).due_to(release, fixed_by),
        );
    }
    is_all_cached(pipeline, branch).then(|| {
        in_driver(Output::CachedBranch(task.to_owned()), path).only_when(When::BranchIsCached)
    })
}

/// Whether a container can be the last task of the DAG to end.
fn ends_in_container(pipeline: &Spec, component: &ComponentSpec, is_nested: bool) -> bool {
    let tasks = || dag_of(component).into_iter().flat_map(|dag| &dag.tasks);
    let followed: HashSet<&str> = tasks().flat_map(|(_, task)| task.upstream_tasks()).collect();
    let last = tasks().filter(|(name, _)| !followed.contains(name.as_str()));
    last.filter_map(|(_, task)| pipeline.callee(task)).any(|callee| {
        pipeline.pod_container(callee).is_some()
            || (is_nested && ends_in_container(pipeline, callee, true))
    })
}

/// Whether every task in the component can be a cache hit.
fn is_all_cached(pipeline: &Spec, component: &ComponentSpec) -> bool {
    dag_of(component).into_iter().flat_map(|dag| dag.tasks.values()).all(|task| {
        pipeline.callee(task).is_some_and(|callee| match pipeline.executor_of(callee) {
            Some((_, Executor::Container(_))) => {
                task.caching_options.as_ref().is_some_and(|options| options.enable_cache)
            }
            Some(_) => false,
            None => is_all_cached(pipeline, callee),
        })
    })
}

/// A driver that lists the whole run's tasks by name fails once two of them have started under one.
/// An iteration has the name of its loop.
pub(in crate::stock) fn check_repeated_names(
    walk: &Walk,
    release: Release,
    problems: &mut Vec<Problem>,
) {
    let feature = Feature::ArtifactsByRun;
    if !release.has(feature) {
        return;
    }
    let (mut names, mut repeated, mut reported) = (HashSet::default(), None, HashSet::default());
    // Whether an iteration has started before each step starts, and before it ends.
    let mut follows_loop = vec![(false, false); walk.steps.len()];
    for (index, step) in walk.steps.iter().enumerate().filter(|(_, step)| !step.call.is_skipped) {
        let Some(spec) = step.call.spec else { continue };
        let is_certain = step.is_iteration
            || step.parent.is_some_and(|parent| follows_loop[parent].0)
            || step.waits_for.iter().any(|before| follows_loop[*before].1);
        follows_loop[index].0 = is_certain;
        for above in std::iter::successors(Some(index), |inner| walk.steps[*inner].parent) {
            follows_loop[above].1 |= is_certain;
        }
        let artifacts = spec.inputs.iter().flat_map(|inputs| &inputs.artifacts);
        for (input, _) in artifacts.filter(|(_, from)| {
            !step.is_iteration && matches!(from.kind, Some(Kind::TaskOutputArtifact(_)))
        }) {
            let path = step.call.field().field("inputs").field("artifacts").key(input);
            let Some(name) = repeated.filter(|_| reported.insert(path.clone())) else { continue };
            let problem =
                in_driver(Output::RepeatedName(String::from(name)), path).due_to(release, feature);
            problems.push(step.call.stops(if is_certain {
                problem
            } else {
                problem.only_when(When::BothHaveStarted)
            }));
        }
        let name = spec.task_info.as_ref().map_or(step.call.name, |info| &info.name);
        repeated = repeated.or((!names.insert(name)).then_some(name));
    }
}
