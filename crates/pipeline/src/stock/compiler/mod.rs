//! KFP's compiler makes an Argo Workflow of the pipeline, when a run is created.

mod components;
mod configs;
mod names;
mod order;
mod retries;
pub(crate) mod workspace;

use foldhash::HashMap;
use kfpod_spec::{Spec, paths};
use kfpod_stock::{Feature, Release, argo};
use kfpod_types::KubernetesExecutorConfig;

use super::upload;
use crate::violation::{Ineffective, InvalidFile};
use crate::walk::{Call, Walk};
use crate::{Problem, Stage};

/// What is decided for a whole run before any task starts.
#[derive(Debug)]
pub(crate) struct Workflow<'p> {
    pub(crate) pipeline: &'p Spec,
    pub(crate) release: Release,
    pub(crate) name: String,
    pub(super) upload_problems: Vec<Problem>,
    /// Without it, no task has any Kubernetes setting.
    has_platform_spec: bool,
    /// By executor.
    unsupported_fields: HashMap<&'p str, configs::UnsupportedFields>,
    /// Where tasks share a pod template, the executor whose labels and annotations it has.
    templates: HashMap<Option<&'p str>, &'p str>,
    /// Each component whose container an earlier one has, and the component whose spec it gets: the
    /// first, or itself if their specs are the same.
    pub(super) shared_specs: HashMap<&'p str, &'p str>,
}

impl<'p> Workflow<'p> {
    pub(crate) fn compile(pipeline: &'p Spec, release: Release) -> Self {
        let mut upload_problems = Vec::new();
        let has_platform_spec = upload::read(pipeline, release, &mut upload_problems);
        Self {
            pipeline,
            release,
            name: argo::workflow_name(pipeline.name()),
            upload_problems,
            has_platform_spec,
            unsupported_fields: configs::unsupported_fields(pipeline, release),
            templates: configs::templates(pipeline, release),
            shared_specs: components::shared_specs(pipeline, release),
        }
    }

    /// Whether the Workflow stores the call's container and component, and not an equal one's.
    pub(super) fn is_first_of_its_container(&self, call: &Call) -> bool {
        call.spec
            .and_then(|spec| spec.component_ref.as_ref())
            .is_none_or(|own| !self.shared_specs.contains_key(own.name.as_str()))
    }

    pub(crate) fn config_of(&self, executor: &str) -> Option<&'p KubernetesExecutorConfig> {
        self.pipeline.configs().get(executor).filter(|_| self.has_platform_spec)
    }

    /// The seconds that the whole run may take.
    pub(crate) fn deadline(&self) -> Option<i64> {
        let seconds = i64::from(self.pipeline.pipeline_config().active_deadline_seconds);
        (seconds > 0 && self.has_platform_spec && self.release.has(Feature::PipelineDeadline))
            .then_some(seconds)
    }
}

pub(super) fn check(walk: &Walk, workflow: &Workflow, problems: &mut Vec<Problem>) {
    if workflow.has_platform_spec {
        configs::check(walk, workflow, problems);
    }
    components::check(walk, workflow, problems);
    names::check(walk, workflow.release, problems);
    order::check(walk, workflow.release, problems);
    retries::check(walk, workflow.release, problems);

    // Even a run of one task needs three pods, one after another.
    const SHORTEST_RUN: i64 = 30;
    if let Some(seconds @ ..SHORTEST_RUN) = workflow.deadline() {
        let path = paths::kubernetes().field("pipelineConfig").field("activeDeadlineSeconds");
        problems.push(Problem::loss(Ineffective::RunDeadline(seconds), path));
    }
    for call in walk.first_calls().filter(|call| {
        call.spec
            .is_some_and(|spec| spec.task_info.as_ref().is_none_or(|info| info.name.is_empty()))
    }) {
        problems.push(call.stops(Problem::failure(
            Stage::Driver,
            InvalidFile::MissingTaskInfo,
            call.field(),
        )));
    }
}
