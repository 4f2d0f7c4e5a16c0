//! Values that a setting can take.

use kfpod_driver::to_proto;
use kfpod_types::InputParameterSpec;
use kfpod_types::prost_types::value::Kind;
use serde_json::Value;

/// A literal, a pipeline input or a task's output. Strings and JSON values convert into one.
#[derive(Clone, Debug, PartialEq)]
pub struct Param(pub(crate) InputParameterSpec);

impl Param {
    /// An input of the pipeline.
    pub fn input(name: impl Into<String>) -> Self {
        Self(InputParameterSpec::input(name))
    }

    /// The output `key` of the task with this path, such as `prepare` or `for-loop-1/prepare`.
    pub fn output(task: impl Into<String>, key: impl Into<String>) -> Self {
        Self(InputParameterSpec::task_output(task, key))
    }

    /// The items of a literal list, or else the value itself.
    pub(crate) fn items(self) -> impl Iterator<Item = Self> {
        let items = match self.0.as_constant().and_then(|constant| constant.kind.as_ref()) {
            Some(Kind::ListValue(list)) => list
                .values
                .iter()
                .map(|item| Self(InputParameterSpec::constant(item.clone())))
                .collect(),
            _ => vec![self],
        };
        items.into_iter()
    }

    /// The text for a name's deprecated field, which older backends read.
    pub(crate) fn literal(&self) -> String {
        match self.0.as_constant().and_then(|constant| constant.kind.as_ref()) {
            Some(Kind::StringValue(text)) => text.clone(),
            _ => String::new(),
        }
    }
}

impl From<&str> for Param {
    fn from(text: &str) -> Self {
        Self(InputParameterSpec::constant(text))
    }
}

impl From<String> for Param {
    fn from(text: String) -> Self {
        Self(InputParameterSpec::constant(text))
    }
}

impl From<Value> for Param {
    fn from(json: Value) -> Self {
        Self(InputParameterSpec::constant(to_proto(json)))
    }
}

/// A secret or a config map. Anything that makes a [`Param`] names one that must exist.
#[derive(Clone, Debug, PartialEq)]
pub struct Object {
    pub(crate) name: Param,
    pub(crate) optional: bool,
}

impl<T: Into<Param>> From<T> for Object {
    fn from(name: T) -> Self {
        Self { name: name.into(), optional: false }
    }
}

/// A secret or a config map without which the pod still starts.
pub fn optional(name: impl Into<Param>) -> Object {
    Object { name: name.into(), optional: true }
}
