//! Where a value comes from, and who reads it.

use kfpod_driver::placeholder;
use kfpod_spec::parameters_of;
use kfpod_types::InputParameterSpec;
use kfpod_types::ml_pipelines::parameter_type::ParameterTypeEnum as Type;
use kfpod_types::ml_pipelines::pipeline_deployment_config::PipelineContainerSpec;
use kfpod_types::ml_pipelines::task_inputs_spec::input_parameter_spec::Kind;
use kfpod_types::prost::Message;
use kfpod_types::prost_types::value::Kind as Constant;

use super::draft::{Component, Draft, TaskId};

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
        for &task in self.members(dag) {
            let arguments =
                self.tasks[task].arguments().filter(|(_, value)| value.as_input() == Some(input));
            reads.extend(arguments.map(|(name, _)| Read::Argument(task, name.clone())));
            let is_in_config = self.config(task).is_some_and(|config| {
                parameters_of(config).iter().any(|(_, value)| value.as_input() == Some(input))
                    || mentions(config, input)
            });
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

/// Whether a placeholder or a condition anywhere in the message may name the input. A wrong yes only
/// leaves a fault unrepaired.
pub(super) fn mentions(message: &impl Message, name: &str) -> bool {
    let text = String::from_utf8_lossy(&message.encode_to_vec()).into_owned();
    [format!("['{name}']"), format!("[\"{name}\"]")].iter().any(|quoted| text.contains(quoted))
}

/// The inputs that a text's placeholders name.
pub(super) fn inputs_in(text: &str) -> impl Iterator<Item = &str> {
    placeholder::expressions(text).filter_map(placeholder::input_name)
}

pub(super) fn placeholder_of(input: &str) -> String {
    format!("{{{{$.inputs.parameters['{input}']}}}}")
}

pub(super) fn text_of(value: &InputParameterSpec) -> Option<&str> {
    match &value.as_constant().filter(|_| value.parameter_expression_selector.is_empty())?.kind {
        Some(Constant::StringValue(text)) => Some(text),
        _ => None,
    }
}

pub(super) fn words(container: &PipelineContainerSpec) -> impl Iterator<Item = &String> {
    container.command.iter().chain(&container.args)
}

macro_rules! driver_fields {
    ($container:ident, $($mut:tt)?) => {{
        let mut fields = vec![("image", &$($mut)? $container.image)];
        if let Some(resources) = &$($mut)? $container.resources {
            fields.push(("cpu-limit", &$($mut)? resources.resource_cpu_limit));
            fields.push(("cpu-request", &$($mut)? resources.resource_cpu_request));
            fields.push(("memory-limit", &$($mut)? resources.resource_memory_limit));
            fields.push(("memory-request", &$($mut)? resources.resource_memory_request));
            if let Some(accelerator) = &$($mut)? resources.accelerator {
                fields.push(("accelerator-type", &$($mut)? accelerator.resource_type));
                fields.push(("accelerator-count", &$($mut)? accelerator.resource_count));
            }
        }
        fields
    }};
}

/// The image and the resources, which KFP's driver fills in, each with a name for people.
pub(super) fn driver_fields(container: &PipelineContainerSpec) -> Vec<(&'static str, &String)> {
    driver_fields!(container,)
}

pub(super) fn driver_fields_mut(
    container: &mut PipelineContainerSpec,
) -> Vec<(&'static str, &mut String)> {
    driver_fields!(container, mut)
}
