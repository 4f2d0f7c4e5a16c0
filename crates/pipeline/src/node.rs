//! The nodes of a run, and their edges.

use kfpod_spec::{TaskKind, TaskPath};
use kfpod_stock::Feature;
use kfpod_types::FieldPath;
use kfpod_types::ml_pipelines::PipelineTaskSpec;

use crate::Run;
use crate::walk::Step;

/// A task of a run, or one iteration of a loop.
#[derive(Clone, Copy)]
pub struct Node<'r> {
    run: &'r Run,
    step: &'r Step<'r>,
}

impl Run {
    /// Every node, after those above it and those that it waits for. What the arguments skip is here too.
    ///
    /// ```
    /// use kfpod_pipeline::{Arguments, Pipeline, Site};
    ///
    /// let pipeline = Pipeline::read(
    ///     b"
    /// root: {dag: {tasks: {a: {componentRef: {name: step}}, b: {componentRef: {name: step}, dependentTasks: [a]}}}}
    /// components: {step: {executorLabel: step}}
    /// deploymentSpec: {executors: {step: {container: {image: trainer}}}}
    /// ",
    /// )?;
    /// let run = pipeline.compose(&Arguments::default(), Site::default())?;
    /// let last = run.nodes().last().unwrap();
    /// assert_eq!(*last.waits_for().next().unwrap().path(), "a");
    /// assert_eq!(last.argo_name(), "root.b");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn nodes(&self) -> impl Iterator<Item = Node<'_>> {
        self.walk().steps.iter().map(|step| Node { run: self, step })
    }
}

impl<'r> Node<'r> {
    /// Its path. An iteration's is its loop's, with brackets.
    pub fn path(self) -> &'r TaskPath {
        &self.step.call.path
    }

    /// What it is. An iteration has the kind of its loop.
    pub fn kind(self) -> TaskKind {
        let kind = |task| self.run.pipeline().kind_of(self.step.call.name, task);
        self.task().map_or(TaskKind::Pipeline, kind)
    }

    /// Whether it is an iteration, and its parent the loop.
    pub fn is_iteration(self) -> bool {
        self.step.is_iteration
    }

    /// Whether it is known not to run.
    pub fn is_skipped(self) -> bool {
        self.step.call.is_skipped || self.step.is_taken == Some(false)
    }

    /// The task as it is written.
    pub fn task(self) -> Option<&'r PipelineTaskSpec> {
        self.step.call.spec
    }

    /// That task's field in the pipeline.
    pub fn field(self) -> FieldPath {
        self.step.call.field()
    }

    /// The loop, iteration, branch, exit handler or inner pipeline that holds it.
    pub fn parent(self) -> Option<Self> {
        self.step.parent.map(|index| self.at(index))
    }

    /// The nodes with the same parent that end before it starts, or whose outputs it takes.
    pub fn waits_for(self) -> impl Iterator<Item = Self> {
        self.step.waits_for.iter().map(move |index| self.at(*index))
    }

    /// The name of its node in the Workflow's status, after the Workflow's own name and a dot.
    pub fn argo_name(self) -> String {
        let release = self.run.site().backend().unwrap_or_default();
        let is_hook = release.has(Feature::ExitHooks)
            && self.task().is_some_and(PipelineTaskSpec::ignores_upstream_failure);
        let above = self.parent().map_or_else(|| "root".to_owned(), Self::argo_name);
        let name = self.step.call.name;
        match (self.path().rsplit_once('['), self.waits_for().next()) {
            (Some((_, index)), _) if self.is_iteration() => {
                let index = index.trim_end_matches(']');
                format!("{above}.iteration-iterations({index}:{index}).iteration-item")
            }
            (_, Some(before)) if is_hook => format!("{}.onExit.{name}", before.argo_name()),
            _ => format!("{above}.{name}"),
        }
    }

    fn at(self, index: usize) -> Self {
        Self { run: self.run, step: &self.run.walk().steps[index] }
    }
}
