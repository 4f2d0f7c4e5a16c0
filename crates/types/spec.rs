//! What the messages of a pipeline mean, where their fields do not say it directly.

use crate::ml_pipelines::parameter_iterator_spec::items_spec::Kind as Items;
use crate::ml_pipelines::parameter_type::ParameterTypeEnum as Type;
use crate::ml_pipelines::pipeline_task_spec::Iterator as Loop;
use crate::ml_pipelines::pipeline_task_spec::trigger_policy::TriggerStrategy;
use crate::ml_pipelines::task_inputs_spec::{input_artifact_spec, input_parameter_spec};
use crate::ml_pipelines::{PipelineTaskSpec, component_inputs_spec, component_outputs_spec};

/// Schema 2.0.0 has the type in another field, with other numbers.
fn declared_type(current: Type, deprecated: i32) -> Type {
    match (current, deprecated) {
        (Type::Unspecified, 1) => Type::NumberInteger,
        (Type::Unspecified, 2) => Type::NumberDouble,
        (Type::Unspecified, 3) => Type::String,
        (current, _) => current,
    }
}

#[allow(deprecated)]
impl component_inputs_spec::ParameterSpec {
    /// The input's type, in either schema's spelling.
    pub fn declared_type(&self) -> Type {
        declared_type(self.parameter_type(), self.r#type)
    }
}

#[allow(deprecated)]
impl component_outputs_spec::ParameterSpec {
    /// The output's type, in either schema's spelling.
    pub fn declared_type(&self) -> Type {
        declared_type(self.parameter_type(), self.r#type)
    }
}

impl PipelineTaskSpec {
    /// The CEL text that decides whether the task runs, if it is a branch such as `dsl.If`.
    pub fn condition(&self) -> Option<&str> {
        Some(self.trigger_policy.as_ref()?.condition.trim()).filter(|text| !text.is_empty())
    }

    /// The input that gets each item, if it is a loop over parameters.
    pub fn item_input(&self) -> Option<&str> {
        let Some(Loop::ParameterIterator(iterator)) = &self.iterator else { return None };
        Some(&iterator.item_input)
    }

    /// What such a loop runs over.
    pub fn items(&self) -> Option<&Items> {
        let Some(Loop::ParameterIterator(iterator)) = &self.iterator else { return None };
        iterator.items.as_ref()?.kind.as_ref()
    }

    /// Changes that. Any other task stays as it is.
    pub fn set_items(&mut self, items: Items) {
        if let Some(Loop::ParameterIterator(iterator)) = &mut self.iterator {
            iterator.items.get_or_insert_default().kind = Some(items);
        }
    }

    /// The argument that holds the loop's list, unless the list is written in the file.
    pub fn list_input(&self) -> Option<&str> {
        if let Items::InputParameter(name) = self.items()? { Some(name) } else { None }
    }

    /// Whether it also runs after a failure, as an exit task does.
    pub fn ignores_upstream_failure(&self) -> bool {
        let strategy = self.trigger_policy.as_ref().map(|policy| policy.strategy());
        strategy == Some(TriggerStrategy::AllUpstreamTasksCompleted)
    }

    /// The tasks of its DAG that it comes after, or whose outputs it takes. A name can repeat.
    pub fn upstream_tasks(&self) -> impl Iterator<Item = &str> {
        let parameters = self.inputs.iter().flat_map(|inputs| inputs.parameters.values());
        let parameters = parameters.filter_map(|parameter| match &parameter.kind {
            Some(input_parameter_spec::Kind::TaskOutputParameter(output)) => {
                Some(&output.producer_task)
            }
            _ => None,
        });
        let artifacts = self.inputs.iter().flat_map(|inputs| inputs.artifacts.values());
        let artifacts = artifacts.filter_map(|artifact| match &artifact.kind {
            Some(input_artifact_spec::Kind::TaskOutputArtifact(output)) => {
                Some(&output.producer_task)
            }
            _ => None,
        });
        self.dependent_tasks.iter().chain(parameters).chain(artifacts).map(String::as_str)
    }
}
