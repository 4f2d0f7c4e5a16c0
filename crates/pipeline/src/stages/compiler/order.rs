//! When each task of the Workflow starts, where that is not what the pipeline says.

use std::collections::{BTreeSet, HashMap};

use kfpod_stock::{Feature, Release};
use kfpod_types::ml_pipelines::pipeline_deployment_config::executor_spec::Spec as Executor;
use kfpod_types::ml_pipelines::task_inputs_spec::input_parameter_spec::Kind;
use kfpod_types::ml_pipelines::{DagSpec, PipelineTaskSpec};

use crate::pipeline::dag_of;
use crate::walk::Call;
use crate::{Pipeline, Problem, Run, Stage, StockCause};

pub(super) fn check(run: &Run, release: Release, problems: &mut Vec<Problem>) {
    let pipeline = run.pipeline;
    // Of two hooks on one task, the last by name stays.
    let mut hooks: HashMap<(Option<&str>, &str), &str> = HashMap::new();
    for call in run
        .walk
        .calls
        .iter()
        .filter(|call| call.spec.is_some_and(PipelineTaskSpec::ignores_upstream_failure))
    {
        for upstream in call.spec.into_iter().flat_map(PipelineTaskSpec::upstream_tasks) {
            let hook = hooks.entry((call.dag, upstream)).or_insert(call.name);
            *hook = call.name.max(hook);
        }
    }
    for call in &run.walk.calls {
        let (Some(spec), Some(dag)) = (call.spec, pipeline.dag(call.dag)) else { continue };
        let names: BTreeSet<&str> = spec.upstream_tasks().collect();
        let upstream =
            names.into_iter().filter_map(|name| Some((name, dag.tasks.get(name)?))).collect();
        let task = Task { pipeline, release, call, spec, dag, upstream };
        let order = if !spec.ignores_upstream_failure() {
            task.dependencies()
        } else if release.has(Feature::ExitHooks) {
            task.exit_hook(&hooks)
        } else {
            task.exit_task()
        };
        problems.extend([order, task.final_status(), task.parallelism()].into_iter().flatten());
    }
}

struct Task<'a> {
    pipeline: &'a Pipeline,
    release: Release,
    call: &'a Call<'a>,
    spec: &'a PipelineTaskSpec,
    dag: &'a DagSpec,
    upstream: Vec<(&'a str, &'a PipelineTaskSpec)>,
}

impl Task<'_> {
    fn refused(&self, stage: Stage, cause: StockCause, message: String) -> Problem {
        self.call.failure(stage, cause, self.call.field(), message)
    }

    fn loses(&self, cause: StockCause, message: impl ToString) -> Problem {
        Problem::loss(cause, self.call.field(), message).of_task(&self.call.path)
    }

    fn upstream_that(&self, test: impl Fn(&PipelineTaskSpec) -> bool) -> Option<&str> {
        self.upstream.iter().find(|(_, spec)| test(spec)).map(|(name, _)| *name)
    }

    fn dependencies(&self) -> Option<Problem> {
        let release = self.release;
        if matches!(
            self.pipeline.executor_of(self.call.component),
            Some((_, Executor::Importer(_)))
        ) {
            // One whose URI is an output fails for that reason.
            let takes_uri = matches!(
                self.call.argument("uri").and_then(|uri| uri.kind.as_ref()),
                Some(Kind::TaskOutputParameter(_))
            );
            let first = self.upstream_that(|_| !takes_uri)?;
            return Some(self.loses(
                StockCause::ImporterDoesNotWait,
                format!("an importer waits for nothing, so it starts before {first} has ended"),
            ));
        }
        if let Some(hook) = self.upstream_that(|other| {
            other.ignores_upstream_failure() && release.has(Feature::ExitHooks)
        }) {
            let message = format!(
                "KFP makes {hook} an exit hook, since it ignores upstream failures, and no task can come after a hook"
            );
            return Some(self.refused(Stage::Argo, StockCause::AfterExitTask, message));
        }
        if let Some(before) = self.upstream_that(|other| {
            other.iterator.is_some() && !release.has(Feature::DependingOnLoops)
        }) {
            let message = format!(
                "on KFP {release} no task can come after a loop, as this does after {before}"
            );
            return Some(
                self.refused(Stage::Argo, StockCause::AfterLoop, message)
                    .due_to(release, Feature::DependingOnLoops),
            );
        }
        let branch = self.upstream_that(|other| other.condition().is_some())?;
        Some(self.loses(
            StockCause::AfterBranch,
            format!("this task does not run when {branch} is skipped"),
        ))
    }

    fn exit_hook(&self, hooks: &HashMap<(Option<&str>, &str), &str>) -> Option<Problem> {
        if self.dag.tasks.values().all(PipelineTaskSpec::ignores_upstream_failure) {
            let message =
                "KFP refuses a pipeline in which every task ignores upstream failures".to_owned();
            return Some(self.refused(Stage::Compile, StockCause::ExitTask, message));
        }
        if self.spec.iterator.is_some() && !self.upstream.is_empty() {
            let message =
                "a loop cannot be an exit hook, which KFP makes of what ignores upstream failures"
                    .to_owned();
            return Some(self.refused(Stage::Argo, StockCause::ExitTask, message));
        }
        let takes_hooks = |other: &PipelineTaskSpec| {
            let is_pod_or_dag = self.pipeline.callee(other).is_some_and(|callee| {
                dag_of(callee).is_some() || self.pipeline.pod_container(callee).is_some()
            });
            is_pod_or_dag && other.iterator.is_none() && !other.ignores_upstream_failure()
        };
        let hook_of = |name: &str| hooks.get(&(self.call.dag, name)).copied().unwrap_or_default();
        let (triggers, taken): (Vec<&str>, Vec<&str>) = self
            .upstream
            .iter()
            .filter(|(_, other)| takes_hooks(other))
            .map(|(name, _)| *name)
            .partition(|name| hook_of(name) == self.call.name);
        let outcome = match (triggers.as_slice(), taken.first()) {
            ([], Some(before)) => format!("it never runs, since {before} keeps only its last hook by name, {}", hook_of(before)),
            ([], None) if self.upstream.is_empty() => "it never runs, since no task is before it".to_owned(),
            ([], None) => "it never runs, since a loop, an importer, a claim's task or another hook takes none".to_owned(),
            ([only], _) => {
                let ended = crate::pipeline::tasks_before(self.dag, only);
                let (other, _) = self.upstream.iter().find(|(name, _)| name != only && !ended.contains(name))?;
                format!("it starts when {only} ends, and does not wait for {other}")
            }
            (several, _) => format!("it runs {} times, after each of {}, and fails if it needs an output that is not there yet", several.len(), several.join(" and ")),
        };
        Some(self.loses(
            StockCause::ExitTask,
            format!("KFP makes this task an exit hook of each task before it: {outcome}"),
        ))
    }

    fn exit_task(&self) -> Option<Problem> {
        let release = self.release;
        let message = match self.upstream.len() {
            1.. if dag_of(self.call.component).is_some() => format!(
                "on KFP {release} an inner pipeline does not run after a failure, even as an exit task"
            ),
            2.. => format!(
                "on KFP {release} this task starts as soon as any one of the tasks before it ends"
            ),
            _ => return None,
        };
        Some(self.loses(StockCause::ExitTask, message))
    }

    fn final_status(&self) -> Option<Problem> {
        let mut arguments = self.spec.inputs.iter().flat_map(|inputs| &inputs.parameters);
        let (name, _) = arguments
            .find(|(_, argument)| matches!(argument.kind, Some(Kind::TaskFinalStatus(_))))?;
        let (release, path) = (self.release, self.call.argument_field(name));
        (!release.has(Feature::FinalStatus)).then(|| {
            let message =
                format!("KFP {release} refuses a pipeline with a PipelineTaskFinalStatus input");
            self.call
                .failure(Stage::Compile, StockCause::FinalStatus, path, message)
                .due_to(release, Feature::FinalStatus)
        })
    }

    fn parallelism(&self) -> Option<Problem> {
        let is_ignored = self.spec.iterator_policy?.parallelism_limit > 0
            && !self.release.has(Feature::LoopParallelism);
        is_ignored.then(|| {
            let (path, message) = (
                self.call.field().field("iteratorPolicy"),
                format!("KFP {} runs all iterations at once", self.release),
            );
            Problem::loss(StockCause::UnsupportedField, path, message)
                .due_to(self.release, Feature::LoopParallelism)
                .of_task(&self.call.path)
        })
    }
}
