//! The tasks of a pipeline as they are written, with no values.

use kfpod_stock::pod::{CREATE_CLAIM_IMAGE, DELETE_CLAIM_IMAGE};
use kfpod_types::ml_pipelines::component_spec::Implementation;
use kfpod_types::ml_pipelines::pipeline_deployment_config::PipelineContainerSpec;
use kfpod_types::ml_pipelines::pipeline_deployment_config::executor_spec::Spec as Executor;
use kfpod_types::ml_pipelines::{ComponentSpec, PipelineTaskSpec};

use crate::{Spec, TaskPath, passthrough};

/// How many calls of a component loops and shared DAGs may multiply into.
pub const MAX_CALLS: usize = 200_000;

/// A pipeline is past [`MAX_CALLS`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("its loops and inner pipelines multiply past the limit of {MAX_CALLS} task runs")]
pub struct TooManyCalls;

/// What a task is, in its author's terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TaskKind {
    /// It runs a container in a pod.
    Pod,
    /// A `dsl.importer`.
    Importer,
    /// A `CreatePVC`.
    CreateClaim,
    /// A `DeletePVC`.
    DeleteClaim,
    /// A `dsl.ParallelFor`.
    Loop,
    /// A `dsl.If`, `dsl.Elif` or `dsl.Else`, or the group that the SDK puts around them.
    Branch,
    /// The body of a `dsl.ExitHandler`.
    ExitHandler,
    /// An inner pipeline.
    Pipeline,
}

impl TaskKind {
    /// The kind of a task with this container.
    pub fn of_container(container: &PipelineContainerSpec) -> Self {
        match container.image.as_str() {
            CREATE_CLAIM_IMAGE => Self::CreateClaim,
            DELETE_CLAIM_IMAGE => Self::DeleteClaim,
            _ => Self::Pod,
        }
    }
}

/// A task that runs a pod, once for all of its iterations.
#[derive(Clone, Debug)]
pub struct TaskOutline<'p> {
    /// The task names from the root, without iterations.
    pub path: TaskPath,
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

impl Spec {
    /// The tasks that run a pod, each after those that it needs. It fails only past a limit.
    pub fn outline(&self) -> Result<Vec<TaskOutline<'_>>, TooManyCalls> {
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
                    self.component(name).map(|component| (path.child(task), name, component)),
                );
            }
        }
        Err(TooManyCalls)
    }

    /// A root that is no DAG is the pipeline's only task.
    pub fn root_path(&self) -> TaskPath {
        if matches!(self.root.implementation, Some(Implementation::Dag(_))) { "" } else { "root" }
            .into()
    }

    /// The kind of the task with this name.
    pub fn kind_of(&self, name: &str, task: &PipelineTaskSpec) -> TaskKind {
        match self.callee(task).and_then(|callee| self.executor_of(callee)) {
            _ if task.iterator.is_some() => TaskKind::Loop,
            Some((_, Executor::Container(container))) => TaskKind::of_container(container),
            Some((_, Executor::Importer(_))) => TaskKind::Importer,
            _ if task.condition().is_some() || name.starts_with("condition-branches-") => {
                TaskKind::Branch
            }
            _ if name.starts_with("exit-handler-") => TaskKind::ExitHandler,
            _ => TaskKind::Pipeline,
        }
    }

    /// The label and the executor of a component that is no DAG.
    pub fn executor_of<'p>(
        &'p self,
        component: &'p ComponentSpec,
    ) -> Option<(&'p str, &'p Executor)> {
        let Some(Implementation::ExecutorLabel(label)) = &component.implementation else {
            return None;
        };
        Some((label, self.executors.get(label)?.spec.as_ref()?))
    }

    /// The container of an executor.
    pub fn container(&self, label: &str) -> Option<&PipelineContainerSpec> {
        if let Executor::Container(container) = self.executors.get(label)?.spec.as_ref()? {
            Some(container)
        } else {
            None
        }
    }

    /// The label and the container of a component that runs a pod.
    pub fn pod_container<'p>(
        &'p self,
        component: &'p ComponentSpec,
    ) -> Option<(&'p str, &'p PipelineContainerSpec)> {
        let (label, Executor::Container(container)) = self.executor_of(component)? else {
            return None;
        };
        (TaskKind::of_container(container) == TaskKind::Pod).then_some((label, container))
    }
}
