//! A config that travels in a pod's annotation, for the admission webhook to apply.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_PAD_INDIFFERENT};
use kfpod_stock::{Role, argo};
use kfpod_types::kfpod::v1::PodExtras;
use kfpod_types::prost::Message;
use kfpod_types::{FieldPath, KubernetesExecutorConfig};
use serde_json::Value;

use kfpod_driver::{Resolved, Unknown, Values};

/// What Kubernetes allows for all of a pod's annotations. Binary decodes into hundreds of times its size.
const MAX_ANNOTATION_BYTES: usize = 256 << 10;

/// The annotation's key, and that of the label with the value `true` that the webhook's
/// registration selects.
pub const KEY: &str = "kfpod/config";

/// The key of the annotation that holds `PodExtras`, encoded in the same way. It needs the same label.
pub const EXTRAS_KEY: &str = "kfpod/extras";

/// The label, with its value, by which a namespace opts in to the webhook.
pub const NAMESPACE_LABEL: (&str, &str) = ("kfpod/webhook", "enabled");

/// The annotation's field in a task's config.
pub fn path() -> FieldPath {
    FieldPath::default().field("podMetadata").field("annotations").key(KEY)
}

/// The annotation's value in a task's config.
pub fn of_config(config: &KubernetesExecutorConfig) -> Option<&str> {
    config.pod_metadata.as_ref()?.annotations.get(KEY).map(String::as_str)
}

/// Whether a task's config has the label, without which the webhook never sees the pod.
pub fn has_label(config: &KubernetesExecutorConfig) -> bool {
    config
        .pod_metadata
        .as_ref()
        .and_then(|metadata| metadata.labels.get(KEY))
        .is_some_and(|value| value == "true")
}

/// The annotation's value in a pod, if the pod is a task's.
pub fn of_pod(pod: &Value) -> Option<&str> {
    let is_task = Role::of(pod) == Some(Role::Task);
    pod["metadata"]["annotations"][KEY].as_str().filter(|_| is_task)
}

/// Gives a task's config the annotation for `settings`, and the label. Empty settings remove the
/// annotation, and the label too unless there are extras.
pub fn write(config: &mut KubernetesExecutorConfig, settings: &KubernetesExecutorConfig) {
    write_message(config, KEY, settings);
}

/// Like [`write()`], for the annotation [`EXTRAS_KEY`].
pub fn write_extras(config: &mut KubernetesExecutorConfig, extras: &PodExtras) {
    write_message(config, EXTRAS_KEY, extras);
}

fn write_message(config: &mut KubernetesExecutorConfig, key: &str, message: &impl Message) {
    if message.encoded_len() > 0 {
        let metadata = config.pod_metadata.get_or_insert_default();
        metadata.annotations.insert(key.to_owned(), STANDARD.encode(message.encode_to_vec()));
        metadata.labels.insert(KEY.to_owned(), "true".to_owned());
    } else if let Some(metadata) = &mut config.pod_metadata
        && metadata.annotations.remove(key).is_some()
        && ![KEY, EXTRAS_KEY].iter().any(|other| metadata.annotations.contains_key(*other))
    {
        metadata.labels.remove(KEY);
        config.pod_metadata.take_if(|metadata| *metadata == Default::default());
    }
}

/// The annotation's value: the binary config in base64.
pub fn encode(config: &KubernetesExecutorConfig) -> String {
    STANDARD.encode(config.encode_to_vec())
}

/// The config in an annotation's value, and whether the value also has fields that this schema lacks.
pub fn decode(value: &str) -> Result<(KubernetesExecutorConfig, bool), String> {
    decode_message(value, "config")
}

/// Like [`decode`], for the annotation [`EXTRAS_KEY`].
pub fn decode_extras(value: &str) -> Result<(PodExtras, bool), String> {
    decode_message(value, "PodExtras")
}

fn decode_message<M: Message + Default>(value: &str, name: &str) -> Result<(M, bool), String> {
    if value.len() > MAX_ANNOTATION_BYTES {
        return Err(format!("is larger than the limit of {} KiB", MAX_ANNOTATION_BYTES >> 10));
    }
    // `base64` on the command line breaks its output into lines.
    let compact: String = value.split_ascii_whitespace().collect();
    let bytes = STANDARD_PAD_INDIFFERENT
        .decode(compact)
        .map_err(|error| format!("is not base64: {error}"))?;
    let message =
        M::decode(bytes.as_slice()).map_err(|error| format!("is not a binary {name}: {error}"))?;
    let has_unknown_fields = message.encoded_len() < bytes.len();
    Ok((message, has_unknown_fields))
}

/// All that an annotation's config can refer to: `{{workflow.name}}`, `{{workflow.uid}}` and
/// `{{workflow.namespace}}`, whose values the function gives. Base64 hides them from Argo.
///
/// The function gets the text between the braces, with any spaces.
pub struct WorkflowValues<F: Fn(&str) -> Result<Resolved, String>>(pub F);

/// The workflow's variables before there is a run, as stand-ins.
pub fn values_before_the_run() -> impl Values {
    WorkflowValues(|variable: &str| Ok(Resolved::Unknown(Unknown::new(variable, "run"))))
}

const ONLY_CONSTANTS: &str =
    "the webhook does not know a run's values, so its config takes only constants";

impl<F: Fn(&str) -> Result<Resolved, String>> Values for WorkflowValues<F> {
    fn input(&self, _: &str) -> Result<Resolved, String> {
        Err(ONLY_CONSTANTS.to_owned())
    }

    fn task_output(&self, _: &str, _: &str) -> Result<Resolved, String> {
        Err(ONLY_CONSTANTS.to_owned())
    }

    fn placeholder(&self, expression: &str) -> Result<Option<Resolved>, String> {
        match expression.trim() {
            "workflow.name" | "workflow.uid" | "workflow.namespace" => self.0(expression).map(Some),
            other if other.starts_with('$') || argo::is_variable(other) => {
                Err(ONLY_CONSTANTS.to_owned())
            }
            _ => Ok(None),
        }
    }
}
