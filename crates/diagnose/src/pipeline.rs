//! Reads the pipeline back from its Workflow.

use kfpod_pipeline::{Pipeline, Site};
use serde_json::{Value, json};

use crate::objects::Workflow;
use crate::run::RunObjects;
use crate::secrets::{MASK, Secrets};

impl RunObjects {
    /// The pipeline that the Workflow holds, with the run's values and with its secrets masked, and the
    /// run's site. `None` if it is not one that KFP 2 compiled, or is past kfpod's limits.
    pub(crate) fn pipeline(&self) -> Option<(Pipeline, Site)> {
        let backends = Vec::from_iter(self.release().map(|release| release.known()));
        let namespace =
            Some(self.workflow.metadata.namespace.clone()).filter(|name| !name.is_empty());
        let site = Site { backends, namespace, ..Site::default() };
        Some((read_back(&self.workflow)?, site.or_newest()))
    }
}

fn read_back(workflow: &Workflow) -> Option<Pipeline> {
    let mut spec =
        json!({"schemaVersion": "2.1.0", "pipelineInfo": {"name": workflow.metadata.name}});
    let (mut configs, mut inputs) = (json!({}), None);
    for step in workflow.spec.templates.iter().flat_map(|template| &template.dag.tasks) {
        let argument = |name| resolve(workflow, step.arguments.get(name)?);
        let Some(mut component) = argument("component").filter(Value::is_object) else { continue };
        let Some(task) = argument("task").filter(|task| task.get("componentRef").is_some()) else {
            spec["root"] = component;
            inputs = argument("runtime-config")
                .and_then(|own| own["parameterValues"].as_object().cloned());
            continue;
        };
        let name = task["componentRef"]["name"].as_str()?;
        // Components with equal containers share one entry, and so one label, but not their configs.
        let label = format!("exec-{}", name.strip_prefix("comp-").unwrap_or(name));
        for kind in ["container", "importer"] {
            if let Some(executor) = argument(kind) {
                spec["deploymentSpec"]["executors"][&label][kind] = executor;
                component["executorLabel"] = label.as_str().into();
            }
        }
        if let Some(config) = argument("kubernetes-config") {
            configs[&label] = config;
        }
        spec["components"][name] = component;
    }
    let platform = json!({"platforms": {"kubernetes": {"deploymentSpec": {"executors": configs}}}});
    let mut both =
        json!({"file": {"pipelineSpec": spec, "platformSpec": platform}, "inputs": inputs});
    Secrets::of(workflow).mask_json(&mut both);
    // A component's source has to stay valid Python, so a built-in name stands for the mask there.
    let executors = both.pointer_mut("/file/pipelineSpec/deploymentSpec/executors");
    for executor in
        executors.and_then(Value::as_object_mut).into_iter().flat_map(|all| all.values_mut())
    {
        let command = executor.pointer_mut("/container/command").and_then(Value::as_array_mut);
        if let Some(Value::String(source)) = command.and_then(|words| words.last_mut()) {
            *source = source.replace(MASK, "Ellipsis");
        }
    }
    let inputs = both["inputs"].as_object().cloned().unwrap_or_default();
    Some(Pipeline::read(both["file"].to_string().as_bytes()).ok()?.with_inputs(inputs))
}

/// An argument is JSON, or refers to it: in an annotation up to KFP 2.2, and in a parameter since.
fn resolve(workflow: &Workflow, argument: &str) -> Option<Value> {
    let named = |prefix| argument.strip_prefix(prefix)?.strip_suffix("}}");
    let text = match (named("{{workflow.parameters."), named("{{workflow.annotations.")) {
        (Some(name), _) => workflow.spec.arguments.get(name)?,
        (_, Some(name)) => workflow.metadata.annotations.get(name)?,
        _ => argument,
    };
    serde_json::from_str(text).ok()
}
