//! A task, seen as a call of its component.

use kfpod_spec::{Spec, TaskPath, paths};
use kfpod_types::FieldPath;
use kfpod_types::ml_pipelines::component_inputs_spec::ParameterSpec;
use kfpod_types::ml_pipelines::{ComponentSpec, PipelineTaskSpec};

/// One call of a component.
#[derive(Clone, Debug)]
pub(crate) struct Call<'p> {
    pub(crate) path: TaskPath,
    pub(crate) name: &'p str,
    /// The component whose DAG holds the task.
    pub(crate) dag: Option<&'p str>,
    /// The root is called by no task.
    pub(crate) spec: Option<&'p PipelineTaskSpec>,
    /// The component whose inputs and outputs it has. A stock backend can give it those of another.
    pub(crate) component_name: Option<&'p str>,
    pub(crate) component: &'p ComponentSpec,
    /// It is in a branch that is known not to run, or in a loop over no items.
    pub(crate) is_skipped: bool,
    /// It is in a branch whose condition is known only at run time.
    pub(crate) is_undecided: bool,
    /// Other iterations of it can run at the same time.
    pub(crate) is_parallel: bool,
    /// It, or a DAG above it, has a retry policy.
    pub(crate) has_retries: bool,
}

impl<'p> Call<'p> {
    pub(super) fn root(pipeline: &'p Spec) -> Self {
        Self {
            path: pipeline.root_path(),
            name: "root",
            dag: None,
            spec: None,
            component_name: None,
            component: pipeline.root(),
            is_skipped: false,
            is_undecided: false,
            is_parallel: false,
            has_retries: false,
        }
    }

    pub(crate) fn field(&self) -> FieldPath {
        if self.spec.is_some() { paths::task(self.dag, self.name) } else { paths::component(None) }
    }

    /// The component that it names, whose executor it runs.
    pub(crate) fn own_component(&self, pipeline: &'p Spec) -> Option<&'p ComponentSpec> {
        self.spec.map_or(Some(self.component), |spec| pipeline.callee(spec))
    }

    pub(crate) fn argument_field(&self, name: &str) -> FieldPath {
        paths::argument(self.dag, self.name, name)
    }

    pub(crate) fn input(&self, name: &str) -> Option<&'p ParameterSpec> {
        self.component.input_definitions.as_ref()?.parameters.get(name)
    }

    pub(crate) fn argument(&self, name: &str) -> Option<&'p kfpod_types::InputParameterSpec> {
        self.spec?.inputs.as_ref()?.parameters.get(name)
    }

    pub(crate) fn passes_constant(&self, name: &str) -> bool {
        self.argument(name).is_some_and(|spec| spec.as_constant().is_some())
    }
}
