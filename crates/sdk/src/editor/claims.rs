//! Tasks that make and delete persistent volume claims.

use std::collections::BTreeMap;

use kfpod_k8s::validate;
use kfpod_stock::pod::{CREATE_CLAIM_IMAGE, DELETE_CLAIM_IMAGE};
use kfpod_types::InputParameterSpec;
use kfpod_types::ml_pipelines::component_inputs_spec::ParameterSpec;
use kfpod_types::ml_pipelines::parameter_type::ParameterTypeEnum as Type;
use kfpod_types::ml_pipelines::pipeline_task_spec::CachingOptions;
use kfpod_types::ml_pipelines::task_inputs_spec::input_parameter_spec::Kind;
use kfpod_types::ml_pipelines::{
    ComponentSpec, PipelineTaskInfo, PipelineTaskSpec, TaskInputsSpec, component_outputs_spec,
};
use serde_json::{Map, Value, json};

use super::Editor;
use super::graph::Graph;
use crate::config::volumes::mode_names;
use crate::{AccessMode, Backend, Error, Param};

/// A claim for [`Editor::create_claim`] to make: Python's `CreatePVC`.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct CreateClaim {
    arguments: BTreeMap<&'static str, Param>,
    annotations: Map<String, Value>,
}

impl CreateClaim {
    /// A claim with a random name. `size` is a quantity, such as `5Gi`.
    pub fn new(access_modes: impl IntoIterator<Item = AccessMode>, size: impl Into<Param>) -> Self {
        let claim = Self { arguments: BTreeMap::new(), annotations: Map::new() };
        claim.with("access_modes", json!(mode_names(access_modes))).with("size", size)
    }

    /// Gives it this name.
    pub fn name(self, name: impl Into<Param>) -> Self {
        self.with("pvc_name", name)
    }

    /// Names it with a random id and this suffix.
    pub fn name_suffix(self, suffix: impl Into<Param>) -> Self {
        self.with("pvc_name_suffix", suffix)
    }

    /// Names its storage class. The empty name means no class at all.
    pub fn storage_class(self, name: impl Into<Param>) -> Self {
        self.with("storage_class_name", name)
    }

    /// Binds it to an existing persistent volume.
    pub fn volume_name(self, name: impl Into<Param>) -> Self {
        self.with("volume_name", name)
    }

    /// Fills it from an object with `apiGroup`, `kind` and `name`, such as a snapshot.
    pub fn data_source(self, source: impl Into<Param>) -> Self {
        self.with("data_source", source)
    }

    /// Annotates it.
    pub fn annotation(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.annotations.insert(key.into(), value.into().into());
        let annotations = Value::Object(self.annotations.clone());
        self.with("annotations", annotations)
    }

    fn with(mut self, input: &'static str, value: impl Into<Param>) -> Self {
        self.arguments.insert(input, value.into());
        self
    }
}

impl Editor {
    /// Adds a task to the pipeline's top level that makes a claim. Returns the claim's name, for
    /// [`Config::claim`](crate::Config::claim).
    pub fn create_claim(&mut self, task: &str, claim: CreateClaim) -> Result<Param, Error> {
        let mut component = component(&[
            ("access_modes", Type::List, false),
            ("annotations", Type::Struct, true),
            ("data_source", Type::Struct, true),
            ("pvc_name", Type::String, true),
            ("pvc_name_suffix", Type::String, true),
            ("size", Type::String, false),
            ("storage_class_name", Type::String, true),
            ("volume_name", Type::String, true),
        ]);
        let inputs = &mut component.input_definitions.get_or_insert_default().parameters;
        inputs.entry("storage_class_name".to_owned()).or_default().default_value = Some("".into());
        let name = component_outputs_spec::ParameterSpec {
            parameter_type: Type::String.into(),
            ..Default::default()
        };
        component
            .output_definitions
            .get_or_insert_default()
            .parameters
            .insert("name".to_owned(), name);
        self.add_task(task, component, CREATE_CLAIM_IMAGE, claim.arguments, &[])?;
        Ok(Param::output(task, "name"))
    }

    /// Adds a task to the pipeline's top level that deletes a claim once the top-level tasks in
    /// `after` have ended: Python's `DeletePVC`.
    pub fn delete_claim(
        &mut self,
        task: &str,
        claim: impl Into<Param>,
        after: &[&str],
    ) -> Result<(), Error> {
        let component = component(&[("pvc_name", Type::String, false)]);
        self.add_task(
            task,
            component,
            DELETE_CLAIM_IMAGE,
            [("pvc_name", claim.into())].into(),
            after,
        )
    }

    fn add_task(
        &mut self,
        name: &str,
        component: ComponentSpec,
        image: &str,
        arguments: BTreeMap<&str, Param>,
        after: &[&str],
    ) -> Result<(), Error> {
        let mut graph = Graph::of(&self.pipeline);
        validate::dns_label(name).map_err(|violation| Error::Task(violation.to_string()))?;
        if graph.task(&None, name).is_some() {
            return Err(Error::Task(format!("the pipeline already has a task {name:?}")));
        }
        let mut dependent_tasks: Vec<String> = after.iter().map(ToString::to_string).collect();
        for Param(argument) in arguments.values() {
            dependent_tasks.extend(
                producer(&graph, argument)
                    .map_err(|reason| Error::Attach(vec![(name.to_owned(), reason)]))?,
            );
        }
        dependent_tasks.sort();
        dependent_tasks.dedup();
        if let Some(missing) =
            dependent_tasks.iter().find(|needed| graph.task(&None, needed).is_none())
        {
            return Err(Error::Task(format!("the pipeline's top level has no task {missing:?}")));
        }

        let parameters =
            arguments.into_iter().map(|(input, Param(value))| (input.to_owned(), value)).collect();
        let task = PipelineTaskSpec {
            task_info: Some(PipelineTaskInfo { name: name.to_owned() }),
            inputs: Some(TaskInputsSpec { parameters, ..Default::default() }),
            dependent_tasks,
            caching_options: Some(CachingOptions { enable_cache: true, ..Default::default() }),
            ..Default::default()
        };
        graph.add_task(name, task, component, image)?;
        self.commit(graph.into_edits(), Backend::default(), false).map(drop)
    }
}

/// The top-level task whose output an argument is, if it is one.
fn producer(graph: &Graph, argument: &InputParameterSpec) -> Result<Option<String>, String> {
    match &argument.kind {
        Some(Kind::ComponentInputParameter(name)) => {
            let inputs = graph.component(&None).and_then(|root| root.input_definitions.as_ref());
            inputs
                .and_then(|inputs| inputs.parameters.get(name))
                .map(|_| None)
                .ok_or_else(|| format!("the pipeline has no input {name:?}"))
        }
        Some(Kind::TaskOutputParameter(output)) => {
            let (task, key) = (&output.producer_task, &output.output_parameter_key);
            let outputs = graph
                .callee(&None, task)
                .and_then(|callee| graph.component(&Some(callee))?.output_definitions.as_ref());
            let declared = outputs.and_then(|outputs| outputs.parameters.get(key));
            declared.map(|_| Some(task.clone())).ok_or_else(|| {
                format!("no top-level task {task:?} has an output parameter {key:?}")
            })
        }
        _ => Ok(None),
    }
}

/// A component with these inputs: name, type, and whether it is optional.
fn component(inputs: &[(&str, Type, bool)]) -> ComponentSpec {
    let mut component = ComponentSpec::default();
    component.input_definitions.get_or_insert_default().parameters.extend(inputs.iter().map(
        |&(name, declared, is_optional)| {
            (
                name.to_owned(),
                ParameterSpec {
                    parameter_type: declared.into(),
                    is_optional,
                    ..Default::default()
                },
            )
        },
    ));
    component
}
