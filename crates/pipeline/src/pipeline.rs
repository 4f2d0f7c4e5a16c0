//! A pipeline that has been read.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use kfpod_document::{Fault, Text};
use kfpod_types::ml_pipelines::component_spec::Implementation;
use kfpod_types::ml_pipelines::pipeline_deployment_config::ExecutorSpec;
use kfpod_types::ml_pipelines::{
    ComponentSpec, DagSpec, PipelineConfig, PipelineSpec, PipelineTaskSpec, WorkspaceConfig,
};
use kfpod_types::{FieldPath, InputParameterSpec, KubernetesExecutorConfig};

use crate::Argument;
use crate::read::Source;

/// A compiled pipeline whose components, executors and dependencies all exist and hold no cycle.
#[derive(Debug)]
pub struct Pipeline {
    /// Its `root` and `deployment_spec` are moved to the fields below.
    pub(crate) spec: PipelineSpec,
    pub(crate) root: ComponentSpec,
    pub(crate) executors: BTreeMap<String, ExecutorSpec>,
    pub(crate) configs: BTreeMap<String, KubernetesExecutorConfig>,
    /// Each config's parameters, which every iteration of its tasks looks through.
    pub(crate) config_parameters: BTreeMap<String, Vec<(FieldPath, InputParameterSpec)>>,
    pub(crate) pipeline_config: PipelineConfig,
    /// The values that a `PipelineJob` gives the inputs.
    pub(crate) job_inputs: BTreeMap<String, Argument>,
    /// For each DAG, its tasks with every one after those that it needs.
    pub(crate) task_order: BTreeMap<Option<String>, Vec<String>>,
    pub(crate) unknown_fields: Vec<Fault>,
    /// The string fields that hold an unquoted number or boolean.
    pub(crate) non_strings: Vec<FieldPath>,
    pub(crate) source: Source,
}

impl Pipeline {
    /// The pipeline's name. It can be empty.
    pub fn name(&self) -> &str {
        self.spec.pipeline_info.as_ref().map_or("", |info| &info.name)
    }

    /// Gives it the values of a run, as a `PipelineJob` has them.
    #[must_use]
    pub fn with_inputs(mut self, values: serde_json::Map<String, serde_json::Value>) -> Self {
        self.job_inputs.extend(values.into_iter().map(|(name, value)| (name, value.into())));
        self
    }

    /// Whether the run or the job that holds it gives this input a value.
    pub fn has_job_input(&self, name: &str) -> bool {
        self.job_inputs.contains_key(name)
    }

    /// The component of this name, or the root component for `None`.
    pub fn component(&self, name: Option<&str>) -> Option<&ComponentSpec> {
        name.map_or(Some(&self.root), |name| self.spec.components.get(name))
    }

    /// The root component, then every other with its name.
    pub fn components(&self) -> impl Iterator<Item = (Option<&str>, &ComponentSpec)> {
        let named =
            self.spec.components.iter().map(|(name, component)| (Some(name.as_str()), component));
        std::iter::once((None, &self.root)).chain(named)
    }

    /// The executors' labels.
    pub fn executors(&self) -> impl Iterator<Item = &str> {
        self.executors.keys().map(String::as_str)
    }

    /// The Kubernetes configs, by their executors' labels.
    pub fn configs(&self) -> &BTreeMap<String, KubernetesExecutorConfig> {
        &self.configs
    }

    /// The fields of the file that the schema lacks. They are otherwise ignored.
    pub fn unknown_fields(&self) -> &[Fault] {
        &self.unknown_fields
    }

    /// The text that was read, which for an archive is that of the pipeline in it. A binary
    /// pipeline has none.
    pub fn text(&self) -> Option<&Text> {
        self.source.text()
    }

    /// The bytes of [`Self::text`] that hold a field, or else the nearest field above it.
    ///
    /// Paths that start with `platforms` are the platform spec's, and all others the pipeline spec's.
    pub fn locate(&self, path: &FieldPath) -> Option<Range<usize>> {
        self.source.locate(path)
    }

    pub(crate) fn workspace(&self) -> Option<&WorkspaceConfig> {
        self.pipeline_config.workspace.as_ref()
    }

    pub(crate) fn dag(&self, component: Option<&str>) -> Option<&DagSpec> {
        dag_of(self.component(component)?)
    }

    pub(crate) fn callee(&self, task: &PipelineTaskSpec) -> Option<&ComponentSpec> {
        self.spec.components.get(&task.component_ref.as_ref()?.name)
    }

    /// The tasks of a component's DAG, each after those that it needs.
    pub(crate) fn tasks_of<'p>(
        &'p self,
        component: Option<&str>,
    ) -> impl DoubleEndedIterator<Item = (&'p str, &'p PipelineTaskSpec)> + use<'p> {
        let (dag, order) =
            (self.dag(component), self.task_order.get(&component.map(str::to_owned)));
        order
            .into_iter()
            .flatten()
            .filter_map(move |name| Some((name.as_str(), dag?.tasks.get(name)?)))
    }

    /// The components that the root reaches, each after those that it calls, by their tasks' names.
    pub(crate) fn depth_first(&self) -> Vec<(Option<&str>, &ComponentSpec)> {
        type Order<'p> = Vec<(Option<&'p str>, &'p ComponentSpec)>;
        fn visit<'p>(
            pipeline: &'p Pipeline,
            name: Option<&'p str>,
            seen: &mut HashSet<&'p str>,
            order: &mut Order<'p>,
        ) {
            let tasks = pipeline.dag(name).into_iter().flat_map(|dag| dag.tasks.values());
            for callee in tasks.filter_map(|task| task.component_ref.as_ref()) {
                if seen.insert(&callee.name) {
                    visit(pipeline, Some(&callee.name), seen, order);
                }
            }
            order.extend(pipeline.component(name).map(|component| (name, component)));
        }
        let mut order = Vec::new();
        visit(self, None, &mut HashSet::new(), &mut order);
        order
    }
}

/// The tasks of the DAG that have ended when this one starts.
pub(crate) fn tasks_before<'d>(dag: &'d DagSpec, task: &str) -> HashSet<&'d str> {
    let upstream =
        |task: &str| dag.tasks.get(task).into_iter().flat_map(PipelineTaskSpec::upstream_tasks);
    let (mut ended, mut pending) = (HashSet::new(), Vec::from_iter(upstream(task)));
    while let Some(task) = pending.pop() {
        if ended.insert(task) {
            pending.extend(upstream(task));
        }
    }
    ended
}

pub(crate) fn dag_of(component: &ComponentSpec) -> Option<&DagSpec> {
    match &component.implementation {
        Some(Implementation::Dag(dag)) => Some(dag),
        _ => None,
    }
}
