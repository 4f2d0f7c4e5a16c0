//! The value that a reference comes to.

use std::sync::Arc;

use kfpod_types::ml_pipelines::value;
use kfpod_types::{FieldPath, prost_types};
use serde_json::{Number, Value};

/// What a reference comes to.
#[derive(Clone, Debug, PartialEq)]
pub enum Resolved {
    /// A value other than null. Build it with `From`.
    Value(Arc<Value>),
    /// Python's `None`.
    Null,
    /// A value that is known only at run time.
    Unknown(Unknown),
}

/// Describes a value that is known only at run time.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Unknown {
    /// What the value is, for people, such as `output train.model`.
    pub source: String,
    /// The text that takes its place where a pod needs one.
    pub stand_in: String,
    /// What it is made of, for programs. The [`Values`](crate::Values) that returns it chooses the paths' form.
    pub parts: Vec<FieldPath>,
}

impl Unknown {
    /// `stand_in` should be a DNS label, so that it is valid in any name.
    pub fn new(source: impl Into<String>, stand_in: impl Into<String>) -> Self {
        Self { source: source.into(), stand_in: stand_in.into(), parts: Vec::new() }
    }
}

impl Resolved {
    /// The text that goes into a string: a string itself, JSON for any other value, or the
    /// stand-in. Null has none.
    pub fn to_text(&self) -> Option<String> {
        match self {
            Self::Value(value) => {
                Some(value.as_str().map_or_else(|| value.to_string(), str::to_owned))
            }
            Self::Null => None,
            Self::Unknown(unknown) => Some(unknown.stand_in.clone()),
        }
    }
}

/// KFP holds every number as a double, so `300.0` becomes `300`.
impl From<Value> for Resolved {
    fn from(mut value: Value) -> Self {
        fn normalize(value: &mut Value) {
            const EXACT_IN_A_DOUBLE: f64 = (1_u64 << 53) as f64;
            match value {
                Value::Number(number) => {
                    let whole = number
                        .as_f64()
                        .filter(|double| double.fract() == 0.0 && double.abs() < EXACT_IN_A_DOUBLE);
                    if let Some(whole) = whole {
                        *number = Number::from(whole as i64);
                    }
                }
                Value::Array(items) => items.iter_mut().for_each(normalize),
                Value::Object(map) => {
                    map.sort_keys();
                    map.values_mut().for_each(normalize);
                }
                _ => {}
            }
        }
        normalize(&mut value);
        if value.is_null() { Self::Null } else { Self::Value(Arc::new(value)) }
    }
}

impl From<&prost_types::Value> for Resolved {
    fn from(value: &prost_types::Value) -> Self {
        fn to_json(value: &prost_types::Value) -> Value {
            use prost_types::value::Kind;
            match &value.kind {
                None | Some(Kind::NullValue(_)) => Value::Null,
                Some(Kind::NumberValue(number)) => Number::from_f64(*number)
                    .map_or_else(|| number.to_string().into(), Value::Number),
                Some(Kind::StringValue(text)) => text.as_str().into(),
                Some(Kind::BoolValue(value)) => (*value).into(),
                Some(Kind::ListValue(list)) => list.values.iter().map(to_json).collect(),
                Some(Kind::StructValue(map)) => {
                    map.fields.iter().map(|(key, value)| (key.as_str(), to_json(value))).collect()
                }
            }
        }
        to_json(value).into()
    }
}

impl From<&kfpod_types::ml_pipelines::Value> for Resolved {
    fn from(legacy: &kfpod_types::ml_pipelines::Value) -> Self {
        match &legacy.value {
            Some(value::Value::IntValue(number)) => Value::from(*number),
            Some(value::Value::DoubleValue(number)) => Value::from(*number),
            Some(value::Value::StringValue(text)) => Value::from(text.as_str()),
            None => Value::Null,
        }
        .into()
    }
}

/// A JSON value as a protobuf one, such as the constant of an `InputParameterSpec`.
pub fn to_proto(json: Value) -> prost_types::Value {
    use prost_types::value::Kind;
    let kind = match json {
        Value::Null => Kind::NullValue(0),
        Value::Bool(value) => Kind::BoolValue(value),
        Value::Number(number) => Kind::NumberValue(number.as_f64().unwrap_or_default()),
        Value::String(text) => Kind::StringValue(text),
        Value::Array(items) => Kind::ListValue(prost_types::ListValue {
            values: items.into_iter().map(to_proto).collect(),
        }),
        Value::Object(map) => Kind::StructValue(prost_types::Struct {
            fields: map.into_iter().map(|(key, value)| (key, to_proto(value))).collect(),
        }),
    };
    kind.into()
}
