//! Turns a config's strings and parameters into checked values.
//!
//! Nothing here returns early on a fault, so that one pass finds them all. A faulty value comes
//! back as some harmless text, and [`Resolver::setting`] then discards the setting that holds it.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use kfpod_k8s::validate::{Rule, Violation, quote};
use kfpod_types::prost_types::value::Kind;
use kfpod_types::{FieldPath, InputParameterSpec};
use serde_json::Value;

use crate::field::At;
use crate::limits::{self, MAX_VALUE_BYTES};
use crate::placeholder::{self, Reader};
use crate::report::Report;
use crate::{Code, Resolved, Unknown, Values};

pub(crate) struct Resolver<'a> {
    values: &'a dyn Values,
    pub(crate) report: Report,
    /// Fields whose real text is not at hand, and so cannot be checked.
    unchecked: HashSet<FieldPath>,
    /// The setting being read cannot go into the pod.
    is_invalid: bool,
    /// How many stand-ins have been handed out.
    pub(crate) stand_ins: usize,
    value_bytes: usize,
}

/// The two spellings of an object's name.
pub(crate) struct Name {
    literal: (&'static str, String),
    parameter: (&'static str, Option<InputParameterSpec>),
}

impl Name {
    pub(crate) fn of_secret(literal: String, parameter: Option<InputParameterSpec>) -> Self {
        Self { literal: ("secretName", literal), parameter: ("secretNameParameter", parameter) }
    }

    pub(crate) fn of_config_map(literal: String, parameter: Option<InputParameterSpec>) -> Self {
        Self {
            literal: ("configMapName", literal),
            parameter: ("configMapNameParameter", parameter),
        }
    }

    /// The field that counts.
    pub(crate) fn field(&self) -> &'static str {
        if self.parameter.1.is_some() { self.parameter.0 } else { self.literal.0 }
    }
}

/// A `String`, or a map's key as a `Cow`. One without a placeholder is handed on as it is.
pub(crate) trait Text: AsRef<str> + From<String> {}

impl<T: AsRef<str> + From<String>> Text for T {}

type Entry<'k> = (Cow<'k, str>, String);

impl<'a> Resolver<'a> {
    pub(crate) fn new(values: &'a dyn Values) -> Self {
        Self {
            values,
            report: Report::default(),
            unchecked: HashSet::new(),
            is_invalid: false,
            stand_ins: 0,
            value_bytes: 0,
        }
    }

    /// Reads one setting. `None` means that a part of it is faulty, null or has no valid stand-in.
    pub(crate) fn setting<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let outer = std::mem::replace(&mut self.is_invalid, false);
        let setting = read(self);
        (!std::mem::replace(&mut self.is_invalid, outer)).then_some(setting)
    }

    /// Like [`Self::setting`], for a setting where a stand-in would mislead the scheduler.
    pub(crate) fn known_setting<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let before = self.stand_ins;
        self.setting(read).filter(|_| self.stand_ins == before)
    }

    pub(crate) fn error(&mut self, code: Code, at: At, message: impl ToString) {
        self.is_invalid = true;
        if self.is_checkable(at) {
            self.report.error(code, at, message);
        }
    }

    /// Warns of a value that the API server takes, but that cannot work.
    pub(crate) fn warn_ineffective(&mut self, at: At, message: impl ToString) {
        if self.is_checkable(at) {
            self.report.warn(Code::Ineffective, at, message);
        }
    }

    pub(crate) fn check(&mut self, at: At, result: Result<(), Violation>) {
        if let Err(violation) = result {
            self.error(Code::InvalidValue, at, violation);
        }
    }

    /// Fills in a string's placeholders.
    pub(crate) fn text<T: Text>(&mut self, at: At, text: T) -> T {
        self.text_for(Reader::Plain, at, text)
    }

    pub(crate) fn text_for<T: Text>(&mut self, reader: Reader, at: At, text: T) -> T {
        if memchr::memchr(b'{', text.as_ref().as_bytes()).is_none() {
            return text;
        }
        match placeholder::fill(text.as_ref(), reader, |inner| self.placeholder(at, inner)) {
            Cow::Borrowed(_) => text,
            Cow::Owned(filled) => filled.into(),
        }
    }

    pub(crate) fn texts(&mut self, reader: Reader, at: At, texts: Vec<String>) -> Vec<String> {
        let fill = |(index, text)| self.text_for(reader, at.index(index), text);
        texts.into_iter().enumerate().map(fill).collect()
    }

    /// Fills in a string's placeholders and checks the result.
    pub(crate) fn valid<T: Text>(&mut self, at: At, text: T, rule: Rule) -> T {
        let text = self.text(at, text);
        self.check(at, rule(text.as_ref()));
        text
    }

    /// Reads each entry of a map as a setting of its own.
    pub(crate) fn map(
        &mut self,
        at: At,
        map: BTreeMap<String, String>,
        keys: Rule,
        values: Rule,
    ) -> BTreeMap<String, String> {
        self.entries(at, map, |resolver, at, (key, value)| {
            resolver.setting(|resolver| {
                (resolver.valid(at, key, keys), resolver.valid(at, value, values))
            })
        })
    }

    pub(crate) fn entries(
        &mut self,
        at: At,
        mut map: BTreeMap<String, String>,
        mut read: impl for<'k> FnMut(&mut Self, At, Entry<'k>) -> Option<Entry<'k>>,
    ) -> BTreeMap<String, String> {
        let mut changed_keys = Vec::new();
        map.retain(|written, value| {
            match read(self, at.key(written), (written.into(), std::mem::take(value))) {
                Some((Cow::Borrowed(_), read)) => {
                    *value = read;
                    return true;
                }
                Some((Cow::Owned(key), read)) => changed_keys.push((written.clone(), key, read)),
                None => {}
            }
            false
        });
        for (written, key, value) in changed_keys {
            if map.contains_key(&key) {
                let message = format!("another key also comes to {}", quote(&key));
                self.error(Code::InvalidValue, at.key(&written), message);
            }
            map.insert(key, value);
        }
        map
    }

    /// The name of a secret, config map or claim.
    pub(crate) fn name(&mut self, at: At, name: Name, rule: Rule) -> String {
        let Name { literal: (literal_field, literal), parameter: (field, parameter) } = name;
        let Some(parameter) = parameter else {
            return self.valid(at.field(literal_field), literal, rule);
        };
        // The SDK writes a literal name to both fields.
        let constant = parameter.as_constant().and_then(|constant| constant.kind.as_ref());
        let is_repeated = matches!(constant, Some(Kind::StringValue(name)) if *name == literal);
        if !literal.is_empty() && !is_repeated {
            self.superseded(at.field(literal_field), &quote(&literal), field);
        }
        self.name_from(at.field(field), &parameter, rule)
    }

    pub(crate) fn name_from(
        &mut self,
        at: At,
        parameter: &InputParameterSpec,
        rule: Rule,
    ) -> String {
        let name = match self.parameter(at, parameter) {
            Resolved::Unknown(unknown) => unknown.stand_in,
            Resolved::Null => return String::new(),
            Resolved::Value(value) => match Arc::unwrap_or_clone(value) {
                Value::String(name) => name,
                other => return self.wrong_type(at, "a name as a string", &other),
            },
        };
        self.check(at, rule(&name));
        name
    }

    /// The value of a JSON-valued setting. `None` leaves the setting out.
    pub(crate) fn json(&mut self, at: At, parameter: &InputParameterSpec) -> Option<Arc<Value>> {
        let Resolved::Value(value) =
            self.known_setting(|resolver| resolver.parameter(at, parameter))?
        else {
            return None;
        };
        let Some(text) = value.as_str() else { return Some(value) };
        match serde_json::from_str::<Value>(text) {
            Ok(parsed) if !self.fits_limit(at, &parsed) => None,
            Ok(parsed) => {
                self.report.note(Code::JsonText, at, "is text, and was read as JSON");
                let Resolved::Value(value) = parsed.into() else { return None };
                Some(value)
            }
            Err(error) => {
                self.report.error(
                    Code::WrongType,
                    at,
                    format!("{} is not an object or its JSON text: {error}", quote(text)),
                );
                None
            }
        }
    }

    pub(crate) fn superseded(&mut self, at: At, what: &str, winner: &str) {
        self.report.warn(
            Code::Superseded,
            at,
            format!("{winner} takes the place of {what}; keep one of them"),
        );
    }

    pub(crate) fn wrong_type<T: Default>(&mut self, at: At, expected: &str, found: &Value) -> T {
        let needs_quotes =
            expected.ends_with("string") && (found.is_number() || found.is_boolean());
        let help = if needs_quotes { "; put it in quotes" } else { "" };
        let found = match found {
            Value::String(text) => format!("the string {}", quote(text)),
            Value::Number(number) => format!("the number {number}"),
            Value::Array(_) => "a list".to_owned(),
            Value::Object(_) => "an object".to_owned(),
            Value::Bool(_) | Value::Null => found.to_string(),
        };
        self.error(Code::WrongType, at, format!("expected {expected}, found {found}{help}"));
        T::default()
    }

    /// A faulty parameter comes back as null.
    fn parameter(&mut self, at: At, parameter: &InputParameterSpec) -> Resolved {
        match self.values.parameter(parameter) {
            Ok(Resolved::Value(value)) if !self.fits_limit(at, &value) => Resolved::Null,
            Ok(Resolved::Value(mut value)) => {
                if parameter.as_constant().is_some() {
                    self.fill_constant(at, Arc::make_mut(&mut value));
                }
                Resolved::Value(value)
            }
            Ok(Resolved::Unknown(unknown)) => {
                self.unresolved(at, &unknown);
                Resolved::Unknown(unknown)
            }
            Ok(Resolved::Null) => {
                self.is_invalid = true;
                self.report.note(Code::NullValue, at, "is null, so the setting is left out");
                Resolved::Null
            }
            Err(reason) => {
                self.error(Code::BadReference, at, reason);
                Resolved::Null
            }
        }
    }

    fn fill_constant(&mut self, at: At, constant: &mut Value) {
        match constant {
            Value::String(text) => *text = self.text(at, std::mem::take(text)),
            Value::Array(items) => items.iter_mut().for_each(|item| self.fill_constant(at, item)),
            Value::Object(map) => {
                for (key, mut value) in std::mem::take(map) {
                    self.fill_constant(at, &mut value);
                    map.insert(self.text(at, key), value);
                }
            }
            _ => {}
        }
    }

    fn placeholder(&mut self, at: At, expression: &str) -> Option<String> {
        let shown = || quote(&format!("{{{{{expression}}}}}"));
        match self.values.placeholder(expression) {
            Ok(Some(Resolved::Null)) => {
                self.report.warn(
                    Code::NullValue,
                    at,
                    format!("{} is null, so the setting is left out", shown()),
                );
                self.discard(at);
            }
            Ok(Some(Resolved::Value(value))) if !self.fits_limit(at, &value) => {}
            Ok(Some(resolved)) => {
                if let Resolved::Unknown(unknown) = &resolved {
                    self.unresolved(at, unknown);
                }
                return resolved.to_text();
            }
            Ok(None) => match placeholder::leaked_channel(expression) {
                Some(message) => self.report.error(Code::LeakedChannel, at, message),
                None if expression.starts_with('$') => {
                    self.report.warn(
                        Code::UnfilledPlaceholder,
                        at,
                        format!("{} has no value here, and stays as text", shown()),
                    );
                }
                None => {}
            },
            Err(reason) => {
                self.report.error(Code::BadReference, at, reason);
                self.discard(at);
            }
        }
        None
    }

    fn unresolved(&mut self, at: At, unknown: &Unknown) {
        self.stand_ins += 1;
        self.unchecked.insert(at.path());
        self.report.note(
            Code::Unresolved,
            at,
            format!("depends on {}, which is known only at run time", unknown.source),
        );
        let note = self.report.diagnostics.last_mut().filter(|last| last.code == Code::Unresolved);
        note.into_iter().for_each(|note| note.unknown = Some(Box::new(unknown.clone())));
    }

    /// Counts a value that comes into the config. Only the one that passes the limit is reported.
    fn fits_limit(&mut self, at: At, value: &Value) -> bool {
        if self.value_bytes <= MAX_VALUE_BYTES {
            self.value_bytes += limits::bytes(value);
            if self.value_bytes <= MAX_VALUE_BYTES {
                return true;
            }
            self.report.error(
                Code::TooLarge,
                at,
                format!("the config's values pass the limit of {} MiB", MAX_VALUE_BYTES >> 20),
            );
        }
        self.discard(at);
        false
    }

    fn discard(&mut self, at: At) {
        self.is_invalid = true;
        self.unchecked.insert(at.path());
    }

    fn is_checkable(&self, at: At) -> bool {
        self.unchecked.is_empty() || !self.unchecked.contains(&at.path())
    }
}
