//! Answers one `AdmissionReview`. It stays JSON throughout, so that a newer Kubernetes' fields survive.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kfpod_document::mask_credentials;
use kfpod_driver::k8s_openapi::api::core::v1::PodTemplateSpec;
use kfpod_driver::{Refusal, Settings, Severity, edit_pod};
use kfpod_policy::annotation::{self, EXTRAS_KEY, WorkflowValues};
use kfpod_policy::{LivePod, Outcome, Received, SitePolicy};
use kfpod_stock::Role;
use serde_json::{Value, json};

use crate::{WebhookOptions, audit};

/// A denial ends up in the workflow's status, where room is short.
const MAX_FAULTS: usize = 20;

/// The answer to an `admission.k8s.io/v1` review, or `None` if the JSON is not one.
///
/// Only the creation of a pod of a KFP run is changed or denied, and without a site policy only that
/// of a task with one of the annotations. Reviewing the changed pod again changes nothing.
pub fn review(review: &Value, options: &WebhookOptions) -> Option<Value> {
    review_within(review, options, &|_| true).ok().map(|(answer, _)| answer)
}

/// Why a review has no answer.
pub(crate) enum Unanswered {
    Malformed,
    TooLarge,
}

/// Like [`review`], with what the site policy did. `has_room` decides whether the changed pod may become JSON.
pub(crate) fn review_within(
    review: &Value,
    options: &WebhookOptions,
    has_room: &dyn Fn(&PodTemplateSpec) -> bool,
) -> Result<(Value, Outcome), Unanswered> {
    let request = &review["request"];
    let uid = request["uid"].as_str().ok_or(Unanswered::Malformed)?;
    let mut response = json!({"uid": uid, "allowed": true});
    let Some(role) = role_of(request, options) else {
        return Ok((unchanged(uid), Outcome::default()));
    };
    let mut mutation =
        Mutation { request, options, warnings: Vec::new(), outcome: Outcome::default() };
    let mut changed = request["object"].clone();
    let edited = edit_pod(&mut changed, |pod| {
        mutation.apply(pod, role)?;
        if has_room(pod) { Ok(()) } else { Err(Stop::TooLarge) }
    });
    if options.audit {
        let changes = match edited {
            Err(Stop::TooLarge) => return Err(Unanswered::TooLarge),
            Err(_) => None,
            Ok(()) => Some(json_patch::diff(&request["object"], &changed)),
        };
        audit::log(live_pod(request), changes.as_ref(), options.site.as_ref(), &mutation.outcome);
        return Ok((unchanged(uid), mutation.outcome));
    }
    let mut deny = |code: u16, reason: &str, message: String| {
        response["allowed"] = false.into();
        response["status"] =
            json!({"code": code, "reason": reason, "message": mask_credentials(&message)});
    };
    match edited {
        Err(Stop::TooLarge) => return Err(Unanswered::TooLarge),
        Err(Stop::Invalid(message)) => deny(400, "BadRequest", message),
        Err(Stop::Forbidden(message)) => deny(403, "Forbidden", message),
        Ok(()) => {
            let patch = json_patch::diff(&request["object"], &changed);
            if !patch.is_empty() {
                response["patchType"] = "JSONPatch".into();
                response["patch"] = STANDARD
                    .encode(serde_json::to_vec(&patch).map_err(|_| Unanswered::Malformed)?)
                    .into();
            }
            if !mutation.warnings.is_empty() {
                response["warnings"] =
                    mutation.warnings.iter().map(|warning| mask_credentials(warning)).collect();
            }
        }
    }
    Ok((with_response(response), mutation.outcome))
}

/// The denial of a review that is past the server's limits.
pub(crate) fn too_large(uid: &str, message: &str) -> Value {
    let status = json!({"code": 413, "reason": "RequestEntityTooLarge", "message": message});
    with_response(json!({"uid": uid, "allowed": false, "status": status}))
}

/// The admission of a pod as it is.
pub(crate) fn unchanged(uid: &str) -> Value {
    with_response(json!({"uid": uid, "allowed": true}))
}

fn live_pod(request: &Value) -> LivePod<'_> {
    LivePod {
        json: &request["object"],
        namespace: Some(request["namespace"].as_str().unwrap_or_default()),
    }
}

fn with_response(response: Value) -> Value {
    let mut review = json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview"});
    review["response"] = response;
    review
}

/// The role of a pod that the webhook has to look at.
pub(crate) fn role_of(request: &Value, options: &WebhookOptions) -> Option<Role> {
    let is_creation = request["operation"] == "CREATE"
        && request["kind"]["kind"] == "Pod"
        && request["object"]["kind"].as_str().is_none_or(|kind| kind == "Pod")
        && request["subResource"].as_str().is_none_or(str::is_empty);
    let role = Role::of(&request["object"]).filter(|_| is_creation)?;
    (options.site.is_some() || (role == Role::Task && annotations_of(request) != [None, None]))
        .then_some(role)
}

/// The values of `kfpod/config` and `kfpod/extras`.
pub(crate) fn annotations_of(request: &Value) -> [Option<&str>; 2] {
    [annotation::KEY, EXTRAS_KEY]
        .map(|key| request["object"]["metadata"]["annotations"][key].as_str())
}

enum Stop {
    Invalid(String),
    Forbidden(String),
    TooLarge,
}

impl From<Refusal> for Stop {
    fn from(refusal: Refusal) -> Self {
        Self::Invalid(format!("the pod cannot be read: {refusal}"))
    }
}

struct Mutation<'a> {
    request: &'a Value,
    options: &'a WebhookOptions,
    warnings: Vec<String>,
    outcome: Outcome,
}

impl Mutation<'_> {
    fn apply(&mut self, pod: &mut PodTemplateSpec, role: Role) -> Result<(), Stop> {
        let [config, extras] =
            annotations_of(self.request).map(|value| value.filter(|_| role == Role::Task));
        let refuse =
            |key: &str, reason: String| Stop::Invalid(format!("the annotation {key} {reason}"));
        let has_more = extras.is_some() || self.options.site.is_some();
        let received =
            has_more.then(|| Received::remove_defaults(pod.spec.get_or_insert_default()));
        if let Some(encoded) = config {
            self.apply_config(pod, encoded).map_err(|reason| refuse(annotation::KEY, reason))?;
        }
        let Some(received) = received else { return Ok(()) };
        if let Some(encoded) = extras {
            let lacking = annotation::decode_extras(encoded)
                .map(|(extras, _)| self.options.lacking_for(&extras));
            lacking.and_then(require_none).map_err(|reason| refuse(EXTRAS_KEY, reason))?;
        }

        let (no_rules, live) = (SitePolicy::default(), live_pod(self.request));
        let site = self.options.site.as_ref().unwrap_or(&no_rules);
        self.outcome = site.admit((pod, role), live, received, &self.options.defaults);
        let lines = |severity| {
            let violations = self
                .outcome
                .violations
                .iter()
                .filter(move |violation| violation.severity == severity);
            violations.map(|violation| match &violation.rule {
                Some(rule) => format!("policy/{rule}: {}", violation.message),
                None => violation.message.clone(),
            })
        };
        self.warnings.extend(lines(Severity::Warning).take(MAX_FAULTS));
        let errors = summary(lines(Severity::Error));
        if errors.is_empty() { Ok(()) } else { Err(Stop::Forbidden(errors)) }
    }

    /// The error finishes the sentence "the annotation …".
    fn apply_config(&mut self, pod: &mut PodTemplateSpec, encoded: &str) -> Result<(), String> {
        let (mut config, has_unknown_fields) = annotation::decode(encoded)?;
        // On a second call, the pod has the config's init containers with mirrored images.
        for own in pod.spec.iter().flat_map(|spec| spec.init_containers.iter().flatten()) {
            let asked = config.init_containers.iter_mut().find(|asked| asked.name == own.name);
            if let (Some(site), Some(asked), Some(image)) = (&self.options.site, asked, &own.image)
                && site.is_mirror_of(image, &asked.image)
            {
                asked.image.clone_from(image);
            }
        }
        require_none(
            self.options.lacking(&config, self.request["namespace"].as_str().unwrap_or_default()),
        )?;
        let values =
            WorkflowValues(|variable: &str| live_pod(self.request).workflow_value(variable));
        let diagnostics = Settings::resolve(config, &values)
            .apply(pod, &self.options.defaults)
            .map_err(|refusal| {
                let errors = refusal
                    .diagnostics
                    .iter()
                    .filter(|diagnostic| diagnostic.severity == Severity::Error);
                format!("is refused: {}", summary(errors.map(ToString::to_string)))
            })?;
        let warnings =
            diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Warning);
        let unknown = has_unknown_fields
            .then(|| "has fields that this webhook does not know, which are left out".to_owned());
        let warnings = unknown.into_iter().chain(warnings.map(ToString::to_string));
        self.warnings.extend(warnings.map(|warning| format!("{}: {warning}", annotation::KEY)));
        Ok(())
    }
}

fn require_none(lacking: Vec<&str>) -> Result<(), String> {
    if lacking.is_empty() {
        return Ok(());
    }
    Err(format!("uses {}, which the webhook's operator does not allow", lacking.join(" and ")))
}

fn summary(mut errors: impl Iterator<Item = String>) -> String {
    let mut faults: Vec<String> = errors.by_ref().take(MAX_FAULTS).collect();
    if let more @ 1.. = errors.count() {
        faults.push(format!("and {more} more"));
    }
    faults.join("; ")
}
