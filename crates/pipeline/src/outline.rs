//! The tasks of a pipeline as they are written, with no values.

use kfpod_stock::pod::{CREATE_CLAIM_IMAGE, DELETE_CLAIM_IMAGE};
use kfpod_types::ml_pipelines::ComponentSpec;
use kfpod_types::ml_pipelines::component_spec::Implementation;
use kfpod_types::ml_pipelines::pipeline_deployment_config::PipelineContainerSpec;
use kfpod_types::ml_pipelines::pipeline_deployment_config::executor_spec::Spec as Executor;

use crate::compose::passthrough;
use crate::walk::{MAX_CALLS, too_many_calls};
use crate::{Pipeline, Problems};

/// A task that runs a pod, once for all of its iterations.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TaskOutline<'p> {
    /// The task names from the root, without iterations.
    pub path: String,
    /// The label of its executor.
    pub executor: &'p str,
    /// That executor's container.
    pub container: &'p PipelineContainerSpec,
    component: &'p ComponentSpec,
}

impl TaskOutline<'_> {
    /// Whether a field of its config, given by its JSON name, goes to a `TaskConfig` input.
    pub fn passes_through(&self, field: &str) -> bool {
        let mut passthroughs = self.component.task_config_passthroughs.iter();
        passthrough::group_of(field)
            .is_some_and(|group| passthroughs.any(|own| own.field() == group))
    }
}

impl Pipeline {
    /// The tasks that run a pod, each after those that it needs. It fails only past a limit.
    pub fn outline(&self) -> Result<Vec<TaskOutline<'_>>, Problems> {
        let (mut tasks, mut pending) = (Vec::new(), vec![(self.root_path(), None, &self.root)]);
        for _ in 0..=MAX_CALLS {
            let Some((path, name, component)) = pending.pop() else { return Ok(tasks) };
            if let Some((executor, container)) = self.pod_container(component) {
                tasks.push(TaskOutline { path, executor, container, component });
                continue;
            }
            for (task, spec) in self.tasks_of(name).rev() {
                let name = spec.component_ref.as_ref().map(|component| component.name.as_str());
                pending.extend(
                    self.component(name)
                        .map(|component| (child_path(&path, task), name, component)),
                );
            }
        }
        Err(too_many_calls())
    }

    /// A root that is no DAG is the pipeline's only task.
    pub(crate) fn root_path(&self) -> String {
        if matches!(self.root.implementation, Some(Implementation::Dag(_))) { "" } else { "root" }
            .to_owned()
    }

    /// The label and the executor of a component that is no DAG.
    pub(crate) fn executor_of<'p>(
        &'p self,
        component: &'p ComponentSpec,
    ) -> Option<(&'p str, &'p Executor)> {
        let Some(Implementation::ExecutorLabel(label)) = &component.implementation else {
            return None;
        };
        Some((label, self.executors.get(label)?.spec.as_ref()?))
    }

    /// The label and the container of a component that runs a pod.
    pub(crate) fn pod_container<'p>(
        &'p self,
        component: &'p ComponentSpec,
    ) -> Option<(&'p str, &'p PipelineContainerSpec)> {
        let (label, Executor::Container(container)) = self.executor_of(component)? else {
            return None;
        };
        (![CREATE_CLAIM_IMAGE, DELETE_CLAIM_IMAGE].contains(&container.image.as_str()))
            .then_some((label, container))
    }
}

pub(crate) fn child_path(parent: &str, task: &str) -> String {
    if parent.is_empty() { task.to_owned() } else { format!("{parent}/{task}") }
}
