//! Which outputs the driver can find. It looks each producer up by name, and follows a DAG's output
//! down to a container.

use std::collections::HashSet;
use std::rc::Rc;

use kfpod_driver::{Code, Severity};
use kfpod_stock::{Feature, Release};
use kfpod_types::FieldPath;
use kfpod_types::ml_pipelines::pipeline_deployment_config::executor_spec::Spec as Executor;
use kfpod_types::ml_pipelines::{ComponentSpec, PipelineTaskSpec};

use super::inputs::missing;
use crate::pipeline::dag_of;
use crate::walk::{Bindings, Call, Flaw, Route, Scope, Walker};
use crate::{Pipeline, Problem, StockCause, paths};

/// Gives each output the flaw, unless it has one that stops its users already.
fn add_flaw(outputs: &mut Bindings, problem: Problem) {
    let problem = Rc::new(problem);
    for (_, flaw, _) in outputs.states() {
        keep_worse(flaw, Some(problem.clone()));
    }
}

pub(crate) fn keep_worse(flaw: &mut Flaw, other: Flaw) {
    let weight =
        |flaw: &Flaw| flaw.as_ref().map(|problem| (problem.severity, problem.stage.is_some()));
    if weight(&other) > weight(flaw) {
        *flaw = other;
    }
}

impl<'p> Walker<'_, 'p> {
    /// The outputs of any task that has ended.
    pub(crate) fn outputs_on_backend(
        &self,
        call: &Call<'p>,
        spec: &PipelineTaskSpec,
        outputs: &mut Bindings<'p>,
    ) {
        let Some(release) = self.release() else { return };
        let is_importer =
            matches!(self.pipeline.executor_of(call.component), Some((_, Executor::Importer(_))));
        outputs.states().for_each(|(_, _, route)| route.is_imported |= is_importer);
        if dag_of(call.component).is_some() {
            let (feature, what) = match spec.iterator {
                Some(_) => (Feature::Collected, "dsl.Collected"),
                None => (Feature::InnerOutputs, "the output of an inner pipeline or of dsl.OneOf"),
            };
            if !release.has(feature) {
                outputs.states().for_each(|(_, flaw, _)| *flaw = None);
                let problem = missing(
                    StockCause::DagOutput,
                    call.field(),
                    format!("KFP {release} cannot resolve {what}"),
                );
                add_flaw(outputs, problem.due_to(release, feature));
            }
        }
        let feature =
            if spec.iterator.is_some() { Feature::LoopDisplayNames } else { Feature::DisplayNames };
        if let Some(info) =
            spec.task_info.as_ref().filter(|info| !info.name.is_empty() && info.name != call.name)
            && (is_importer || !release.has(feature))
        {
            let message = format!(
                "KFP stores the outputs of {} under its display name {:?}, and then looks for them under its own",
                call.name, info.name
            );
            let problem = missing(
                StockCause::DisplayName,
                call.field().field("taskInfo").field("name"),
                message,
            );
            add_flaw(outputs, if is_importer { problem } else { problem.due_to(release, feature) });
        }
    }

    /// The flaw of a DAG's output that comes from one of these tasks and their outputs.
    pub(crate) fn dag_output_on_backend(
        &self,
        call: &Call<'p>,
        scope: &Scope<'p>,
        producers: &[(&str, &str)],
        is_artifact: bool,
    ) -> (Flaw, Route) {
        let Some(release) = self.release() else { return Default::default() };
        let (mut flaw, mut route, ended) = (None, Route::default(), scope.ended.borrow());
        let mut branches = Vec::new();
        for (index, &(task, key)) in producers.iter().enumerate() {
            let (Some(producer), Some(spec)) = (
                ended.get(task),
                self.pipeline.dag(call.component_name).and_then(|dag| dag.tasks.get(task)),
            ) else {
                continue;
            };
            let at = || paths::task(call.component_name, task);
            let when_skipped = |problem: Problem| match producer.is_taken {
                Some(true) => None,
                Some(false) => Some(problem),
                None => Some(problem.only_when("that branch is skipped")),
            };
            let own = match producers.len() {
                // The SDK lets a lone branch's output out only through dsl.Collected.
                1 => when_skipped(missing(
                    StockCause::CollectedFromBranch,
                    at(),
                    format!(
                        "dsl.Collected needs an output of every iteration, and {task} can skip its producer"
                    ),
                )),
                count if is_artifact && !release.has(Feature::OneOfArtifacts) => {
                    let message = format!(
                        "on KFP {release} dsl.OneOf takes the artifact of its last branch, {task}, whichever one runs"
                    );
                    when_skipped(
                        missing(StockCause::DagOutput, at(), message)
                            .due_to(release, Feature::OneOfArtifacts),
                    )
                    .filter(|_| index + 1 == count)
                }
                _ if producer.is_taken == Some(false) => None,
                _ => {
                    branches.push(task.to_owned());
                    self.pipeline
                        .callee(spec)
                        .and_then(|branch| incomplete(self.pipeline, release, task, branch, at()))
                }
            };
            keep_worse(&mut flaw, own.map(Rc::new));
            if let Some((inner, of_inner)) = producer
                .outputs
                .state(key, is_artifact)
                .filter(|_| producer.is_taken != Some(false))
            {
                keep_worse(&mut flaw, inner.clone());
                route.is_collected |= of_inner.is_collected;
                route.is_imported |= of_inner.is_imported;
                route.branches = route.branches.or(of_inner.branches.clone());
            }
        }
        if !branches.is_empty() {
            route.branches = Some(branches.into());
        }
        (flaw, route)
    }

    /// A loop's outputs. `count` is how many iterations it has, if that is known.
    pub(crate) fn collected_on_backend(
        &self,
        call: &Call<'p>,
        iterations: &[Bindings<'p>],
        count: Option<usize>,
        outputs: &mut Bindings<'p>,
    ) {
        if self.workflow.is_none() {
            return;
        }
        let items = || call.field().field("parameterIterator").field("items");
        let is_of_an_empty_loop = |problem: &Rc<Problem>| {
            problem.cause == StockCause::CollectedFromNothing.into()
                || problem.severity == Severity::Note
        };
        for ((key, is_artifact), flaw, route) in outputs.states() {
            route.is_collected = true;
            let routes =
                iterations.iter().filter_map(|outputs| Some(outputs.state(key, is_artifact)?.1));
            keep_worse(flaw, uncollectable(call, routes).map(Rc::new));
            for (inner, of_inner) in
                iterations.iter().filter_map(|outputs| outputs.state(key, is_artifact))
            {
                // KFP walks through an inner loop, and so takes nothing from an empty one.
                keep_worse(flaw, inner.clone().filter(|problem| !is_of_an_empty_loop(problem)));
                let message = "what dsl.Collected gathers from nested loops arrives as one flat list, and not as a list of lists";
                keep_worse(
                    flaw,
                    (of_inner.is_collected && !is_artifact).then(|| {
                        Rc::new(Problem::loss(StockCause::FlatList, call.field(), message))
                    }),
                );
            }
        }
        match count {
            Some(0) => add_flaw(
                outputs,
                missing(
                    StockCause::CollectedFromNothing,
                    items(),
                    "the loop has no items, and dsl.Collected fails without any",
                ),
            ),
            None => add_flaw(outputs, unknown_length(items())),
            Some(_) => {}
        }
    }
}

/// The driver walks all iterations in step, and expects each to end in the same container.
fn uncollectable<'a>(call: &Call, routes: impl Iterator<Item = &'a Route>) -> Option<Problem> {
    const CAUSE: &str =
        "KFP's driver crashes when dsl.Collected gathers a dsl.OneOf from different branches";
    let (mut first, mut is_open) = (None, false);
    for route in routes {
        if route.is_imported {
            return Some(missing(
                StockCause::ImporterOutput,
                call.field(),
                "KFP's driver crashes when dsl.Collected gathers what an importer gives",
            ));
        }
        match route.branches.as_deref() {
            Some([only]) if *first.get_or_insert(only) != only => {
                return Some(missing(StockCause::CollectedFromBranch, call.field(), CAUSE));
            }
            Some([_, _, ..]) => is_open = true,
            _ => {}
        }
    }
    is_open.then(|| {
        missing(StockCause::CollectedFromBranch, call.field(), CAUSE)
            .only_when("two iterations take different ones")
    })
}

/// `dsl.OneOf` takes the branch that is marked as complete, and only a container's launcher marks one.
fn incomplete(
    pipeline: &Pipeline,
    release: Release,
    task: &str,
    branch: &ComponentSpec,
    path: FieldPath,
) -> Option<Problem> {
    let waits =
        format!("dsl.OneOf needs {task} to count as complete, which KFP {release} notes only when");
    let is_nested = release.has(Feature::NestedCompletion);
    if !ends_in_container(pipeline, branch, is_nested) {
        let problem = missing(
            StockCause::IncompleteBranch,
            path,
            format!("{waits} a component in it ends last"),
        );
        let is_mended = ends_in_container(pipeline, branch, true);
        return Some(if is_mended {
            problem.due_to(release, Feature::NestedCompletion)
        } else {
            problem
        });
    }
    is_all_cached(pipeline, branch).then(|| {
        let message = format!("dsl.OneOf waits for {task} to count as complete, which only a task that runs brings about");
        missing(StockCause::CachedBranch, path, message).only_when("all of that branch is served from the cache")
    })
}

/// Whether a container can be the last task of the DAG to end.
fn ends_in_container(pipeline: &Pipeline, component: &ComponentSpec, is_nested: bool) -> bool {
    let tasks = || dag_of(component).into_iter().flat_map(|dag| &dag.tasks);
    let followed: HashSet<&str> = tasks().flat_map(|(_, task)| task.upstream_tasks()).collect();
    let last = tasks().filter(|(name, _)| !followed.contains(name.as_str()));
    last.filter_map(|(_, task)| pipeline.callee(task)).any(|callee| {
        pipeline.pod_container(callee).is_some()
            || (is_nested && ends_in_container(pipeline, callee, true))
    })
}

fn unknown_length(path: FieldPath) -> Problem {
    Problem::new(
        Severity::Note,
        Code::Unresolved,
        path,
        "the loop's list is known only at run time, and dsl.Collected fails if it is empty",
    )
}

/// Whether every task in the component can be a cache hit.
fn is_all_cached(pipeline: &Pipeline, component: &ComponentSpec) -> bool {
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
