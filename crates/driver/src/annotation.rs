//! A config that travels in a pod's annotation, for the admission webhook to apply.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_PAD_INDIFFERENT};
use kfpod_types::KubernetesExecutorConfig;
use kfpod_types::prost::Message;

use crate::limits::MAX_ANNOTATION_BYTES;
use crate::{Resolved, Unknown, Values, placeholder};

/// The annotation's key, and that of the label with the value `true` that the webhook's
/// registration selects.
pub const KEY: &str = "kfpod/config";

/// The annotation's value: the binary config in base64.
pub fn encode(config: &KubernetesExecutorConfig) -> String {
    STANDARD.encode(config.encode_to_vec())
}

/// The config in an annotation's value, and whether the value also has fields that this schema lacks.
pub fn decode(value: &str) -> Result<(KubernetesExecutorConfig, bool), String> {
    if value.len() > MAX_ANNOTATION_BYTES {
        return Err(format!("is larger than the limit of {} KiB", MAX_ANNOTATION_BYTES >> 10));
    }
    // `base64` on the command line breaks its output into lines.
    let compact: String = value.split_ascii_whitespace().collect();
    let bytes = STANDARD_PAD_INDIFFERENT
        .decode(compact)
        .map_err(|error| format!("is not base64: {error}"))?;
    let config = KubernetesExecutorConfig::decode(bytes.as_slice())
        .map_err(|error| format!("is not a binary config: {error}"))?;
    let has_unknown_fields = config.encoded_len() < bytes.len();
    Ok((config, has_unknown_fields))
}

/// All that an annotation's config can refer to: `{{workflow.name}}`, `{{workflow.uid}}` and
/// `{{workflow.namespace}}`, whose values the function gives. Base64 hides them from Argo.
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
            known @ ("workflow.name" | "workflow.uid" | "workflow.namespace") => {
                self.0(known).map(Some)
            }
            other if other.starts_with('$') || placeholder::is_argo_variable(other) => {
                Err(ONLY_CONSTANTS.to_owned())
            }
            _ => Ok(None),
        }
    }
}
