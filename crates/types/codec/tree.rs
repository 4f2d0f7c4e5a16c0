//! From a YAML or JSON tree to a message, by ProtoJSON's rules.
//!
//! prost-reflect's own reader stops at the first fault, knows no positions, and cannot tell that
//! `12.10` was meant as a string.

use std::collections::HashMap;

use prost_reflect::{
    DynamicMessage, FieldDescriptor, Kind, MapKey, MessageDescriptor, ReflectMessage, Value,
};
use serde_json::Value as Json;

use super::{Decoded, schema};
use crate::document::Node;
use crate::{Fault, Faults, FieldPath};

pub(super) fn message(
    node: &Node,
    descriptor: MessageDescriptor,
) -> Result<Decoded<DynamicMessage>, Faults> {
    let mut reader = Reader::default();
    match reader.message(node, descriptor) {
        Some(message) if reader.faults.is_empty() => {
            Ok(Decoded { message, unknown_fields: reader.unknown_fields })
        }
        _ => Err(Faults(reader.faults)),
    }
}

enum Step<'a> {
    Field(&'a str),
    Index(usize),
    Key(&'a str),
}

/// Its methods give `None` only after they have recorded a fault.
#[derive(Default)]
struct Reader<'a> {
    path: Vec<Step<'a>>,
    faults: Vec<Fault>,
    unknown_fields: Vec<Fault>,
}

impl<'a> Reader<'a> {
    fn message(&mut self, node: &'a Node, descriptor: MessageDescriptor) -> Option<DynamicMessage> {
        if descriptor.package_name() == "google.protobuf" {
            return DynamicMessage::deserialize(descriptor, node.to_json())
                .map_err(|error| self.faults.push(self.fault(node, error.to_string())))
                .ok();
        }
        let Some(pairs) = node.pairs() else {
            return self.mismatch(node, &format!("a map of {}'s fields", descriptor.name()));
        };
        let mut message = DynamicMessage::new(descriptor);
        for (key, value) in pairs {
            self.within(Step::Field(key.key_text()), |reader| {
                reader.entry(node, key, value, &mut message)
            });
        }
        Some(message)
    }

    fn entry(&mut self, parent: &Node, key: &Node, value: &'a Node, message: &mut DynamicMessage) {
        let (name, descriptor) = (key.key_text(), message.descriptor());
        let Some(field) =
            descriptor.get_field_by_json_name(name).or_else(|| descriptor.get_field_by_name(name))
        else {
            let names = descriptor
                .fields()
                .map(|field| (field.json_name().to_owned(), field.json_name().to_owned()));
            let message = format!("unknown field{}", schema::suggestion(name, names));
            return self.unknown_fields.push(self.fault(key, message));
        };
        if name != field.json_name() && parent.get(field.json_name()).is_some() {
            let message = format!("also given as {}; keep one", field.json_name());
            return self.faults.push(self.fault(key, message));
        }
        // Null means "absent", except to the one type that can hold it.
        let holds_null = field
            .kind()
            .as_message()
            .is_some_and(|kind| kind.full_name() == "google.protobuf.Value");
        if value.is_null() && (!holds_null || field.is_list()) {
            return;
        }
        let rival = field
            .containing_oneof()
            .and_then(|oneof| oneof.fields().find(|other| message.has_field(other)));
        if let Some(rival) = rival {
            let message = format!("cannot be set together with {}; keep one", rival.json_name());
            return self.faults.push(self.fault(key, message));
        }
        if let Some(read) = self.field(value, &field)
            && let Err(error) = message.try_set_field(&field, read)
        {
            self.faults.push(self.fault(value, error.to_string()));
        }
    }

    fn field(&mut self, node: &'a Node, field: &FieldDescriptor) -> Option<Value> {
        match field.kind() {
            Kind::Message(entry) if field.is_map() => {
                let Some(entries) = node.entries() else { return self.mismatch(node, "a map") };
                let kind = entry.map_entry_value_field().kind();
                let mut map = HashMap::new();
                for (key, node) in entries {
                    let value = self.within(Step::Key(key), |reader| reader.element(node, &kind));
                    map.extend(value.map(|value| (MapKey::String(key.to_owned()), value)));
                }
                Some(Value::Map(map))
            }
            kind if field.is_list() => {
                let Some(items) = node.as_list() else { return self.mismatch(node, "a list") };
                let read = |(index, node)| {
                    self.within(Step::Index(index), |reader| reader.single(node, &kind))
                };
                Some(Value::List(items.iter().enumerate().filter_map(read).collect()))
            }
            kind => self.single(node, &kind),
        }
    }

    /// A map's value, where a key with nothing after it means the empty string or message.
    fn element(&mut self, node: &'a Node, kind: &Kind) -> Option<Value> {
        let holds_null =
            kind.as_message().is_some_and(|kind| kind.full_name() == "google.protobuf.Value");
        if node.is_null() && node.span().is_empty() && !holds_null {
            return Some(Value::default_value(kind));
        }
        self.single(node, kind)
    }

    fn single(&mut self, node: &'a Node, kind: &Kind) -> Option<Value> {
        let (value, expected) = match kind {
            Kind::Message(descriptor) => {
                return self.message(node, descriptor.clone()).map(Value::Message);
            }
            Kind::String => (node.as_text().map(|text| Value::String(text.to_owned())), "a string"),
            Kind::Bool => (boolean(node).map(Value::Bool), "true or false"),
            Kind::Int64 => (integer(node).map(Value::I64), "a whole number of at most 64 bits"),
            Kind::Int32 => {
                let value = integer(node).and_then(|value| value.try_into().ok());
                (value.map(Value::I32), "a whole number of at most 32 bits")
            }
            Kind::Double => (double(node).map(Value::F64), "a number"),
            Kind::Enum(descriptor) => {
                let named = node.as_text().and_then(|name| descriptor.get_value_by_name(name));
                let number =
                    named.map(|value| value.number()).or_else(|| integer(node)?.try_into().ok());
                return number.map(Value::EnumNumber).or_else(|| {
                    let names: Vec<String> =
                        descriptor.values().map(|value| value.name().to_owned()).collect();
                    self.mismatch(node, &format!("one of {}", names.join(", ")))
                });
            }
            _ => (None, "a type that the KFP protos use"),
        };
        value.or_else(|| self.mismatch(node, expected))
    }

    fn within<T>(&mut self, step: Step<'a>, read: impl FnOnce(&mut Self) -> T) -> T {
        self.path.push(step);
        let result = read(self);
        self.path.pop();
        result
    }

    fn mismatch<T>(&mut self, node: &Node, expected: &str) -> Option<T> {
        self.faults
            .push(self.fault(node, format!("expected {expected}, found {}", node.describe())));
        None
    }

    fn fault(&self, node: &Node, message: String) -> Fault {
        let path = self.path.iter().fold(FieldPath::default(), |path, step| match *step {
            Step::Field(name) => path.field(name.to_owned()),
            Step::Index(index) => path.index(index),
            Step::Key(key) => path.key(key),
        });
        Fault::new(message).at(node.span()).under(path)
    }
}

fn boolean(node: &Node) -> Option<bool> {
    let text = node.as_text()?;
    node.to_json().as_bool().or_else(|| text.to_ascii_lowercase().parse().ok())
}

fn double(node: &Node) -> Option<f64> {
    let text = node.as_text()?;
    node.to_json().as_f64().or_else(|| text.parse().ok())
}

/// Takes `30`, `"30"` and `30.0`: a config that went through a `Struct` has only doubles.
fn integer(node: &Node) -> Option<i64> {
    const EXACT_IN_A_DOUBLE: f64 = (1_u64 << 53) as f64;
    let exact = match node.to_json() {
        Json::String(text) => text.parse().ok(),
        other => other.as_i64(),
    };
    exact.or_else(|| {
        double(node)
            .filter(|value| value.fract() == 0.0 && value.abs() <= EXACT_IN_A_DOUBLE)
            .map(|value| value as i64)
    })
}
