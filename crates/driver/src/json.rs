//! Reads the value of a JSON-valued setting as its author meant it.

use kfpod_k8s::validate::quote;
use serde_json::Value;

use crate::Code;
use crate::field::At;
use crate::resolver::Resolver;

impl Resolver<'_> {
    /// An object's values for `names`. A key may be in any letter case or in snake_case, and null
    /// counts as absent.
    pub(crate) fn object<'v, const N: usize>(
        &mut self,
        at: At,
        value: Option<&'v Value>,
        names: [&'static str; N],
    ) -> [Option<&'v Value>; N] {
        let mut found = [None; N];
        let object = match value {
            None => return found,
            Some(Value::Object(object)) => object,
            Some(other) => {
                self.wrong_type::<()>(at, "an object", other);
                return found;
            }
        };
        for (key, value) in object {
            let letters =
                || key.bytes().filter(|&byte| byte != b'_').map(|byte| byte.to_ascii_lowercase());
            let matches =
                |name: &&str| letters().eq(name.bytes().map(|byte| byte.to_ascii_lowercase()));
            let exact = names.iter().position(|name| name == key);
            let Some(index) = exact.or_else(|| names.iter().position(matches)) else {
                let message =
                    format!("unknown key {}; the keys are {}", quote(key), names.join(", "));
                self.error(Code::UnknownKey, At::UserKey(&at, key), message);
                continue;
            };
            if value.is_null() {
                continue;
            }
            let name = names[index];
            if found[index].replace(value).is_some() {
                self.error(
                    Code::UnknownKey,
                    At::UserKey(&at, key),
                    format!("{} is a second spelling of {name}; keep one", quote(key)),
                );
            } else if key.contains('_') {
                self.report.note(
                    Code::SnakeCaseKey,
                    at.field(name),
                    format!("the key {} was read as {name}", quote(key)),
                );
            }
        }
        found
    }

    pub(crate) fn list<T>(
        &mut self,
        at: At,
        value: Option<&Value>,
        mut read: impl FnMut(&mut Self, At, &Value) -> T,
    ) -> Vec<T> {
        match value {
            None => Vec::new(),
            Some(Value::Array(items)) => items
                .iter()
                .enumerate()
                .map(|(index, item)| read(self, at.index(index), item))
                .collect(),
            Some(other) => self.wrong_type(at, "a list", other),
        }
    }

    /// Reads one object or a list of them. An empty object on its own is no item.
    pub(crate) fn one_or_many<T>(
        &mut self,
        at: At,
        value: &Value,
        mut read: impl FnMut(&mut Self, At, &Value) -> T,
    ) -> Vec<T> {
        let mut read = |resolver: &mut Self, at: At, item: &Value| {
            resolver.setting(|resolver| read(resolver, at, item))
        };
        match value {
            Value::Object(object) if object.is_empty() => Vec::new(),
            Value::Object(_) => read(self, at, value).into_iter().collect(),
            Value::Array(_) => self.list(at, Some(value), read).into_iter().flatten().collect(),
            other => self.wrong_type(at, "an object or a list of objects", other),
        }
    }

    /// Absent is the empty string.
    pub(crate) fn string(&mut self, at: At, value: Option<&Value>) -> String {
        match value {
            None => String::new(),
            Some(Value::String(text)) => text.clone(),
            Some(other) => self.wrong_type(at, "a string", other),
        }
    }

    pub(crate) fn integer<T: TryFrom<i64>>(&mut self, at: At, value: Option<&Value>) -> Option<T> {
        let value = value?;
        let integer = value.as_i64().and_then(|integer| integer.try_into().ok());
        integer.or_else(|| self.wrong_type(at, "a whole number", value))
    }
}
