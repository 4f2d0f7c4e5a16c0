//! The values that a config's parameters and placeholders refer to.

use std::collections::BTreeMap;
use std::sync::Arc;

use kfpod_types::ml_pipelines::task_inputs_spec::input_parameter_spec::Kind;
use kfpod_types::ml_pipelines::{value, value_or_runtime_parameter};
use kfpod_types::{FieldPath, InputParameterSpec, prost_types};
use serde_json::{Number, Value};

use crate::placeholder;
use kfpod_k8s::validate::quote;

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
    /// What it is made of, for programs. The [`Values`] that returns it chooses the paths' form.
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

/// A JSON value as a protobuf one, such as the constant of an [`InputParameterSpec`].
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

/// Where a config's references lead. [`Parameters`] is a plain table of them.
///
/// An error is a message that says why the reference can never resolve.
pub trait Values {
    /// An input of the DAG that encloses the task.
    fn input(&self, name: &str) -> Result<Resolved, String>;

    /// An output of another task of that DAG.
    fn task_output(&self, task: &str, key: &str) -> Result<Resolved, String>;

    /// The value of `{{expression}}`, or `None` to leave it as text. By default only
    /// `$.inputs.parameters['NAME']` has one.
    fn placeholder(&self, expression: &str) -> Result<Option<Resolved>, String> {
        placeholder::input_name(expression).map(|name| self.input(name)).transpose()
    }

    /// Follows a reference and applies its selector. Placeholders in a constant are left for the
    /// caller to fill in.
    fn parameter(&self, spec: &InputParameterSpec) -> Result<Resolved, String> {
        use value_or_runtime_parameter::Value as Runtime;
        let no_source = || "names no constant, input or task output".to_owned();
        let whole = match spec.kind.as_ref().ok_or_else(no_source)? {
            Kind::ComponentInputParameter(name) => self.input(name)?,
            Kind::TaskOutputParameter(output) => {
                self.task_output(&output.producer_task, &output.output_parameter_key)?
            }
            Kind::TaskFinalStatus(status) => {
                let source = format!("the final status of {}", status.producer_task.escape_debug());
                Resolved::Unknown(Unknown::new(source, "unresolved-final-status"))
            }
            Kind::RuntimeValue(runtime) => match runtime.value.as_ref().ok_or_else(no_source)? {
                Runtime::Constant(value) => value.into(),
                #[allow(deprecated)]
                Runtime::ConstantValue(value) => value.into(),
                Runtime::RuntimeParameter(name) => self.input(name)?,
            },
        };
        select(whole, &spec.parameter_expression_selector)
    }
}

/// Applies `parseJson(string_value)["key"]`, the only selector that the SDK writes.
fn select(whole: Resolved, selector: &str) -> Result<Resolved, String> {
    if selector.is_empty() {
        return Ok(whole);
    }
    let key = selector
        .strip_prefix("parseJson(string_value)[")
        .and_then(|rest| rest.strip_suffix(']'))
        .and_then(|quoted| serde_json::from_str::<String>(quoted).ok())
        .ok_or_else(|| {
            format!("the selector {} is not parseJson(string_value)[\"key\"]", quote(selector))
        })?;
    let field = match &whole {
        Resolved::Value(value) => match value.as_str() {
            Some(text) => serde_json::from_str::<Value>(text)
                .ok()
                .and_then(|parsed| parsed.get(&key).cloned()),
            None => value.get(&key).cloned(),
        },
        Resolved::Null => None,
        Resolved::Unknown(_) => return Ok(whole),
    };
    let shown = || whole.to_text().map_or_else(|| "null".to_owned(), |text| quote(&text));
    field.map(Resolved::from).ok_or_else(|| format!("{} has no field {}", shown(), quote(&key)))
}

/// Pipeline inputs and task outputs, by name.
///
/// An input also answers to the names that KFP forwards it under, such as `pipelinechannel--tag`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Parameters {
    inputs: BTreeMap<String, Resolved>,
    task_outputs: BTreeMap<String, BTreeMap<String, Resolved>>,
}

impl Parameters {
    /// Gives an input its value. Null leaves out the settings that use it.
    pub fn set_input(&mut self, name: impl Into<String>, value: Value) {
        self.inputs.insert(name.into(), value.into());
    }

    /// Gives a task's output its value.
    pub fn set_task_output(
        &mut self,
        task: impl Into<String>,
        key: impl Into<String>,
        value: Value,
    ) {
        self.task_outputs.entry(task.into()).or_default().insert(key.into(), value.into());
    }
}

impl Values for Parameters {
    fn input(&self, name: &str) -> Result<Resolved, String> {
        std::iter::successors(Some(name), |name| name.strip_prefix("pipelinechannel--"))
            .find_map(|name| self.inputs.get(name).cloned())
            .ok_or_else(|| format!("no value was given for the input {}", quote(name)))
    }

    fn task_output(&self, task: &str, key: &str) -> Result<Resolved, String> {
        let value = self.task_outputs.get(task).and_then(|outputs| outputs.get(key));
        value.cloned().ok_or_else(|| {
            format!("no value was given for the output {} of the task {}", quote(key), quote(task))
        })
    }
}
