//! Where a value comes from, and who reads it.

use kfpod_types::InputParameterSpec;
use kfpod_types::ml_pipelines::parameter_type::ParameterTypeEnum as Type;
use kfpod_types::ml_pipelines::task_inputs_spec::input_parameter_spec::Kind;
use kfpod_types::prost_types::value::Kind as Constant;

use super::draft::{Component, Draft, TaskId};
use super::texts::{inputs_of_config, mentions};

/// A use of a DAG's input by one of its tasks.
pub(super) enum Read {
    /// It goes to the task's input of this name.
    Argument(TaskId, String),
    /// The task's Kubernetes config names it.
    Setting(TaskId),
}

impl<'p> Draft<'p> {
    pub(super) fn reads(&self, dag: Component<'p>, input: &str) -> Vec<Read> {
        let mut reads = Vec::new();
        for task in self.readers(dag, input) {
            let arguments =
                self.tasks[task].arguments().filter(|(_, value)| value.as_input() == Some(input));
            reads.extend(arguments.map(|(name, _)| Read::Argument(task, name.clone())));
            let is_in_config = self
                .config(task)
                .is_some_and(|config| inputs_of_config(config).iter().any(|own| own == input));
            reads.extend(is_in_config.then_some(Read::Setting(task)));
        }
        reads
    }

    /// Whether the task itself needs this argument: in its condition, as its list, in an f-string, or
    /// in its container.
    pub(super) fn needs_argument(&self, task: TaskId, name: &str) -> bool {
        let spec = &*self.tasks[task].spec;
        spec.list_input() == Some(name)
            || mentions(spec, name)
            || self.container(task).is_some_and(|own| mentions(own, name))
    }

    /// Whether some run has None for a value that a task of the DAG names.
    pub(super) fn may_be_none(&self, dag: Component<'p>, value: &InputParameterSpec) -> bool {
        let Some(name) = value.as_input() else {
            return value
                .as_constant()
                .is_some_and(|value| matches!(value.kind, Some(Constant::NullValue(_))));
        };
        let Some(input) = self.input(dag, name).filter(|input| input.default_value.is_none())
        else {
            return false;
        };
        let passes_none = |&caller: &TaskId| {
            let task = &self.tasks[caller];
            task.argument(name).map_or(input.is_optional, |value| self.may_be_none(task.dag, value))
        };
        if dag.is_none() { input.is_optional } else { self.callers(dag).iter().any(passes_none) }
    }

    /// The declared type of a whole input or output.
    pub(super) fn type_of(&self, dag: Component<'p>, value: &InputParameterSpec) -> Option<Type> {
        match value.kind.as_ref().filter(|_| value.parameter_expression_selector.is_empty())? {
            Kind::ComponentInputParameter(name) => Some(self.input(dag, name)?.declared_type()),
            Kind::TaskOutputParameter(output) => {
                let producer = self.original.dag(dag)?.tasks.get(&output.producer_task)?;
                let outputs = self.original.callee(producer)?.output_definitions.as_ref()?;
                Some(outputs.parameters.get(&output.output_parameter_key)?.declared_type())
            }
            _ => None,
        }
    }
}
