//! Composes each task's pod, once, for every command. [`layers`] builds a pod, as its author meant
//! it or through the [`stages`](crate::stages) of a stock release.

pub(crate) mod claim;
pub(crate) mod command;
mod composer;
pub(crate) mod container;
pub(crate) mod executor_input;
pub(crate) mod layers;
pub(crate) mod passthrough;
mod policy;
mod resources;
mod task_pod;

use std::collections::HashSet;

use kfpod_driver::{Options, Severity};
use kfpod_policy::SitePolicy;
use kfpod_stock::Release;

pub(crate) use composer::{Composer, Filled, State};
pub use policy::SystemPod;
pub(crate) use task_pod::origin_in;
pub use task_pod::{Layer, Origin, TaskClaim, TaskPod};

use crate::stages::{self, Workflow};
use crate::walk::{Action, Budget, Task, Walk};
use crate::{Arguments, Pipeline, Problem, Problems, Stage, WorkLimit};

/// How to compose the pods of a [`Run`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ComposeOptions {
    /// Composes the pods that this stock release creates. Unset, they are as their author meant them.
    pub backend: Option<Release>,
    /// The operator's defaults.
    pub defaults: Options,
    /// The namespace of the run.
    pub namespace: Option<String>,
    /// The site policy. What breaks its conditions is among each pod's problems.
    pub policy: Option<SitePolicy>,
    /// Leaves out each container's command and arguments, which can be large. Their problems are still found.
    pub without_commands: bool,
    /// Stops the run before the crate's own limits do.
    pub work_limit: Option<WorkLimit>,
}

/// One run of a pipeline, with every task's inputs resolved. It composes pods as they are asked for.
///
/// ```
/// use kfpod_pipeline::{Arguments, ComposeOptions, Layer, Pipeline};
/// use kfpod_types::FieldPath;
///
/// let pipeline = Pipeline::read(
///     b"
/// root: {dag: {tasks: {train: {componentRef: {name: comp-train}}}}}
/// components: {comp-train: {executorLabel: exec-train}}
/// deploymentSpec: {executors: {exec-train: {container: {image: trainer}}}}
/// ---
/// platforms: {kubernetes: {deploymentSpec: {executors: {exec-train: {activeDeadlineSeconds: 60}}}}}
/// ",
/// )?;
/// let run = pipeline.compose(&Arguments::default(), ComposeOptions::default())?;
/// let train = run.pods().next().unwrap();
/// let origin = train.origin(&FieldPath::default().field("spec").field("activeDeadlineSeconds"));
/// assert_eq!(origin.layer, Layer::Config);
/// assert!(pipeline.locate(&origin.path).is_some());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Run<'p> {
    pub(crate) pipeline: &'p Pipeline,
    pub(crate) options: ComposeOptions,
    pub(crate) workflow: Option<Workflow<'p>>,
    pub(crate) walk: Walk<'p>,
    pub(crate) claims: Vec<TaskClaim>,
    pub(crate) claim_names: HashSet<String>,
}

impl Pipeline {
    /// Follows the pipeline's values through its DAGs. It fails only on a bad argument, or past a
    /// limit: every other problem is in the result.
    pub fn compose(
        &self,
        arguments: &Arguments,
        options: ComposeOptions,
    ) -> Result<Run<'_>, Problems> {
        let workflow = options.backend.map(|release| Workflow::compile(self, release));
        let walk = self.walk(arguments, workflow.as_ref(), options.work_limit.as_ref())?;
        let mut run = Run {
            pipeline: self,
            options,
            workflow,
            walk,
            claims: Vec::new(),
            claim_names: HashSet::new(),
        };
        run.claims = claim::all(&run);
        run.claim_names =
            run.claims.iter().filter_map(|made| made.claim.metadata.name.clone()).collect();
        if let Some(workflow) = &run.workflow {
            let problems = stages::of_run(&run, workflow);
            run.walk.problems.extend(problems);
            run.walk.problems.iter_mut().for_each(|problem| on_backend(problem, false));
            run.walk.skipped_problems.iter_mut().for_each(|problem| on_backend(problem, true));
        }
        Ok(run)
    }
}

impl<'p> Run<'p> {
    /// The pipeline that runs.
    pub fn pipeline(&self) -> &'p Pipeline {
        self.pipeline
    }

    /// How its pods are composed.
    pub fn options(&self) -> &ComposeOptions {
        &self.options
    }

    /// The problems that belong to no one pod or claim.
    pub fn problems(&self) -> impl Iterator<Item = &Problem> {
        self.walk.problems.iter().chain(&self.walk.skipped_problems)
    }

    /// The workspace's claim, and those of the `CreatePVC` tasks.
    pub fn claims(&self) -> &[TaskClaim] {
        &self.claims
    }

    /// The claims that `DeletePVC` tasks delete, where their names are known. Each has only its name.
    pub fn deleted_claims(&self) -> impl Iterator<Item = TaskClaim> {
        self.tasks(Action::DeleteClaim).filter_map(claim::deleted)
    }

    /// A pod for each iteration of each task, after those that it needs. A task that the arguments
    /// skip has one too.
    pub fn pods(&self) -> impl Iterator<Item = TaskPod> {
        let limit = self.options.work_limit.as_ref();
        self.tasks(Action::RunPod)
            .take_while(move |_| !limit.is_some_and(WorkLimit::is_reached))
            .map(move |task| self.pod(task, self.workflow.as_ref(), &mut Budget::within(limit)))
    }

    /// The same pods as their author meant them, whatever the backend.
    pub fn intended_pods(&self) -> impl Iterator<Item = TaskPod> {
        self.tasks(Action::RunPod).map(|task| self.pod(task, None, &mut Budget::default()))
    }

    pub(crate) fn pod(
        &self,
        task: &Task<'p>,
        workflow: Option<&Workflow>,
        budget: &mut Budget,
    ) -> TaskPod {
        layers::compose(Composer::new(self, task, workflow, budget))
    }

    pub(crate) fn tasks(&self, action: Action) -> impl Iterator<Item = &Task<'p>> {
        self.walk.tasks.iter().filter(move |task| task.action() == action)
    }
}

/// What no stage claimed is found by KFP's driver, and no run fails in a branch that it skips.
pub(crate) fn on_backend(problem: &mut Problem, is_skipped: bool) {
    if problem.severity == Severity::Error {
        let stage = *problem.stage.get_or_insert(Stage::Driver);
        if is_skipped && stage >= Stage::Driver {
            *problem = problem.clone().only_when("it takes this branch, which these inputs skip");
        }
    }
}
