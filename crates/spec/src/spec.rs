//! A pipeline that has been read.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use kfpod_document::{Fault, Node, Text};
use kfpod_types::ml_pipelines::component_spec::Implementation;
use kfpod_types::ml_pipelines::pipeline_deployment_config::ExecutorSpec;
use kfpod_types::ml_pipelines::{
    ComponentSpec, DagSpec, PipelineConfig, PipelineSpec, PipelineTaskSpec, WorkspaceConfig,
};
use kfpod_types::{FieldPath, InputParameterSpec, KubernetesExecutorConfig};

use crate::file::File;
use crate::file::records::Record;
use crate::measure::Measures;

/// A compiled pipeline whose components, executors and dependencies all exist and hold no cycle.
#[derive(Debug)]
pub struct Spec {
    /// Its `root` and `deployment_spec` are moved to the fields below.
    pub(crate) message: PipelineSpec,
    pub(crate) root: ComponentSpec,
    pub(crate) executors: BTreeMap<String, ExecutorSpec>,
    pub(crate) configs: BTreeMap<String, KubernetesExecutorConfig>,
    /// Each config's parameters, which every iteration of its tasks looks through.
    pub(crate) config_parameters: BTreeMap<String, Vec<(FieldPath, InputParameterSpec)>>,
    pub(crate) pipeline_config: PipelineConfig,
    /// For each DAG, its tasks with every one after those that it needs.
    pub(crate) task_order: BTreeMap<Option<String>, Vec<String>>,
    pub(crate) unknown_fields: Vec<Fault>,
    pub(crate) non_strings: Vec<FieldPath>,
    pub(crate) file: File,
    pub(crate) measures: Measures,
}

impl Spec {
    /// The pipeline's name. It can be empty.
    pub fn name(&self) -> &str {
        self.message.pipeline_info.as_ref().map_or("", |info| &info.name)
    }

    /// Where its artifacts go. It is empty if the pipeline leaves that to the site.
    pub fn default_root(&self) -> &str {
        &self.message.default_pipeline_root
    }

    /// The file's `schemaVersion`.
    pub fn schema_version(&self) -> &str {
        &self.message.schema_version
    }

    /// The values that a `PipelineJob` or a run gives the inputs.
    pub fn run_inputs(&self) -> Vec<(&str, &Node)> {
        self.file.run_inputs()
    }

    /// The version or the run that holds it, if it came from KFP's API or from kubectl.
    pub fn record(&self) -> Option<&Record> {
        self.file.record.as_ref()
    }

    /// The component that a run calls.
    pub fn root(&self) -> &ComponentSpec {
        &self.root
    }

    /// The component of this name, or the root component for `None`.
    pub fn component(&self, name: Option<&str>) -> Option<&ComponentSpec> {
        name.map_or(Some(&self.root), |name| self.message.components.get(name))
    }

    /// The root component, then every other with its name.
    pub fn components(&self) -> impl Iterator<Item = (Option<&str>, &ComponentSpec)> {
        let named = self
            .message
            .components
            .iter()
            .map(|(name, component)| (Some(name.as_str()), component));
        std::iter::once((None, &self.root)).chain(named)
    }

    /// The executors, by their labels.
    pub fn executors(&self) -> &BTreeMap<String, ExecutorSpec> {
        &self.executors
    }

    /// The [parameters](crate::parameters_of) of an executor's config.
    pub fn config_parameters(&self, executor: &str) -> &[(FieldPath, InputParameterSpec)] {
        self.config_parameters.get(executor).map_or(&[], Vec::as_slice)
    }

    /// The settings of the whole run.
    pub fn pipeline_config(&self) -> &PipelineConfig {
        &self.pipeline_config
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
        self.file.text()
    }

    /// The bytes of [`Self::text`] that hold a field, or else the nearest field above it.
    ///
    /// Paths that start with `platforms` are the platform spec's, and all others the pipeline spec's.
    pub fn locate(&self, path: &FieldPath) -> Option<Range<usize>> {
        self.file.locate(path)
    }

    /// The value of a field, as it is written.
    pub fn find(&self, path: &FieldPath) -> Option<&Node> {
        self.file.find(path)
    }

    /// The string fields that hold an unquoted number or boolean.
    pub fn non_strings(&self) -> &[FieldPath] {
        &self.non_strings
    }

    /// The members of the archive around the file, and the index of the one that was read.
    pub fn archive(&self) -> Option<&(Vec<String>, usize)> {
        self.file.archive.as_ref()
    }

    /// The run's workspace, if it asks for one.
    pub fn workspace(&self) -> Option<&WorkspaceConfig> {
        self.pipeline_config.workspace.as_ref()
    }

    /// The DAG of a component, or the root's for `None`.
    pub fn dag(&self, component: Option<&str>) -> Option<&DagSpec> {
        dag_of(self.component(component)?)
    }

    /// The component that a task calls.
    pub fn callee(&self, task: &PipelineTaskSpec) -> Option<&ComponentSpec> {
        self.message.components.get(&task.component_ref.as_ref()?.name)
    }

    /// The tasks of a component's DAG, each after those that it needs.
    pub fn tasks_of<'p>(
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
    pub fn depth_first(&self) -> Vec<(Option<&str>, &ComponentSpec)> {
        type Order<'p> = Vec<(Option<&'p str>, &'p ComponentSpec)>;
        fn visit<'p>(
            pipeline: &'p Spec,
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
pub fn tasks_before<'d>(
    member: impl Fn(&str) -> Option<&'d PipelineTaskSpec>,
    task: &str,
) -> HashSet<&'d str> {
    let upstream = |task: &str| member(task).into_iter().flat_map(PipelineTaskSpec::upstream_tasks);
    let (mut ended, mut pending) = (HashSet::new(), Vec::from_iter(upstream(task)));
    while let Some(task) = pending.pop() {
        if ended.insert(task) {
            pending.extend(upstream(task));
        }
    }
    ended
}

/// The DAG of a component that has no executor.
pub fn dag_of(component: &ComponentSpec) -> Option<&DagSpec> {
    match &component.implementation {
        Some(Implementation::Dag(dag)) => Some(dag),
        _ => None,
    }
}
