//! KFP's compiler makes an Argo Workflow of the pipeline, when a run is created.

mod components;
mod configs;
mod names;
mod order;
mod retries;
pub(crate) mod workspace;

use std::collections::HashMap;

use kfpod_stock::{Feature, Release, argo};
use kfpod_types::KubernetesExecutorConfig;

use super::upload;
use crate::walk::Call;
use crate::{Pipeline, Problem, Run, StockCause, paths};

/// What is decided for a whole run before any task starts.
#[derive(Debug)]
pub(crate) struct Workflow<'p> {
    pub(crate) release: Release,
    pub(crate) name: String,
    pub(super) upload_problems: Vec<Problem>,
    /// Without it, no task has any Kubernetes setting.
    has_platform_spec: bool,
    /// By executor.
    unsupported_fields: HashMap<&'p str, configs::Unsupported>,
    /// Where tasks share a pod template, the executor whose labels and annotations it has.
    templates: HashMap<Option<&'p str>, &'p str>,
    /// Each component whose container an earlier one has, and the component whose spec it gets: the
    /// first, or itself if their specs are the same.
    shared_specs: HashMap<&'p str, &'p str>,
}

impl<'p> Workflow<'p> {
    pub(crate) fn compile(pipeline: &'p Pipeline, release: Release) -> Self {
        let mut upload_problems = Vec::new();
        let has_platform_spec = upload::read(pipeline, release, &mut upload_problems);
        Self {
            release,
            name: argo::workflow_name(pipeline.name()),
            upload_problems,
            has_platform_spec,
            unsupported_fields: configs::unsupported_fields(pipeline, release),
            templates: configs::templates(pipeline, release),
            shared_specs: components::shared_specs(pipeline, release),
        }
    }

    /// The component whose inputs, defaults and outputs a task of this component gets.
    pub(crate) fn spec_of(&self, component: &'p str) -> &'p str {
        self.shared_specs.get(component).unwrap_or(&component)
    }

    /// Whether the Workflow stores the call's container and component, and not an equal one's.
    pub(super) fn is_first_of_its_container(&self, call: &Call) -> bool {
        call.spec
            .and_then(|spec| spec.component_ref.as_ref())
            .is_none_or(|own| !self.shared_specs.contains_key(own.name.as_str()))
    }

    pub(crate) fn config<'a>(
        &self,
        pipeline: &'a Pipeline,
        executor: &str,
    ) -> Option<&'a KubernetesExecutorConfig> {
        pipeline.configs.get(executor).filter(|_| self.has_platform_spec)
    }

    /// The seconds that the whole run may take.
    pub(crate) fn deadline(&self, pipeline: &Pipeline) -> Option<i64> {
        let seconds = i64::from(pipeline.pipeline_config.active_deadline_seconds);
        (seconds > 0 && self.has_platform_spec && self.release.has(Feature::PipelineDeadline))
            .then_some(seconds)
    }
}

pub(super) fn check(run: &Run, workflow: &Workflow, problems: &mut Vec<Problem>) {
    if workflow.has_platform_spec {
        configs::check(run, workflow, problems);
    }
    components::check(run, workflow, problems);
    names::check(run, workflow.release, problems);
    order::check(run, workflow.release, problems);
    retries::check(run, workflow.release, problems);

    // Even a run of one task needs three pods, one after another.
    const SHORTEST_RUN: i64 = 30;
    if let Some(seconds @ ..SHORTEST_RUN) = workflow.deadline(run.pipeline) {
        let path = paths::kubernetes().field("pipelineConfig").field("activeDeadlineSeconds");
        let message = format!(
            "the whole run is stopped after {seconds} s, which includes the time to start KFP's own pods"
        );
        problems.push(Problem::loss(kfpod_driver::Code::Ineffective, path, message));
    }
    for call in run.walk.calls.iter().filter(|call| {
        call.spec
            .is_some_and(|spec| spec.task_info.as_ref().is_none_or(|info| info.name.is_empty()))
    }) {
        let message = "the task has no taskInfo.name, which KFP's driver requires";
        problems.push(call.failure(
            crate::Stage::Driver,
            StockCause::MissingTaskInfo,
            call.field(),
            message,
        ));
    }
}
