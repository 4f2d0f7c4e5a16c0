//! The type of an unquoted scalar.
//!
//! The KFP SDK writes with PyYAML, which leaves `Y` and `12e03` unquoted because it reads them as
//! strings. So the rules here are PyYAML's, less its dates and base-60 numbers.

use serde_json::{Number, Value};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Scalar {
    Null,
    Bool(bool),
    Integer(i64),
    Float(f64),
    String,
}

impl Scalar {
    pub(crate) fn of_yaml(text: &str) -> Self {
        match text {
            "" | "~" | "null" | "Null" | "NULL" => Self::Null,
            "true" | "True" | "TRUE" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => {
                Self::Bool(true)
            }
            "false" | "False" | "FALSE" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => {
                Self::Bool(false)
            }
            _ => number(text).unwrap_or(Self::String),
        }
    }

    /// JSON has numbers that YAML 1.1 lacks, such as `1e-05`.
    pub(crate) fn of_json(text: &str) -> Self {
        match Self::of_yaml(text) {
            Self::String => text.parse().map_or(Self::String, Self::Float),
            scalar => scalar,
        }
    }

    pub(crate) fn to_json(self, text: &str) -> Value {
        match self {
            Self::Null => Value::Null,
            Self::Bool(value) => value.into(),
            Self::Integer(value) => value.into(),
            Self::Float(value) => {
                Number::from_f64(value).map_or_else(|| text.into(), Value::Number)
            }
            Self::String => text.into(),
        }
    }
}

fn number(text: &str) -> Option<Scalar> {
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let bare_fraction = text.strip_prefix('.').unwrap_or(unsigned);
    if !bare_fraction.starts_with(|first: char| first.is_ascii_digit()) {
        return None;
    }
    let sign = if text.starts_with('-') { "-" } else { "" };
    let digits = unsigned.replace('_', "");
    if digits.contains('.') {
        let exponent_is_signed =
            digits.split_once(['e', 'E']).is_none_or(|(_, power)| power.starts_with(['-', '+']));
        return format!("{sign}{digits}")
            .parse()
            .ok()
            .filter(|_| exponent_is_signed)
            .map(Scalar::Float);
    }
    let (radix, digits) = match digits.as_bytes() {
        [b'0', b'x', ..] => (16, &digits[2..]),
        [b'0', b'b', ..] => (2, &digits[2..]),
        [b'0', ..] => (8, &digits[..]),
        _ => (10, &digits[..]),
    };
    if !digits.chars().all(|digit| digit.is_digit(radix)) {
        return None;
    }
    let signed = format!("{sign}{digits}");
    match i64::from_str_radix(&signed, radix) {
        Ok(value) => Some(Scalar::Integer(value)),
        Err(_) if radix == 10 => signed.parse().ok().map(Scalar::Float),
        Err(_) => None,
    }
}
