//! `Apply`.

use kfpod_document::{Node, Text};
use kfpod_driver::Settings;
use kfpod_pipeline::WorkLimit;
use prost::bytes::Bytes;
use serde_json::Value;
use tonic::Status;

use crate::rejection::{Rejection, of_driver};
use crate::{cost, request, v1};

pub(crate) fn apply(encoded: Bytes, limit: &WorkLimit) -> Result<v1::ApplyResponse, Status> {
    let v1::ApplyRequest { config, pod, values, defaults, container } = request::decode(&encoded)?;
    let setting_bytes = encoded.len().saturating_sub(pod.len());
    let config = config.unwrap_or_default();
    let mut diagnostics = request::unknown_fields("config", &config, &request::field(1, encoded));
    let text = Text::decode(pod.as_bytes()).map_err(|fault| Rejection::of("pod", fault))?;
    let documents =
        text.documents().map_err(|fault| request::with_lines("pod", fault.into(), Some(&text)))?;
    let mut manifest =
        kfpod_driver::manifest_of(documents.iter().map(Node::to_json).collect::<Vec<Value>>());
    if !cost::allows_apply(limit, setting_bytes, &manifest) {
        return Err(Rejection::of("config", "multiplies past the call's limit").into());
    }

    let mut options = defaults.unwrap_or_default().options("defaults")?;
    options.container = (!container.is_empty()).then_some(container);
    let outcome = Settings::resolve(config, &values.unwrap_or_default().parameters())
        .apply_json(&mut manifest, &options);
    diagnostics.extend(
        outcome
            .map_err(|refusal| Rejection(refusal.diagnostics.iter().map(of_driver).collect()))?
            .iter()
            .map(of_driver),
    );
    let pod_json = serde_json::to_string(&manifest).map_err(|error| Rejection::of("pod", error))?;
    Ok(v1::ApplyResponse { pod_json, diagnostics })
}
