//! Builds small pipelines, and looks into what they render to.

use kfpod_pipeline::{Argument, Arguments, Pipeline, Problems, RenderOptions, Rendering};
use serde_json::{Value, json};

/// A pipeline as JSON. Its component `echo` has the optional input `x`, which it puts in the
/// variable `X`, and the output `out`.
#[derive(Clone)]
pub(crate) struct Spec(pub(crate) Value);

impl Spec {
    pub(crate) fn new(inputs: Value, tasks: Value) -> Self {
        Self(json!({"pipelineSpec": {
            "pipelineInfo": {"name": "demo"},
            "root": dag(inputs, tasks),
            "components": {"echo": {
                "executorLabel": "echo",
                "inputDefinitions": {"parameters": {"x": {"isOptional": true}}},
                "outputDefinitions": {"parameters": {"out": {"parameterType": "STRING"}}},
            }},
            "deploymentSpec": {"executors": {"echo": {"container": {
                "image": "busybox",
                "env": [{"name": "X", "value": X}],
            }}}},
        }}))
    }

    /// One task, `a`, that gets the pipeline's input `x`.
    pub(crate) fn single(declaration: Value) -> Self {
        Self::new(json!({"x": declaration}), json!({"a": echo(input("x"))}))
    }

    /// Sets the field at a dotted path in the pipeline spec.
    pub(crate) fn set(mut self, path: &str, value: Value) -> Self {
        *path.split('.').fold(&mut self.0["pipelineSpec"], |at, key| &mut at[key]) = value;
        self
    }

    pub(crate) fn container(self, field: &str, value: Value) -> Self {
        self.set(&format!("deploymentSpec.executors.echo.container.{field}"), value)
    }

    pub(crate) fn kubernetes(mut self, platform: Value) -> Self {
        self.0["platformSpec"] = json!({"platforms": {"kubernetes": platform}});
        self
    }

    pub(crate) fn config(self, config: Value) -> Self {
        self.kubernetes(json!({"deploymentSpec": {"executors": {"echo": config}}}))
    }

    /// Each of `values` is `NAME=VALUE` or `TASK.KEY=VALUE`.
    pub(crate) fn try_render(
        &self,
        values: &[&str],
        options: &RenderOptions,
    ) -> Result<Rendering, Problems> {
        let mut arguments = Arguments::default();
        for (name, value) in values.iter().map(|value| value.split_once('=').unwrap()) {
            match name.split_once('.') {
                Some((task, key)) => arguments.set_task_output(task, key, Argument::text(value)),
                None => arguments.set_input(name, Argument::text(value)),
            }
        }
        Pipeline::read(self.0.to_string().as_bytes()).unwrap().render(&arguments, options)
    }

    #[track_caller]
    pub(crate) fn render(&self, values: &[&str]) -> Rendering {
        self.try_render(values, &RenderOptions::default()).unwrap()
    }

    /// The last pod.
    #[track_caller]
    pub(crate) fn pod(&self, values: &[&str]) -> Value {
        json!(self.render(values).pods.last().unwrap())
    }

    #[track_caller]
    pub(crate) fn main(&self, values: &[&str]) -> Value {
        self.pod(values)["spec"]["containers"][0].clone()
    }

    /// `PATH=X` for each pod, or only the path where the variable is left out.
    #[track_caller]
    pub(crate) fn runs(&self, values: &[&str]) -> Vec<String> {
        let describe = |pod: Value| {
            let path = pod["metadata"]["annotations"][Rendering::TASK].as_str().unwrap();
            let x = pod["spec"]["containers"][0]["env"][0]["value"].as_str();
            x.map_or(path.to_owned(), |x| format!("{path}={x}"))
        };
        self.render(values).pods.iter().map(|pod| describe(json!(pod))).collect()
    }

    #[track_caller]
    pub(crate) fn assert_refuses(&self, values: &[&str], message: &str) {
        let problems = self.try_render(values, &RenderOptions::default()).unwrap_err().to_string();
        assert!(problems.contains(message), "{problems}");
    }
}

pub(crate) const X: &str = "{{$.inputs.parameters['x']}}";

pub(crate) fn dag(inputs: Value, tasks: Value) -> Value {
    json!({"inputDefinitions": {"parameters": inputs}, "dag": {"tasks": tasks}})
}

pub(crate) fn call(component: &str, parameters: Value) -> Value {
    json!({"componentRef": {"name": component}, "inputs": {"parameters": parameters}})
}

pub(crate) fn echo(x: Value) -> Value {
    call("echo", json!({"x": x}))
}

pub(crate) fn with(mut object: Value, field: &str, value: Value) -> Value {
    object[field] = value;
    object
}

pub(crate) fn when(condition: &str, task: Value) -> Value {
    with(task, "triggerPolicy", json!({"condition": condition}))
}

pub(crate) fn typed(name: &str) -> Value {
    json!({"parameterType": name})
}

pub(crate) fn input(name: &str) -> Value {
    json!({"componentInputParameter": name})
}

pub(crate) fn constant(value: impl Into<Value>) -> Value {
    json!({"runtimeValue": {"constant": value.into()}})
}

pub(crate) fn output(task: &str, key: &str) -> Value {
    json!({"taskOutputParameter": {"producerTask": task, "outputParameterKey": key}})
}

pub(crate) fn unresolved(object: &Value) -> &Value {
    &object["metadata"]["annotations"][Rendering::UNRESOLVED]
}

/// Runs `loop[…]/a` for each item of the input `items`, with `x` as its argument.
pub(crate) fn looping(x: Value) -> Spec {
    let iterator = json!({"itemInput": "item", "items": {"inputParameter": "items"}});
    let task = with(call("body", json!({"items": input("items")})), "parameterIterator", iterator);
    Spec::new(json!({"items": {}}), json!({"loop": task}))
        .set("root.inputDefinitions.parameters.items", typed("LIST"))
        .set("components.body", dag(json!({"item": {}}), json!({"a": echo(x)})))
}
