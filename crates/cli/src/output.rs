//! Results on standard output.

use std::io::{self, Write};

use clap::ValueEnum;
use kfpod_driver::{PodSpecPatch, Severity};
use kfpod_types::document::to_yaml;
use serde::Serialize;
use serde_json::Value;

use crate::messages::{Stop, say, unusable};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum PodFormat {
    /// A stream of YAML documents
    Yaml,
    /// One JSON document
    Json,
    /// The podSpecPatch that Argo Workflows takes, for one pod
    Patch,
}

/// A reader that stops early, like `head`, is no error.
pub(crate) fn print(bytes: impl AsRef<[u8]>) -> Result<(), Stop> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes.as_ref()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(unusable(format_args!("cannot write the result: {error}")))
        }
        _ => Ok(()),
    }
}

pub(crate) fn print_json(value: &impl Serialize) -> Result<(), Stop> {
    print(serde_json::to_string_pretty(value).map_err(unusable)? + "\n")
}

pub(crate) fn print_yaml(documents: impl IntoIterator<Item = Value>) -> Result<(), Stop> {
    let documents: Result<Vec<String>, _> =
        documents.into_iter().map(|document| to_yaml(&document)).collect();
    print(documents.map_err(unusable)?.join("---\n"))
}

pub(crate) fn print_patch(patch: &PodSpecPatch) -> Result<(), Stop> {
    if patch.loses_metadata {
        say(
            Severity::Warning,
            "a podSpecPatch cannot hold pod metadata, so the labels and annotations are left out",
        );
    }
    if let Some(tag) = argo_tag(&patch.patch) {
        say(
            Severity::Warning,
            format_args!(
                "the patch holds {tag:?}; Argo reads {{{{…}}}} in a podSpecPatch as a variable, and fills in those that it knows"
            ),
        );
    }
    print_json(&patch.patch)
}

/// The first `{{…}}` in a key or a string.
fn argo_tag(value: &Value) -> Option<&str> {
    fn in_text(text: &str) -> Option<&str> {
        let rest = &text[text.find("{{")?..];
        Some(&rest[..rest.find("}}")? + 2])
    }
    match value {
        Value::String(text) => in_text(text),
        Value::Array(items) => items.iter().find_map(argo_tag),
        Value::Object(map) => {
            map.iter().find_map(|(key, value)| in_text(key).or_else(|| argo_tag(value)))
        }
        _ => None,
    }
}
