//! The four encodings, and how to tell them apart.

use std::path::Path;

use prost_reflect::MessageDescriptor;

use super::read;
use crate::{Fault, Text};

/// A way to store a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// Protobuf's wire format.
    Binary,
    /// ProtoJSON.
    Json,
    /// ProtoJSON's structure, written as YAML.
    Yaml,
    /// Protobuf's text format.
    Text,
}

impl Encoding {
    /// The encoding that a file's extension stands for. `.pb` is used for both binary and text
    /// format, so it stands for none.
    pub fn of_path(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "binpb" => Some(Self::Binary),
            "json" => Some(Self::Json),
            "yaml" | "yml" => Some(Self::Yaml),
            "txtpb" | "textproto" | "textpb" | "pbtxt" => Some(Self::Text),
            _ => None,
        }
    }

    pub(super) fn detect(bytes: &[u8], descriptor: &MessageDescriptor) -> Self {
        // DEL is no sign of binary: JSON leaves it unescaped.
        let is_binary = |character: char| character < ' ' && !matches!(character, '\t' | '\n');
        let Some(text) = Text::decode(bytes).ok().filter(|text| !text.as_str().contains(is_binary))
        else {
            return Self::Binary;
        };
        // Tags and lengths can all happen to be printable.
        if read::message(bytes, Self::Binary, descriptor.clone())
            .is_ok_and(|read| read.unknown_fields.is_empty())
        {
            return Self::Binary;
        }
        if text.as_str().lines().any(opens_a_text_block) || suits_text_format(&text, descriptor) {
            Self::Text
        } else {
            // The YAML reader takes JSON too.
            Self::Yaml
        }
    }
}

/// Whether it is text format or, being neither that nor YAML, reads at least as far as text format.
/// `field: {` opens a block in both, and a fault should be reported in the terms that the author used.
fn suits_text_format(text: &Text, descriptor: &MessageDescriptor) -> bool {
    let Err(faults) = read::message(text.as_str().as_bytes(), Encoding::Text, descriptor.clone())
    else {
        return true;
    };
    let start = |fault: &Fault| fault.span.as_ref().map_or(0, |span| span.start);
    let reached = faults.0.first().map_or(0, start);
    reached > 0 && text.documents().is_err_and(|fault| start(&fault) <= reached)
}

/// Whether the line starts like `field {`, which YAML has no use for.
fn opens_a_text_block(line: &str) -> bool {
    let after_name = line.trim_start_matches(|character: char| {
        character.is_ascii_alphanumeric() || character == '_'
    });
    after_name.len() < line.len() && after_name.trim_start().starts_with('{')
}
