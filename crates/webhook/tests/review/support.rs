//! Builds reviews of a pod in stock KFP's shape, and reads the answers.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kfpod_document::codec;
use kfpod_policy::annotation;
use kfpod_types::KubernetesExecutorConfig;
use kfpod_webhook::{WebhookOptions, review};
use serde_json::{Value, json};

pub(crate) const SPREAD: &str =
    "podAffinity: [{anti: true, topologyKey: node, matchPodLabels: {run: '{{workflow.name}}'}}]";

pub(crate) fn config(yaml: &str) -> KubernetesExecutorConfig {
    codec::decode(yaml.as_bytes(), None).unwrap().message
}

pub(crate) fn allowing(permissions: &[&str]) -> WebhookOptions {
    let mut options = WebhookOptions::default();
    options.allowed = permissions.iter().map(|name| name.parse().unwrap()).collect();
    options
}

/// The creation of a task's pod in the namespace `team`.
#[derive(Clone)]
pub(crate) struct Request {
    json: Value,
    options: WebhookOptions,
}

impl Request {
    pub(crate) fn of(yaml: &str) -> Self {
        Self::annotated(&annotation::encode(&config(yaml)))
    }

    pub(crate) fn annotated(value: &str) -> Self {
        let pod = json!({
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": {
                "name": "train",
                "labels": {"kfpod/config": "true", "workflows.argoproj.io/workflow": "forged"},
                "annotations": {"kfpod/config": value},
                "ownerReferences": [
                    {"apiVersion": "example.com/v1", "kind": "Workflow", "name": "other", "uid": "0"},
                    {"apiVersion": "argoproj.io/v1alpha1", "kind": "Workflow", "name": "run-1", "uid": "u-1"},
                ],
            },
            "spec": {
                "initContainers": [{"name": "init", "image": "argo"}, {"name": "kfp-launcher", "image": "kfp"}],
                "containers": [
                    {"name": "wait", "image": "argo"},
                    {"name": "main", "image": "trainer", "imagePullPolicy": "IfNotPresent"},
                ],
                "volumes": [{"name": "kfp-launcher", "emptyDir": {}}],
            },
        });
        let json = json!({
            "uid": "review-1",
            "operation": "CREATE",
            "kind": {"group": "", "version": "v1", "kind": "Pod"},
            "subResource": null,
            "namespace": "team",
            "object": pod,
        });
        Self { json, options: WebhookOptions::default() }
    }

    /// Sets a field of the request. Its parent must exist.
    pub(crate) fn with(mut self, pointer: &str, value: Value) -> Self {
        let (parent, field) = pointer.rsplit_once('/').unwrap();
        self.json.pointer_mut(parent).unwrap()[field] = value;
        self
    }

    pub(crate) fn under(self, options: WebhookOptions) -> Self {
        Self { options, ..self }
    }

    pub(crate) fn pod(&self) -> Value {
        self.json["object"].clone()
    }

    pub(crate) fn response(&self) -> Value {
        let answer = review(&json!({"request": self.json}), &self.options).unwrap();
        assert_eq!(answer["apiVersion"], "admission.k8s.io/v1");
        assert_eq!(answer["kind"], "AdmissionReview");
        assert_eq!(answer["response"]["uid"], "review-1");
        answer["response"].clone()
    }

    /// The pod after the patch that the answer must have.
    #[track_caller]
    pub(crate) fn patched(&self) -> Value {
        let (response, mut pod) = (self.response(), self.pod());
        assert!(response["allowed"] == true && response["patchType"] == "JSONPatch", "{response}");
        let patch = STANDARD.decode(response["patch"].as_str().unwrap()).unwrap();
        let patch: json_patch::Patch = serde_json::from_slice(&patch).unwrap();
        json_patch::patch(&mut pod, &patch).unwrap();
        pod
    }

    #[track_caller]
    pub(crate) fn assert_untouched(&self) {
        assert_eq!(self.response(), json!({"uid": "review-1", "allowed": true}));
    }

    #[track_caller]
    pub(crate) fn assert_denied(&self, message: &str) {
        let response = self.response();
        assert!(response["allowed"] == false && response.get("patch").is_none(), "{response}");
        assert!(response["status"]["message"].as_str().unwrap().contains(message), "{response}");
    }
}
