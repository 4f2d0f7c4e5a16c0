//! One run of a task that has a container.

use std::rc::Rc;

use kfpod_driver::{Diagnostic, Resolved, Values, placeholder};
use kfpod_types::kfp_kubernetes::pvc_mount::PvcReference;
use kfpod_types::ml_pipelines::component_spec::Implementation;
use kfpod_types::ml_pipelines::parameter_type::ParameterTypeEnum as Type;
use kfpod_types::ml_pipelines::pipeline_deployment_config::PipelineContainerSpec;
use kfpod_types::ml_pipelines::task_inputs_spec::input_parameter_spec::Kind;
use kfpod_types::{FieldPath, InputParameterSpec, KubernetesExecutorConfig, Segment};

use super::scope::{Bindings, Scope};
use super::{Call, run_value};
use crate::arguments::input_type;
use crate::{Cause, Pipeline, Problem, names, paths};

/// What a task does on Kubernetes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Action {
    /// It runs a pod.
    RunPod,
    /// It makes a persistent volume claim.
    CreateClaim,
    /// It deletes one.
    DeleteClaim,
}

/// One iteration of a task, with its inputs resolved.
///
/// As [`Values`], it resolves the references and placeholders of its own config.
#[derive(Debug)]
pub struct Task<'p> {
    pub(crate) pipeline: &'p Pipeline,
    pub(crate) scope: Rc<Scope<'p>>,
    pub(crate) call: Call<'p>,
    pub(crate) inputs: Bindings<'p>,
    pub(crate) label: &'p str,
    pub(crate) container: &'p PipelineContainerSpec,
    pub(crate) claim_name: Option<Resolved>,
}

impl<'p> Task<'p> {
    /// The task names from the root, with iterations in brackets: `for-loop-2[0]/train`.
    pub fn path(&self) -> &str {
        &self.call.path
    }

    /// What it does.
    pub fn action(&self) -> Action {
        match self.container.image.as_str() {
            "argostub/createpvc" => Action::CreateClaim,
            "argostub/deletepvc" => Action::DeleteClaim,
            _ => Action::RunPod,
        }
    }

    /// Whether it is in a branch that is known not to run, or in a loop over no items. The values
    /// that come into such a branch count as unknown.
    pub fn is_ruled_out(&self) -> bool {
        self.call.is_ruled_out
    }

    /// Whether other iterations of it can run at the same time.
    pub fn is_parallel(&self) -> bool {
        self.call.is_parallel
    }

    /// The label of its executor.
    pub fn executor(&self) -> &'p str {
        self.label
    }

    /// Its container as it is written, and that field.
    pub fn container_spec(&self) -> (FieldPath, &'p PipelineContainerSpec) {
        (paths::container(self.label), self.container)
    }

    /// Its whole Kubernetes config as it is written, and that field.
    pub fn config(&self) -> Option<(FieldPath, &'p KubernetesExecutorConfig)> {
        self.pipeline.configs.get(self.label).map(|config| (paths::config(self.label), config))
    }

    /// One of the task's own inputs, which is what a placeholder names.
    pub fn own_input(&self, name: &str) -> Result<&Resolved, String> {
        let inputs = &self.inputs.parameters;
        let missing = || {
            format!(
                "the task has no input {name:?}{}",
                names::suggestion(name, inputs.keys().copied())
            )
        };
        inputs.get(name).map(|bound| &bound.value).ok_or_else(missing)
    }

    /// Whether the declarations show that one of its own inputs is no string, whatever its value.
    pub fn input_is_never_text(&self, name: &str) -> bool {
        let source_type = || {
            let argument = self.call.argument(name)?;
            let dag = self.pipeline.component(self.call.dag)?;
            match (argument.kind.as_ref()?, dag.implementation.as_ref()?) {
                _ if !argument.parameter_expression_selector.is_empty() => None,
                (Kind::ComponentInputParameter(input), _) => {
                    dag.input_definitions.as_ref()?.parameters.get(input).map(input_type)
                }
                (Kind::TaskOutputParameter(output), Implementation::Dag(dag)) => {
                    let producer = dag.tasks.get(&output.producer_task)?.component_ref.as_ref()?;
                    let outputs =
                        &self.pipeline.component(Some(&producer.name))?.output_definitions;
                    Some(
                        outputs
                            .as_ref()?
                            .parameters
                            .get(&output.output_parameter_key)?
                            .parameter_type(),
                    )
                }
                _ => None,
            }
        };
        // A string input turns any value into text.
        self.call.input(name).map(input_type) != Some(Type::String)
            && source_type()
                .is_some_and(|source| !matches!(source, Type::String | Type::Unspecified))
    }

    /// Where the value of one of the task's own inputs is written.
    pub fn origin_of_input(&self, name: &str) -> Option<FieldPath> {
        self.inputs.parameters.get(name)?.origin.as_deref().cloned()
    }

    /// Its own field in the pipeline.
    pub fn field(&self) -> FieldPath {
        self.call.field()
    }

    /// From a field of its config, and a place `within` that field's value, to the pipeline's field
    /// for it. The second path is where the value is written, if that is elsewhere.
    pub fn locate_setting(
        &self,
        path: &FieldPath,
        within: &FieldPath,
    ) -> (FieldPath, Option<FieldPath>) {
        let field = paths::config(self.label).join(path);
        let parameter =
            self.pipeline.configs.get(self.label).and_then(|config| parameter_at(config, path));
        if parameter.as_ref().is_some_and(|parameter| parameter.as_constant().is_some()) {
            return (field.field("runtimeValue").field("constant").join(within), None);
        }
        let origin = parameter.and_then(|reference| self.scope.origin(&reference));
        (field.join(within), origin.map(|origin| FieldPath::clone(&origin).join(within)))
    }

    pub(crate) fn problem(&self, diagnostic: &Diagnostic) -> Problem {
        let (path, origin) = self.locate_setting(&diagnostic.path, &diagnostic.within);
        let problem = Problem::new(
            diagnostic.severity,
            Cause::Value(diagnostic.code),
            path,
            &diagnostic.message,
        );
        Problem { origin, ..problem.of_task(self.path()) }
    }
}

/// The parameter that a field holds, in the current spelling or as a claim's deprecated one.
#[allow(deprecated)]
fn parameter_at(config: &KubernetesExecutorConfig, path: &FieldPath) -> Option<InputParameterSpec> {
    if let [_, Segment::Index(index), Segment::Field(name)] = path.segments()
        && name == "componentInputParameter"
        && let Some(PvcReference::ComponentInputParameter(input)) =
            &config.pvc_mount.get(*index)?.pvc_reference
    {
        return Some(InputParameterSpec::input(input));
    }
    config
        .parameters()
        .into_iter()
        .find(|(field, _)| field == path)
        .map(|(_, parameter)| parameter.clone())
}

impl Values for Task<'_> {
    fn input(&self, name: &str) -> Result<Resolved, String> {
        self.scope.input(name)
    }

    fn task_output(&self, task: &str, key: &str) -> Result<Resolved, String> {
        self.scope.task_output(task, key)
    }

    fn placeholder(&self, expression: &str) -> Result<Option<Resolved>, String> {
        let Some(name) = placeholder::input_name(expression) else {
            return Ok(run_value(expression, self.call.name));
        };
        // The SDK adds no task input for a placeholder in a config, so the DAG's inputs count too.
        let of_dag = || {
            self.scope
                .input(name)
                .or_else(|_| self.scope.input(name.trim_start_matches("pipelinechannel--")))
        };
        self.own_input(name).cloned().or_else(|reason| of_dag().map_err(|_| reason)).map(Some)
    }
}
