//! The values that a user gives for one run, and their declared types.

use std::collections::BTreeMap;

use kfpod_document::{Node, Text};
use kfpod_driver::Resolved;
use kfpod_spec::{Spec, TaskPath, dag_of};
use kfpod_types::ml_pipelines::parameter_type::ParameterTypeEnum as Type;
use kfpod_types::ml_pipelines::{ComponentSpec, component_inputs_spec};
use serde_json::Value;

use crate::Error;

/// A value that is read by the type of the input or output that it is for.
#[derive(Clone, Debug, PartialEq)]
pub struct Argument {
    /// How it was typed. A string takes this, so that `1.10` stays `1.10`.
    text: Option<String>,
    json: Value,
}

impl Argument {
    /// Text from a command line: a string as it is, and any other type as JSON.
    pub fn text(text: impl Into<String>) -> Self {
        Value::String(text.into()).into()
    }

    pub(crate) fn read(&self, declared: Type) -> Result<Resolved, String> {
        let value = match (&self.json, declared) {
            (Value::Null, _) => return Ok(Resolved::Null),
            (json, Type::String) => {
                let text = self.text.clone().or_else(|| Resolved::from(json.clone()).to_text());
                return Ok(Value::from(text).into());
            }
            (json, Type::Unspecified) => json.clone(),
            (Value::String(text), _) => parse(text).unwrap_or_else(|| self.json.clone()),
            (json, _) => json.clone(),
        };
        let resolved = Resolved::from(value);
        let Resolved::Value(value) = &resolved else { return Ok(resolved) };
        let (fits, expected) = match declared {
            Type::NumberInteger => (value.is_i64(), "a whole number"),
            Type::NumberDouble => (value.is_number(), "a number"),
            Type::Boolean => (value.is_boolean(), "true or false"),
            Type::List => (value.is_array(), "a JSON list"),
            Type::Struct | Type::TaskFinalStatus | Type::TaskConfig => {
                (value.is_object(), "a JSON object")
            }
            Type::String | Type::Unspecified => (true, ""),
        };
        if fits { Ok(resolved) } else { Err(format!("expected {expected}, found {}", self.json)) }
    }
}

/// JSON, or what a Python user types instead: `True`, `None`, `['a']`, `007`.
fn parse(text: &str) -> Option<Value> {
    let text = text.trim();
    let number = || text.parse().ok().and_then(serde_json::Number::from_f64).map(Value::Number);
    let yaml = || Some(Text::decode(text.as_bytes()).ok()?.documents().ok()?.first()?.to_json());
    serde_json::from_str(text)
        .ok()
        .or_else(number)
        .or_else(|| if text == "None" { Some(Value::Null) } else { yaml() })
}

impl From<Value> for Argument {
    fn from(json: Value) -> Self {
        Self { text: json.as_str().map(str::to_owned), json }
    }
}

impl From<&Node> for Argument {
    fn from(node: &Node) -> Self {
        Self { text: node.as_text().map(str::to_owned), json: node.to_json() }
    }
}

/// What is known of one run: the pipeline's inputs, and its tasks' outputs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Arguments {
    fallbacks: BTreeMap<String, Argument>,
    inputs: BTreeMap<String, Argument>,
    outputs: BTreeMap<(String, String), Argument>,
}

impl Arguments {
    /// A value that several pipelines share. It goes to one that has this input and gets no other value for it.
    pub fn set_fallback_input(&mut self, name: impl Into<String>, value: impl Into<Argument>) {
        self.fallbacks.insert(name.into(), value.into());
    }

    /// Gives a pipeline input its value.
    pub fn set_input(&mut self, name: impl Into<String>, value: impl Into<Argument>) {
        self.inputs.insert(name.into(), value.into());
    }

    /// Gives a task's output its value. A path without brackets stands for every iteration.
    pub fn set_task_output(
        &mut self,
        task: impl Into<String>,
        key: impl Into<String>,
        value: impl Into<Argument>,
    ) {
        self.outputs.insert((task.into(), key.into()), value.into());
    }

    /// The arguments that name an input or an output of this pipeline, for when one set of them
    /// serves several pipelines.
    pub fn known_to(&self, pipeline: &Spec) -> Self {
        let mut known = self.clone();
        known.inputs.retain(|name, _| declared_input(pipeline, name).is_ok());
        known.outputs.retain(|(task, key), _| output_type(pipeline, task, key).is_ok());
        known
    }

    /// The inputs' names, then each output as `TASK.KEY`.
    pub fn names(&self) -> impl Iterator<Item = String> {
        self.inputs
            .keys()
            .cloned()
            .chain(self.outputs.keys().map(|(task, key)| format!("{task}.{key}")))
    }

    /// Reads each argument by its declared type. `of_run` are the inputs that the file gives.
    pub(crate) fn typed(
        &self,
        pipeline: &Spec,
        of_run: &BTreeMap<String, Argument>,
    ) -> Result<Typed, Error> {
        let mut typed = Typed::default();
        let mut faults = Vec::new();
        let of_job = of_run.iter().filter(|(name, _)| !self.inputs.contains_key(*name));
        let fallbacks = self.fallbacks.iter().filter(|(name, _)| {
            !self.inputs.contains_key(*name)
                && !of_run.contains_key(*name)
                && declared_input(pipeline, name).is_ok()
        });
        for (name, argument) in fallbacks.chain(of_job).chain(&self.inputs) {
            match read_input(pipeline, name, argument) {
                Ok(value) => _ = typed.inputs.insert(name.clone(), value),
                Err(fault) => faults.push(fault),
            }
        }
        for ((task, key), argument) in &self.outputs {
            let read = |declared| {
                argument.read(declared).map_err(|fault| format!("the output {task}.{key}: {fault}"))
            };
            match output_type(pipeline, task, key).and_then(read) {
                Ok(value) => {
                    _ = typed.outputs.entry(task.clone()).or_default().insert(key.clone(), value)
                }
                Err(fault) => faults.push(fault),
            }
        }
        if faults.is_empty() { Ok(typed) } else { Err(Error::Arguments(faults)) }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Typed {
    pub(crate) inputs: BTreeMap<String, Resolved>,
    outputs: BTreeMap<String, BTreeMap<String, Resolved>>,
}

impl Typed {
    pub(crate) fn output(&self, task: &TaskPath, key: &str) -> Option<&Resolved> {
        if self.outputs.is_empty() {
            return None;
        }
        let of = |task: &str| self.outputs.get(task)?.get(key);
        of(task).or_else(|| of(&task.without_iterations()))
    }
}

fn declared_input<'p>(
    pipeline: &'p Spec,
    name: &str,
) -> Result<&'p component_inputs_spec::ParameterSpec, String> {
    let inputs = pipeline.root().input_definitions.as_ref().map(|inputs| &inputs.parameters);
    inputs.and_then(|inputs| inputs.get(name)).ok_or_else(|| {
        let known = inputs.into_iter().flat_map(BTreeMap::keys).map(String::as_str);
        format!("the pipeline has no input {name:?}{}", kfpod_spec::suggestion(name, known))
    })
}

fn read_input(pipeline: &Spec, name: &str, argument: &Argument) -> Result<Resolved, String> {
    let input = declared_input(pipeline, name)?;
    let value = argument
        .read(input.declared_type())
        .map_err(|fault| format!("the input {name}: {fault}"))?;
    let literals: Vec<Resolved> = input.literals.iter().map(Resolved::from).collect();
    match value {
        Resolved::Null if !input.is_optional => {
            Err(format!("the input {name} is not optional, so it cannot be null"))
        }
        Resolved::Value(given)
            if !literals.is_empty() && !literals.contains(&Resolved::Value(given.clone())) =>
        {
            let allowed: Vec<String> = literals.iter().filter_map(Resolved::to_text).collect();
            Err(format!("the input {name}: {given} is not one of {}", allowed.join(", ")))
        }
        value => Ok(value),
    }
}

fn output_type(pipeline: &Spec, path: &str, key: &str) -> Result<Type, String> {
    let mut component: &ComponentSpec = pipeline.root();
    for name in TaskPath::from(path).without_iterations().split('/') {
        let tasks = dag_of(component).map(|dag| &dag.tasks);
        let called = tasks.and_then(|tasks| {
            pipeline.component(Some(&tasks.get(name)?.component_ref.as_ref()?.name))
        });
        component = called.ok_or_else(|| {
            let known = tasks.into_iter().flat_map(BTreeMap::keys).map(String::as_str);
            format!("the pipeline has no task {path:?}{}", kfpod_spec::suggestion(name, known))
        })?;
    }
    let outputs = component.output_definitions.as_ref().map(|outputs| &outputs.parameters);
    let output = outputs.and_then(|outputs| outputs.get(key)).ok_or_else(|| {
        let known = outputs.into_iter().flat_map(BTreeMap::keys).map(String::as_str);
        format!(
            "the task {path} has no output parameter {key:?}{}",
            kfpod_spec::suggestion(key, known)
        )
    })?;
    Ok(output.declared_type())
}
