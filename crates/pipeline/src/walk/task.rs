//! One run of a task that has a container.

use std::sync::Arc;

use kfpod_driver::{Diagnostic, Resolved};
use kfpod_spec::{Spec, TaskKind, TaskPath, paths};
use kfpod_types::ml_pipelines::parameter_type::ParameterTypeEnum as Type;
use kfpod_types::ml_pipelines::pipeline_deployment_config::PipelineContainerSpec;
use kfpod_types::ml_pipelines::task_inputs_spec::input_parameter_spec::Kind;
use kfpod_types::{FieldPath, InputParameterSpec, KubernetesExecutorConfig};

use super::Call;
use super::scope::{Bindings, Scope};
use crate::{Problem, Violation};

/// One iteration of a task, with its inputs resolved.
#[derive(Debug)]
pub(crate) struct Task<'p> {
    pub(crate) pipeline: &'p Spec,
    pub(crate) scope: Arc<Scope<'p>>,
    pub(crate) call: Call<'p>,
    pub(crate) inputs: Bindings<'p>,
    /// Its executor's.
    pub(crate) label: &'p str,
    pub(crate) container: &'p PipelineContainerSpec,
    pub(crate) claim_name: Option<Resolved>,
}

impl<'p> Task<'p> {
    pub(crate) fn path(&self) -> &TaskPath {
        &self.call.path
    }

    pub(crate) fn kind(&self) -> TaskKind {
        TaskKind::of_container(self.container)
    }

    /// Its whole Kubernetes config, as it is written.
    pub(crate) fn config(&self) -> Option<&'p KubernetesExecutorConfig> {
        self.pipeline.configs().get(self.label)
    }

    /// One of the task's own inputs, which is what a placeholder names.
    pub(crate) fn own_input(&self, name: &str) -> Result<&Resolved, String> {
        let inputs = &self.inputs.parameters;
        let missing = || {
            format!(
                "the task has no input {name:?}{}",
                kfpod_spec::suggestion(name, inputs.keys().copied())
            )
        };
        inputs.get(name).map(|bound| &bound.value).ok_or_else(missing)
    }

    /// The value of an input, if it is known and is a string with something in it.
    pub(crate) fn known_text(&self, name: &str) -> Option<&str> {
        let Resolved::Value(value) = &self.inputs.parameters.get(name)?.value else { return None };
        value.as_str().filter(|text| !text.is_empty())
    }

    pub(crate) fn has_invalid_input(&self, name: &str) -> bool {
        self.inputs.parameters.get(name).is_some_and(|bound| bound.is_invalid)
    }

    /// Whether the declarations show that one of its own inputs is no string, whatever its value.
    pub(crate) fn input_is_never_text(&self, name: &str) -> bool {
        let source_type = || {
            let argument = self
                .call
                .argument(name)
                .filter(|spec| spec.parameter_expression_selector.is_empty())?;
            match argument.kind.as_ref()? {
                Kind::ComponentInputParameter(input) => {
                    let inputs =
                        self.pipeline.component(self.call.dag)?.input_definitions.as_ref()?;
                    Some(inputs.parameters.get(input)?.declared_type())
                }
                Kind::TaskOutputParameter(output) => {
                    let producer =
                        self.pipeline.dag(self.call.dag)?.tasks.get(&output.producer_task)?;
                    let outputs = self.pipeline.callee(producer)?.output_definitions.as_ref()?;
                    Some(outputs.parameters.get(&output.output_parameter_key)?.declared_type())
                }
                _ => None,
            }
        };
        // A string input turns any value into text.
        self.call.input(name).is_none_or(|input| input.declared_type() != Type::String)
            && source_type()
                .is_some_and(|source| !matches!(source, Type::String | Type::Unspecified))
    }

    /// Where the value of one of the task's own inputs is written.
    pub(crate) fn origin_of_input(&self, name: &str) -> Option<FieldPath> {
        self.inputs.parameters.get(name)?.origin.as_deref().cloned()
    }

    pub(crate) fn config_parameters(&self) -> &'p [(FieldPath, InputParameterSpec)] {
        self.pipeline.config_parameters(self.label)
    }

    /// From a field of its config, and a place `within` that field's value, to the pipeline's field
    /// for it. The second path is where the value is written, if that is elsewhere.
    pub(crate) fn locate_setting(
        &self,
        path: &FieldPath,
        within: &FieldPath,
    ) -> (FieldPath, Option<FieldPath>) {
        let field = paths::config(self.label).join(path);
        let parameter =
            self.config_parameters().iter().find(|(field, _)| field == path).map(|(_, spec)| spec);
        if parameter.is_some_and(|parameter| parameter.as_constant().is_some()) {
            return (field.field("runtimeValue").field("constant").join(within), None);
        }
        let origin = parameter.and_then(|reference| self.scope.origin(reference));
        (field.join(within), origin.map(|origin| FieldPath::clone(&origin).join(within)))
    }

    pub(crate) fn problem(&self, diagnostic: &Diagnostic) -> Problem {
        let (path, origin) = self.locate_setting(&diagnostic.path, &diagnostic.within);
        Problem::new(
            diagnostic.severity,
            Violation::value(diagnostic.code, &diagnostic.message),
            path,
        )
        .with_origin(origin)
        .of_task(self.path())
    }
}
