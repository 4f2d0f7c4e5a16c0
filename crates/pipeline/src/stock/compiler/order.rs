//! When each task of the Workflow starts, where that is not what the pipeline says.

use std::collections::BTreeSet;

use foldhash::HashMap;
use kfpod_spec::{Spec, dag_of};
use kfpod_stock::{Feature, Release};
use kfpod_types::ml_pipelines::pipeline_deployment_config::executor_spec::Spec as Executor;
use kfpod_types::ml_pipelines::task_inputs_spec::input_parameter_spec::Kind;
use kfpod_types::ml_pipelines::{DagSpec, PipelineTaskSpec};

use crate::violation::{Flow, Order, Unsupported};
use crate::walk::{Call, Walk};
use crate::{Problem, Stage};

pub(super) fn check(walk: &Walk, release: Release, problems: &mut Vec<Problem>) {
    let pipeline = walk.pipeline;
    // Of two hooks on one task, the last by name stays.
    let mut hooks: HashMap<(Option<&str>, &str), &str> = HashMap::default();
    for call in walk
        .first_calls()
        .filter(|call| call.spec.is_some_and(PipelineTaskSpec::ignores_upstream_failure))
    {
        for upstream in call.spec.into_iter().flat_map(PipelineTaskSpec::upstream_tasks) {
            let hook = hooks.entry((call.dag, upstream)).or_insert(call.name);
            *hook = call.name.max(hook);
        }
    }
    for call in walk.first_calls() {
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
    pipeline: &'a Spec,
    release: Release,
    call: &'a Call<'a>,
    spec: &'a PipelineTaskSpec,
    dag: &'a DagSpec,
    upstream: Vec<(&'a str, &'a PipelineTaskSpec)>,
}

impl Task<'_> {
    fn refused(&self, stage: Stage, flow: Flow) -> Problem {
        self.call.stops(Problem::failure(stage, flow, self.call.field()))
    }

    fn loses(&self, order: Order) -> Problem {
        self.call.stops(Problem::loss(order, self.call.field()))
    }

    fn upstream_that(&self, test: impl Fn(&PipelineTaskSpec) -> bool) -> Option<String> {
        self.upstream.iter().find(|(_, spec)| test(spec)).map(|(name, _)| name.to_string())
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
            return Some(self.loses(Order::ImporterDoesNotWait(first)));
        }
        if let Some(hook) = self.upstream_that(|other| {
            other.ignores_upstream_failure() && release.has(Feature::ExitHooks)
        }) {
            return Some(self.refused(Stage::Argo, Flow::AfterExitTask(hook)));
        }
        if let Some(before) = self.upstream_that(|other| {
            other.iterator.is_some() && !release.has(Feature::DependingOnLoops)
        }) {
            let problem = self.refused(Stage::Argo, Flow::AfterLoop(before));
            return Some(problem.due_to(release, Feature::DependingOnLoops));
        }
        let branch = self.upstream_that(|other| other.condition().is_some())?;
        Some(self.loses(Order::AfterBranch(branch)))
    }

    fn exit_hook(&self, hooks: &HashMap<(Option<&str>, &str), &str>) -> Option<Problem> {
        if self.dag.tasks.values().all(PipelineTaskSpec::ignores_upstream_failure) {
            return Some(self.refused(Stage::Compile, Flow::OnlyExitTasks));
        }
        if self.spec.iterator.is_some() && !self.upstream.is_empty() {
            return Some(self.refused(Stage::Argo, Flow::LoopAsExitTask));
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
        Some(self.loses(match (triggers.as_slice(), taken.first()) {
            ([], Some(before)) => {
                Order::HookReplaced(before.to_string(), hook_of(before).to_owned())
            }
            ([], None) if self.upstream.is_empty() => Order::HookOfNothing,
            ([], None) => Order::HookOfNoPod,
            ([only], _) => {
                let ended = kfpod_spec::tasks_before(|name| self.dag.tasks.get(name), only);
                let (other, _) =
                    self.upstream.iter().find(|(name, _)| name != only && !ended.contains(name))?;
                Order::HookTooEarly(only.to_string(), other.to_string())
            }
            (several, _) => Order::HookRepeated(several.iter().map(ToString::to_string).collect()),
        }))
    }

    fn exit_task(&self) -> Option<Problem> {
        Some(self.loses(match self.upstream.len() {
            1.. if dag_of(self.call.component).is_some() => Order::InnerPipelineAfterFailure,
            2.. => Order::AfterAny,
            _ => return None,
        }))
    }

    fn final_status(&self) -> Option<Problem> {
        let mut arguments = self.spec.inputs.iter().flat_map(|inputs| &inputs.parameters);
        let (name, _) = arguments
            .find(|(_, argument)| matches!(argument.kind, Some(Kind::TaskFinalStatus(_))))?;
        let (release, path) = (self.release, self.call.argument_field(name));
        (!release.has(Feature::FinalStatus)).then(|| {
            let problem = Problem::failure(Stage::Compile, Flow::FinalStatus, path);
            self.call.stops(problem).due_to(release, Feature::FinalStatus)
        })
    }

    fn parallelism(&self) -> Option<Problem> {
        let is_ignored = self.spec.iterator_policy?.parallelism_limit > 0
            && !self.release.has(Feature::LoopParallelism);
        is_ignored.then(|| {
            Problem::loss(Unsupported::Parallelism, self.call.field().field("iteratorPolicy"))
                .due_to(self.release, Feature::LoopParallelism)
                .of_task(&self.call.path)
        })
    }
}
