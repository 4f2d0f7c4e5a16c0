//! Writing YAML.

use serde::{Serialize, Serializer};
use serde_json::Value;
use serde_saphyr::DoubleQuoted;

use super::scalar::Scalar;
use crate::Fault;

/// One YAML document, in which kubectl, PyYAML and this crate all read each string as it is.
pub fn to_yaml(value: &Value) -> Result<String, Fault> {
    // Folding long lines would make the output hard to search.
    let options =
        serde_saphyr::ser_options! { folded_wrap_chars: usize::MAX, min_fold_chars: usize::MAX };
    serde_saphyr::to_string_with_options(&Portable(value), options)
        .map_err(|error| Fault::new(format!("cannot be written as YAML: {error}")))
}

struct Portable<'a>(&'a Value);

impl Serialize for Portable<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::String(text) => PortableText(text).serialize(serializer),
            Value::Array(items) => serializer.collect_seq(items.iter().map(Portable)),
            Value::Object(map) => serializer
                .collect_map(map.iter().map(|(key, value)| (PortableText(key), Portable(value)))),
            other => other.serialize(serializer),
        }
    }
}

struct PortableText<'a>(&'a str);

impl Serialize for PortableText<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let text = self.0;
        // YAML 1.1 also has dates (2024-01-31), base-60 numbers (1:30) and the tokens `<<` and `=`.
        let dated = text
            .starts_with(|first: char| first.is_ascii_digit() || first == '-' || first == '+')
            && text.contains(['-', ':'])
            && text
                .chars()
                .all(|character| character.is_ascii_digit() || "-+:._ TtZ".contains(character));
        if dated || matches!(text, "<<" | "=") || Scalar::of_yaml(text) != Scalar::String {
            DoubleQuoted(text).serialize(serializer)
        } else {
            serializer.serialize_str(text)
        }
    }
}
