//! The CEL expressions with which KFP's driver makes one value of another.

use std::fmt;

use kfpod_k8s::validate::quote;
use serde_json::{Deserializer, Value};

use crate::resolved::Resolved;

/// The value as text, which for all but a string is its JSON.
const TEXT: &str = "string_value";

/// A `parameterExpressionSelector`, in the forms that the SDK and `kfpod fix` write.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Selector {
    /// None is given.
    Whole,
    /// `parseJson(string_value)["key"]`.
    Field(String),
    /// `"s3://" + string_value + "/rows"`: these texts, with the value between each two.
    Joined(Vec<String>),
}

impl Selector {
    /// The error says that the text has neither form.
    pub fn read(text: &str) -> Result<Self, String> {
        if text.is_empty() {
            return Ok(Self::Whole);
        }
        let key =
            text.strip_prefix("parseJson(string_value)[").and_then(|rest| rest.strip_suffix(']'));
        let field = key.and_then(|quoted| serde_json::from_str(quoted).ok()).map(Self::Field);
        field.or_else(|| joined(text).map(Self::Joined)).ok_or_else(|| {
            format!("the selector {} is neither parseJson(string_value)[\"key\"] nor a sum of texts and {TEXT}", quote(text))
        })
    }

    pub(crate) fn apply(&self, whole: Resolved) -> Result<Resolved, String> {
        match (self, whole) {
            (Self::Whole, whole) | (Self::Field(_), whole @ Resolved::Unknown(_)) => Ok(whole),
            (Self::Field(key), whole) => field(&whole, key),
            (Self::Joined(parts), Resolved::Unknown(mut unknown)) => {
                unknown.stand_in = parts.join(&unknown.stand_in);
                Ok(Resolved::Unknown(unknown))
            }
            (Self::Joined(parts), whole) => {
                let text = whole.to_text().ok_or("the selector's value is null")?;
                let is_small = parts.len().saturating_mul(text.len()) <= MAX_JOINED_BYTES;
                is_small.then(|| Value::from(parts.join(&text)).into()).ok_or_else(|| {
                    format!(
                        "the selector's text is past the limit of {} MiB",
                        MAX_JOINED_BYTES >> 20
                    )
                })
            }
        }
    }
}

const MAX_JOINED_BYTES: usize = 1 << 20;

fn joined(mut rest: &str) -> Option<Vec<String>> {
    let mut parts = vec![String::new()];
    loop {
        if let Some(after) = rest.strip_prefix(TEXT) {
            parts.push(String::new());
            rest = after;
        } else {
            let mut literals = Deserializer::from_str(rest).into_iter::<String>();
            *parts.last_mut()? += &literals.next()?.ok()?;
            rest = rest.get(literals.byte_offset()..)?;
        }
        if rest.trim().is_empty() {
            return Some(parts);
        }
        rest = rest.trim_start().strip_prefix('+')?.trim_start();
    }
}

fn field(whole: &Resolved, key: &str) -> Result<Resolved, String> {
    let field = match whole {
        Resolved::Value(value) => match value.as_str() {
            Some(text) => {
                serde_json::from_str::<Value>(text).ok().and_then(|parsed| parsed.get(key).cloned())
            }
            None => value.get(key).cloned(),
        },
        _ => None,
    };
    let shown = || whole.to_text().map_or_else(|| "null".to_owned(), |text| quote(&text));
    field.map(Resolved::from).ok_or_else(|| format!("{} has no field {}", shown(), quote(key)))
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Whole => Ok(()),
            Self::Field(key) => write!(f, "parseJson({TEXT})[{}]", Value::from(key.as_str())),
            Self::Joined(parts) => {
                let terms = parts.iter().flat_map(|part| {
                    [
                        Some(TEXT.to_owned()),
                        (!part.is_empty()).then(|| Value::from(part.as_str()).to_string()),
                    ]
                });
                f.write_str(&terms.skip(1).flatten().collect::<Vec<_>>().join(" + "))
            }
        }
    }
}
