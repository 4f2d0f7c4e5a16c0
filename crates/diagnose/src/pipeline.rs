//! Reads the pipeline back from its Workflow, and lets `check` name the rule behind a cause.

use kfpod_check::Finding;
use kfpod_driver::Severity;
use kfpod_pipeline::{Arguments, Pipeline, Run, Site, Stage};
use kfpod_spec::TaskPath;
use serde_json::{Value, json};

use crate::cause::Cause;
use crate::objects::Workflow;
use crate::run::RunObjects;
use crate::secrets::Secrets;

impl RunObjects {
    /// The pipeline that the Workflow holds, with the run's values and release, and with its secrets masked.
    /// `None` if it is not
    /// one that KFP 2 compiled, or is past kfpod's limits.
    pub(crate) fn compose(&self) -> Option<Run> {
        let backends = Vec::from_iter(self.release().map(|release| release.known()));
        let namespace =
            Some(self.workflow.metadata.namespace.clone()).filter(|name| !name.is_empty());
        let site = Site { backends, namespace, ..Site::default() };
        read_back(&self.workflow)?.compose(&Arguments::default(), site.or_newest()).ok()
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

/// Gives a cause the rule and the help of the error that stops its task at the same stage.
pub(crate) fn explain(cause: &mut Cause, findings: &[Finding]) {
    let is_same = |found: &TaskPath, task: &TaskPath| {
        found == task
            || (found.contains("[*]") && found.without_iterations() == task.without_iterations())
    };
    let finding = findings.iter().find(|finding| {
        finding.severity == Severity::Error
            && finding.stage.is_some()
            && finding.stage == cause.stage
            && match cause.tasks.first() {
                Some(task) => finding.tasks.iter().any(|found| is_same(found, task)),
                // Argo's own error names no task.
                None => finding.tasks.is_empty() || cause.stage == Some(Stage::Argo),
            }
    });
    if let Some(finding) = finding {
        cause.evidence.push(format!("kfpod check: {}", finding.message));
        (cause.rule, cause.help) = (Some(finding.name()), finding.help.clone());
    }
}
