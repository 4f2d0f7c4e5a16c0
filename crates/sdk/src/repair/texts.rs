//! The texts of a task, and the inputs that they name.

use kfpod_driver::placeholder;
use kfpod_spec::parameters_of;
use kfpod_types::ml_pipelines::pipeline_deployment_config::PipelineContainerSpec;
use kfpod_types::prost::Message;
use kfpod_types::prost_types::value::Kind as Constant;
use kfpod_types::{InputParameterSpec, KubernetesExecutorConfig};

/// The inputs that a placeholder or a condition anywhere in the message may name. One too many only
/// leaves a fault unrepaired.
fn mentioned(message: &impl Message) -> Vec<String> {
    let text = String::from_utf8_lossy(&message.encode_to_vec()).into_owned();
    let names = [("['", "']"), ("[\"", "\"]")].into_iter().flat_map(|(open, close)| {
        text.split(open).skip(1).filter_map(move |rest| Some(rest.split_once(close)?.0.to_owned()))
    });
    names.collect()
}

pub(super) fn mentions(message: &impl Message, name: &str) -> bool {
    mentioned(message).iter().any(|own| own == name)
}

/// The inputs of its DAG that a task's config names, as a whole value or in a text.
pub(super) fn inputs_of_config(config: &KubernetesExecutorConfig) -> Vec<String> {
    let whole = parameters_of(config)
        .into_iter()
        .filter_map(|(_, value)| value.as_input().map(str::to_owned));
    whole.chain(mentioned(config)).collect()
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
