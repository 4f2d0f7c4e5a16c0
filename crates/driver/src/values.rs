//! The values that a config's parameters and placeholders refer to.

use std::collections::BTreeMap;

use kfpod_k8s::validate::quote;
use kfpod_types::InputParameterSpec;
use kfpod_types::ml_pipelines::task_inputs_spec::input_parameter_spec::Kind;
use kfpod_types::ml_pipelines::value_or_runtime_parameter;
use serde_json::Value;

use crate::placeholder;
use crate::resolved::{Resolved, Unknown};
use crate::selector::Selector;

/// Where a config's references lead. [`Parameters`] is a plain table of them.
///
/// An error is a message that says why the reference can never resolve.
pub trait Values {
    /// An input of the DAG that encloses the task.
    fn input(&self, name: &str) -> Result<Resolved, String>;

    /// An output of another task of that DAG.
    fn task_output(&self, task: &str, key: &str) -> Result<Resolved, String>;

    /// The value of `{{expression}}`, or `None` to leave it as text. By default only
    /// `$.inputs.parameters['NAME']` has one.
    fn placeholder(&self, expression: &str) -> Result<Option<Resolved>, String> {
        placeholder::input_name(expression).map(|name| self.input(name)).transpose()
    }

    /// Follows a reference and applies its selector. Placeholders in a constant are left for the
    /// caller to fill in.
    fn parameter(&self, spec: &InputParameterSpec) -> Result<Resolved, String> {
        use value_or_runtime_parameter::Value as Runtime;
        let no_source = || "names no constant, input or task output".to_owned();
        let whole = match spec.kind.as_ref().ok_or_else(no_source)? {
            Kind::ComponentInputParameter(name) => self.input(name)?,
            Kind::TaskOutputParameter(output) => {
                self.task_output(&output.producer_task, &output.output_parameter_key)?
            }
            Kind::TaskFinalStatus(status) => {
                let source = format!("the final status of {}", status.producer_task.escape_debug());
                Resolved::Unknown(Unknown::new(source, "unresolved-final-status"))
            }
            Kind::RuntimeValue(runtime) => match runtime.value.as_ref().ok_or_else(no_source)? {
                Runtime::Constant(value) => value.into(),
                #[allow(deprecated)]
                Runtime::ConstantValue(value) => value.into(),
                Runtime::RuntimeParameter(name) => self.input(name)?,
            },
        };
        Selector::read(&spec.parameter_expression_selector)?.apply(whole)
    }
}

/// Pipeline inputs and task outputs, by name.
///
/// An input also answers to the names that KFP forwards it under, such as `pipelinechannel--tag`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Parameters {
    inputs: BTreeMap<String, Resolved>,
    task_outputs: BTreeMap<String, BTreeMap<String, Resolved>>,
}

impl Parameters {
    /// Gives an input its value. Null leaves out the settings that use it.
    pub fn set_input(&mut self, name: impl Into<String>, value: Value) {
        self.inputs.insert(name.into(), value.into());
    }

    /// Gives a task's output its value.
    pub fn set_task_output(
        &mut self,
        task: impl Into<String>,
        key: impl Into<String>,
        value: Value,
    ) {
        self.task_outputs.entry(task.into()).or_default().insert(key.into(), value.into());
    }
}

impl Values for Parameters {
    fn input(&self, name: &str) -> Result<Resolved, String> {
        std::iter::successors(Some(name), |name| name.strip_prefix("pipelinechannel--"))
            .find_map(|name| self.inputs.get(name).cloned())
            .ok_or_else(|| format!("no value was given for the input {}", quote(name)))
    }

    fn task_output(&self, task: &str, key: &str) -> Result<Resolved, String> {
        let value = self.task_outputs.get(task).and_then(|outputs| outputs.get(key));
        value.cloned().ok_or_else(|| {
            format!("no value was given for the output {} of the task {}", quote(key), quote(task))
        })
    }
}
