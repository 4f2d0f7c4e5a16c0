//! LimitRanges from a file.

use kfpod_document::{Fault, Text, objects};
use kfpod_driver::k8s_openapi::api::core::v1::LimitRange;
use serde::Deserialize;

/// Reads what `kubectl get limitranges` prints in JSON or YAML, or a stream of LimitRanges.
pub fn read_limit_ranges(text: &Text) -> Result<Vec<LimitRange>, Fault> {
    let read = |item: &kfpod_document::Node| {
        LimitRange::deserialize(item.to_json())
            .map_err(|error| Fault::new(format!("expected a LimitRange: {error}")).at(item.span()))
    };
    objects(&text.documents()?).map(read).collect()
}
