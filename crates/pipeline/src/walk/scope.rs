//! What the tasks of one run of one DAG can refer to.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use kfpod_driver::{Resolved, Values};
use kfpod_types::ml_pipelines::task_inputs_spec::input_parameter_spec::Kind;
use kfpod_types::{FieldPath, InputParameterSpec};

use crate::names;

/// A value, and where in the file it is written.
#[derive(Clone, Debug)]
pub(crate) struct Bound {
    pub(crate) value: Resolved,
    pub(crate) origin: Option<Rc<FieldPath>>,
    /// The value could not be resolved, and a problem says why.
    pub(crate) is_invalid: bool,
}

impl Bound {
    pub(crate) fn written_at(value: Resolved, origin: FieldPath) -> Self {
        Self { origin: Some(Rc::new(origin)), ..value.into() }
    }
}

/// What is known of an artifact before the run.
#[derive(Clone, Debug, Default)]
pub(crate) struct Artifact {
    pub(crate) is_in_workspace: bool,
}

impl From<Resolved> for Bound {
    fn from(value: Resolved) -> Self {
        Self { value, origin: None, is_invalid: false }
    }
}

/// The inputs or the outputs of one call of a component.
#[derive(Clone, Debug, Default)]
pub(crate) struct Bindings<'p> {
    pub(crate) parameters: BTreeMap<&'p str, Bound>,
    /// The artifacts that are present.
    pub(crate) artifacts: BTreeMap<&'p str, Artifact>,
}

#[derive(Debug)]
pub(crate) struct Ended<'p> {
    pub(crate) outputs: Bindings<'p>,
    /// Its condition is known to be false.
    pub(crate) is_skipped: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Scope<'p> {
    /// The DAG's component. The root has no name.
    pub(crate) dag: Option<&'p str>,
    pub(crate) inputs: Bindings<'p>,
    pub(crate) ended: RefCell<HashMap<&'p str, Ended<'p>>>,
}

impl Scope<'_> {
    pub(crate) fn origin(&self, spec: &InputParameterSpec) -> Option<Rc<FieldPath>> {
        match spec.kind.as_ref()? {
            Kind::ComponentInputParameter(name) => {
                self.inputs.parameters.get(name.as_str())?.origin.clone()
            }
            Kind::TaskOutputParameter(output) => {
                let ended = self.ended.borrow();
                ended
                    .get(output.producer_task.as_str())?
                    .outputs
                    .parameters
                    .get(output.output_parameter_key.as_str())?
                    .origin
                    .clone()
            }
            _ => None,
        }
    }

    /// Looks into the outputs of a task that has ended.
    pub(crate) fn with_outputs<T>(
        &self,
        task: &str,
        read: impl FnOnce(&Bindings) -> Result<T, String>,
    ) -> Result<T, String> {
        let ended = self.ended.borrow();
        let producer =
            ended.get(task).ok_or_else(|| format!("{} has no task {task:?}", self.name()))?;
        read(&producer.outputs)
    }

    pub(crate) fn name(&self) -> String {
        self.dag.map_or_else(
            || "the pipeline".to_owned(),
            |dag| format!("the enclosing DAG {}", dag.escape_debug()),
        )
    }
}

impl Values for Scope<'_> {
    fn input(&self, name: &str) -> Result<Resolved, String> {
        let inputs = &self.inputs.parameters;
        inputs.get(name).map(|bound| bound.value.clone()).ok_or_else(|| {
            // Forwarded names are so alike that a suggestion would mislead.
            let hint = if name.starts_with("pipelinechannel--") {
                "; the SDK did not forward the value into it".to_owned()
            } else {
                names::suggestion(name, inputs.keys().copied())
            };
            format!("{} has no input {name:?}{hint}", self.name())
        })
    }

    fn task_output(&self, task: &str, key: &str) -> Result<Resolved, String> {
        self.with_outputs(task, |outputs| {
            let value = outputs.parameters.get(key).map(|bound| bound.value.clone());
            value.ok_or_else(|| {
                format!(
                    "the task {task:?} has no output {key:?}{}",
                    names::suggestion(key, outputs.parameters.keys().copied())
                )
            })
        })
    }
}
