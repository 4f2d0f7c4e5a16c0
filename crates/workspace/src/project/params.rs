//! `params`: values for the inputs of whichever pipeline has them.

use std::path::{Path, PathBuf};

use kfpod_document::Fault;
use kfpod_pipeline::Argument;
use serde_json::{Number, Value};
use toml::Spanned;
use toml::de::DeValue;

pub(crate) enum Params {
    File(PathBuf),
    Table(Vec<(String, Argument)>),
}

impl Params {
    /// `value` is from the settings in `folder`, whose text is `text`.
    pub(super) fn read(value: &Spanned<DeValue>, text: &str, folder: &Path) -> Result<Self, Fault> {
        match value.get_ref() {
            DeValue::String(path) => Ok(Self::File(folder.join(&**path))),
            DeValue::Table(table) => {
                let values = table
                    .iter()
                    .map(|(name, value)| (name.get_ref().to_string(), argument(value, text)));
                Ok(Self::Table(values.collect()))
            }
            _ => Err(Fault::new("expected a file's path, or a table of values").at(value.span())),
        }
    }
}

/// A number stays as it was typed until the input's type is known, so that a string gets `1.10`.
fn argument(value: &Spanned<DeValue>, text: &str) -> Argument {
    match (json(value, text), text.get(value.span())) {
        (Value::Number(number), Some(typed)) if number.is_f64() || number.to_string() != typed => {
            Argument::text(typed)
        }
        (json, _) => json.into(),
    }
}

/// What JSON has no type for, such as a date, is the text that was typed.
fn json(value: &Spanned<DeValue>, text: &str) -> Value {
    let known = match value.get_ref() {
        DeValue::String(string) => Some(string.to_string().into()),
        DeValue::Boolean(flag) => Some((*flag).into()),
        DeValue::Integer(number) => {
            i64::from_str_radix(number.as_str(), number.radix()).ok().map(Value::from)
        }
        DeValue::Float(number) => {
            number.as_str().parse().ok().and_then(Number::from_f64).map(Value::Number)
        }
        DeValue::Datetime(_) => None,
        DeValue::Array(items) => Some(items.iter().map(|item| json(item, text)).collect()),
        DeValue::Table(table) => Some(
            table
                .iter()
                .map(|(key, value)| (key.get_ref().to_string(), json(value, text)))
                .collect(),
        ),
    };
    known.unwrap_or_else(|| text.get(value.span()).into())
}
