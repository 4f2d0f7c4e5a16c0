//! A pipeline that has been read.

use std::collections::BTreeMap;
use std::ops::Range;

use kfpod_types::document::Text;
use kfpod_types::ml_pipelines::pipeline_deployment_config::ExecutorSpec;
use kfpod_types::ml_pipelines::{ComponentSpec, PipelineSpec, WorkspaceConfig};
use kfpod_types::{Fault, FieldPath, KubernetesExecutorConfig};

use crate::read::Source;
use crate::{Argument, paths};

/// A compiled pipeline whose components, executors and dependencies all exist and hold no cycle.
#[derive(Debug)]
pub struct Pipeline {
    /// Its `root` and `deployment_spec` are moved to the fields below.
    pub(crate) spec: PipelineSpec,
    pub(crate) root: ComponentSpec,
    pub(crate) executors: BTreeMap<String, ExecutorSpec>,
    pub(crate) configs: BTreeMap<String, KubernetesExecutorConfig>,
    pub(crate) workspace: Option<WorkspaceConfig>,
    /// The values that a `PipelineJob` gives the inputs.
    pub(crate) job_inputs: BTreeMap<String, Argument>,
    /// For each DAG, its tasks with every one after those that it needs.
    pub(crate) task_order: BTreeMap<Option<String>, Vec<String>>,
    pub(crate) unknown_fields: Vec<Fault>,
    pub(crate) source: Source,
}

impl Pipeline {
    /// The pipeline's name. It can be empty.
    pub fn name(&self) -> &str {
        self.spec.pipeline_info.as_ref().map_or("", |info| &info.name)
    }

    /// The component of this name, or the root component for `None`.
    #[doc(hidden)]
    pub fn component(&self, name: Option<&str>) -> Option<&ComponentSpec> {
        name.map_or(Some(&self.root), |name| self.spec.components.get(name))
    }

    /// The root component, then every other with its name.
    #[doc(hidden)]
    pub fn components(&self) -> impl Iterator<Item = (Option<&str>, &ComponentSpec)> {
        let named =
            self.spec.components.iter().map(|(name, component)| (Some(name.as_str()), component));
        std::iter::once((None, &self.root)).chain(named)
    }

    /// The executors' labels.
    #[doc(hidden)]
    pub fn executors(&self) -> impl Iterator<Item = &str> {
        self.executors.keys().map(String::as_str)
    }

    /// Each Kubernetes config, with its executor's label and its own field.
    #[doc(hidden)]
    pub fn configs(&self) -> impl Iterator<Item = (&str, FieldPath, &KubernetesExecutorConfig)> {
        self.configs.iter().map(|(label, config)| (label.as_str(), paths::config(label), config))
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
}
