//! Short ways to build the deeply nested [`InputParameterSpec`].

use crate::InputParameterSpec;
use crate::ml_pipelines::task_inputs_spec::input_parameter_spec::{Kind, TaskOutputParameterSpec};
use crate::ml_pipelines::{ValueOrRuntimeParameter, value_or_runtime_parameter::Value};

impl InputParameterSpec {
    /// A value that is written in the pipeline.
    pub fn constant(value: impl Into<prost_types::Value>) -> Self {
        let value = Some(Value::Constant(value.into()));
        Self::of(Kind::RuntimeValue(ValueOrRuntimeParameter { value }))
    }

    /// An input of the DAG that encloses the task.
    pub fn input(name: impl Into<String>) -> Self {
        Self::of(Kind::ComponentInputParameter(name.into()))
    }

    /// The output `key` of another task of the same DAG.
    pub fn task_output(task: impl Into<String>, key: impl Into<String>) -> Self {
        Self::of(Kind::TaskOutputParameter(TaskOutputParameterSpec {
            producer_task: task.into(),
            output_parameter_key: key.into(),
        }))
    }

    /// The value, if it is written in the pipeline.
    pub fn as_constant(&self) -> Option<&prost_types::Value> {
        match &self.kind {
            Some(Kind::RuntimeValue(ValueOrRuntimeParameter {
                value: Some(Value::Constant(value)),
            })) => Some(value),
            _ => None,
        }
    }

    fn of(kind: Kind) -> Self {
        Self { kind: Some(kind), ..Default::default() }
    }
}
