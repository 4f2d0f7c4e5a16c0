//! Answers one `AdmissionReview`. It stays JSON throughout, so that a newer Kubernetes' fields survive.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kfpod_driver::annotation::{self, WorkflowValues};
use kfpod_driver::{Refusal, Settings, Severity, Values};
use kfpod_stock::pod::RUN_ID_LABEL;
use serde_json::{Value, json};

use crate::Policy;

/// A denial ends up in the workflow's status, where room is short.
const MAX_FAULTS: usize = 20;

/// The answer to an `admission.k8s.io/v1` review, or `None` if the JSON is not one.
///
/// Only the creation of a task's pod that has the annotation is changed or denied. Reviewing the
/// changed pod again changes nothing.
pub fn review(review: &Value, policy: &Policy) -> Option<Value> {
    let request = review.get("request")?;
    let mut response = json!({"uid": request.get("uid")?.as_str()?, "allowed": true});
    match annotation_of(request).map(|config| mutate(request, config, policy)) {
        None => {}
        Some(Ok(Mutation { patch, warnings })) => {
            if !patch.is_empty() {
                response["patchType"] = "JSONPatch".into();
                response["patch"] = STANDARD.encode(serde_json::to_vec(&patch).ok()?).into();
            }
            if !warnings.is_empty() {
                response["warnings"] = warnings.into();
            }
        }
        Some(Err(reason)) => {
            response["allowed"] = false.into();
            response["status"] = json!({"code": 400, "reason": "BadRequest", "message": format!("the annotation {} {reason}", annotation::KEY)});
        }
    }
    Some(with_response(response))
}

/// The denial of a review that is past the server's limits.
pub(crate) fn too_large(uid: &str, message: &str) -> Value {
    let status = json!({"code": 413, "reason": "RequestEntityTooLarge", "message": message});
    with_response(json!({"uid": uid, "allowed": false, "status": status}))
}

fn with_response(response: Value) -> Value {
    let mut review = json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview"});
    review["response"] = response;
    review
}

pub(crate) fn annotation_of(request: &Value) -> Option<&str> {
    let is_creation = request["operation"] == "CREATE"
        && request["kind"]["kind"] == "Pod"
        // The driver would apply the config to every pod in a list.
        && request["object"]["kind"].as_str().is_none_or(|kind| kind == "Pod")
        && request["subResource"].as_str().is_none_or(str::is_empty);
    annotation::of_pod(&request["object"]).filter(|_| is_creation)
}

struct Mutation {
    patch: json_patch::Patch,
    warnings: Vec<String>,
}

/// The error finishes the sentence "the annotation …".
fn mutate(request: &Value, encoded: &str, policy: &Policy) -> Result<Mutation, String> {
    let (config, has_unknown_fields) = annotation::decode(encoded)?;
    let lacking = policy.lacking(&config, request["namespace"].as_str().unwrap_or_default());
    if !lacking.is_empty() {
        return Err(format!(
            "uses {}, which the webhook's operator does not allow",
            lacking.join(" and ")
        ));
    }

    let before = &request["object"];
    let mut after = before.clone();
    let values = workflow_values(request);
    let outcome = Settings::resolve(config, &values).apply_json(&mut after, &policy.defaults);
    let diagnostics = outcome.map_err(|refusal| format!("is refused: {}", summary(&refusal)))?;

    let warnings = diagnostics
        .iter()
        .filter(|diagnostic| diagnostic.severity == Severity::Warning)
        .map(ToString::to_string);
    let unknown = has_unknown_fields
        .then(|| "has fields that this webhook does not know, which are left out".to_owned());
    let warnings = unknown
        .into_iter()
        .chain(warnings)
        .map(|warning| format!("{}: {warning}", annotation::KEY))
        .collect();
    Ok(Mutation { patch: json_patch::diff(before, &after), warnings })
}

fn summary(refusal: &Refusal) -> String {
    let errors =
        refusal.diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error);
    let mut faults: Vec<String> =
        errors.clone().take(MAX_FAULTS).map(ToString::to_string).collect();
    if let more @ 1.. = errors.count() - faults.len() {
        faults.push(format!("and {more} more"));
    }
    faults.join("; ")
}

pub(crate) fn workflow_values(request: &Value) -> impl Values {
    WorkflowValues(|variable: &str| {
        workflow_value(request, variable).map(|value| value.clone().into())
    })
}

/// The workflow is the pod's owner. KFP writes the run's id over the exact text `{{workflow.uid}}`
/// before Argo sees it, and only a label holds that id.
fn workflow_value<'a>(request: &'a Value, variable: &str) -> Result<&'a Value, String> {
    let mut owners =
        request["object"]["metadata"]["ownerReferences"].as_array().into_iter().flatten();
    let is_workflow = |owner: &&Value| {
        owner["kind"] == "Workflow"
            && owner["apiVersion"]
                .as_str()
                .is_some_and(|version| version.starts_with("argoproj.io/"))
    };
    let run_id = &request["object"]["metadata"]["labels"][RUN_ID_LABEL];
    let value = match variable.trim() {
        "workflow.uid" if variable == "workflow.uid" && run_id.is_string() => Some(run_id),
        "workflow.namespace" => Some(&request["namespace"]),
        variable => owners
            .find(is_workflow)
            .map(|workflow| &workflow[variable.trim_start_matches("workflow.")]),
    };
    value.filter(|value| value.is_string()).ok_or_else(|| {
        format!("{{{{{variable}}}}} has no value, because no Argo workflow owns the pod")
    })
}
