//! Builds small pipelines, and looks into what they render to.

use kfpod_driver::k8s_openapi::api::core::v1::{PersistentVolumeClaim, Pod};
use kfpod_pipeline::violation::Claim;
use kfpod_pipeline::{
    Argument, Arguments, Error, Manifest, Pipeline, Problem, Selection, Site, TASK_ANNOTATION,
    UNRESOLVED_ANNOTATION, Violation,
};
use serde_json::{Value, json};

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Rendering {
    pub(crate) claims: Vec<PersistentVolumeClaim>,
    pub(crate) pods: Vec<Pod>,
    pub(crate) problems: Vec<Problem>,
}

#[derive(Default)]
pub(crate) struct Options {
    pub(crate) site: Site,
    pub(crate) selection: Selection,
}

pub(crate) fn render(
    pipeline: &Pipeline,
    arguments: &Arguments,
    options: &Options,
) -> Result<Rendering, Error> {
    let mut rendering = Rendering::default();
    let list = pipeline.compose(arguments, options.site.clone())?.render(
        &options.selection,
        |manifest, _| match manifest {
            Manifest::Claim(claim) => rendering.claims.push(*claim),
            Manifest::Pod(pod) => rendering.pods.push(*pod),
        },
    )?;
    Ok(Rendering { problems: list.problems, ..rendering })
}

/// A line for each problem, with its task, its field and its facts.
pub(crate) fn lines(error: &Error) -> String {
    let Error::Problems(problems) = error else { return error.to_string() };
    let line = |problem: &Problem| {
        let facts = match &problem.violation {
            Violation::Value { reason, .. }
            | Violation::Annotation { reason, .. }
            | Violation::Claim(Claim::Invalid(reason)) => reason.clone(),
            other => format!("{other:?}"),
        };
        format!(
            "task {}: {}: {facts}\n",
            problem.task.clone().unwrap_or_default(),
            problem.short_path()
        )
    };
    problems.iter().map(line).collect()
}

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
        options: &Options,
    ) -> Result<Rendering, Error> {
        let mut arguments = Arguments::default();
        for (name, value) in values.iter().map(|value| value.split_once('=').unwrap()) {
            match name.split_once('.') {
                Some((task, key)) => arguments.set_task_output(task, key, Argument::text(value)),
                None => arguments.set_input(name, Argument::text(value)),
            }
        }
        render(&Pipeline::read(self.0.to_string().as_bytes()).unwrap(), &arguments, options)
    }

    #[track_caller]
    pub(crate) fn render(&self, values: &[&str]) -> Rendering {
        self.try_render(values, &Options::default()).unwrap()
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
            let path = pod["metadata"]["annotations"][TASK_ANNOTATION].as_str().unwrap();
            let x = pod["spec"]["containers"][0]["env"][0]["value"].as_str();
            x.map_or(path.to_owned(), |x| format!("{path}={x}"))
        };
        self.render(values).pods.iter().map(|pod| describe(json!(pod))).collect()
    }

    #[track_caller]
    pub(crate) fn assert_refuses(&self, values: &[&str], message: &str) {
        let problems = lines(&self.try_render(values, &Options::default()).unwrap_err());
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
    &object["metadata"]["annotations"][UNRESOLVED_ANNOTATION]
}

/// Runs `loop[…]/a` for each item of the input `items`, with `x` as its argument.
pub(crate) fn looping(x: Value) -> Spec {
    let iterator = json!({"itemInput": "item", "items": {"inputParameter": "items"}});
    let task = with(call("body", json!({"items": input("items")})), "parameterIterator", iterator);
    Spec::new(json!({"items": {}}), json!({"loop": task}))
        .set("root.inputDefinitions.parameters.items", typed("LIST"))
        .set("components.body", dag(json!({"item": {}}), json!({"a": echo(x)})))
}
