//! From a YAML or JSON tree to a message's wire format, by ProtoJSON's rules.
//!
//! prost-reflect's own reader stops at the first fault, knows no positions, and cannot tell that
//! `12.10` was meant as a string. Its dynamic messages are also several times slower than the bytes.

use prost::Message;
use prost_reflect::{DynamicMessage, FieldDescriptor, Kind, MessageDescriptor};
use serde_json::Value as Json;

use super::{Decoded, schema, wire};
use crate::{Fault, Faults, Node};
use kfpod_types::FieldPath;

/// How much text the faults of one message may hold. Each repeats the keys above it.
const MAX_FAULT_BYTES: usize = 1 << 20;

/// A `Struct` in or under one of the `skipped_structs` fields comes out empty.
pub(super) fn encode(
    node: &Node,
    descriptor: &MessageDescriptor,
    skipped_structs: &[&str],
) -> Result<Decoded<Vec<u8>>, Faults> {
    let mut encoder = Encoder { skipped_structs, ..Default::default() };
    encoder.message(node, descriptor);
    let Encoder { bytes, faults, unknown_fields, non_strings, .. } = encoder;
    if faults.list.is_empty() {
        Ok(Decoded {
            message: bytes,
            unknown_fields: unknown_fields.list,
            non_strings: non_strings.list.into_iter().map(|fault| fault.path).collect(),
        })
    } else {
        Err(Faults(faults.list))
    }
}

enum Step<'a> {
    Field(&'a str),
    Index(usize),
    Key(&'a str),
}

#[derive(Default)]
struct FaultList {
    list: Vec<Fault>,
    bytes: usize,
}

impl FaultList {
    fn add(&mut self, steps: &[Step], node: &Node, message: impl FnOnce() -> String) {
        if self.bytes > MAX_FAULT_BYTES {
            return;
        }
        let path = steps.iter().fold(FieldPath::default(), |path, step| match *step {
            Step::Field(name) => path.field(name.to_owned()),
            Step::Index(index) => path.index(index),
            Step::Key(key) => path.key(key),
        });
        let mut fault = Fault::new(message()).at(node.span()).under(path);
        self.bytes += fault.to_string().len();
        if self.bytes > MAX_FAULT_BYTES {
            fault.message += "; any after this one are not listed";
        }
        self.list.push(fault);
    }
}

#[derive(Default)]
struct Encoder<'a> {
    skipped_structs: &'a [&'a str],
    bytes: Vec<u8>,
    path: Vec<Step<'a>>,
    faults: FaultList,
    unknown_fields: FaultList,
    non_strings: FaultList,
}

impl<'a> Encoder<'a> {
    fn message(&mut self, node: &'a Node, descriptor: &MessageDescriptor) {
        let is_skipped =
            |step: &Step| matches!(step, Step::Field(name) if self.skipped_structs.contains(name));
        match (descriptor.full_name().strip_prefix("google.protobuf."), node.pairs()) {
            (Some("Value"), _) => self.json_value(node),
            (Some("Struct"), Some(_)) if self.path.iter().any(is_skipped) => {}
            (Some("Struct"), Some(pairs)) => self.json_object(pairs),
            (Some(_), _) => match DynamicMessage::deserialize(descriptor.clone(), node.to_json()) {
                Ok(message) => self.bytes.extend(message.encode_to_vec()),
                Err(error) => self.fault(node, error.to_string()),
            },
            (None, None) => {
                self.mismatch(node, &format!("a map of {}'s fields", descriptor.name()))
            }
            (None, Some(pairs)) => {
                let mut in_oneofs = Vec::new();
                for (key, value) in pairs {
                    self.within(Step::Field(key.key_text()), |encoder| {
                        if let Some(field) =
                            encoder.field_for(node, key, value, descriptor, &mut in_oneofs)
                        {
                            encoder.field(value, &field);
                        }
                    });
                }
            }
        }
    }

    /// The field that an entry sets, if it sets one. `in_oneofs` are the members of oneofs so far.
    fn field_for(
        &mut self,
        parent: &Node,
        key: &Node,
        value: &Node,
        descriptor: &MessageDescriptor,
        in_oneofs: &mut Vec<FieldDescriptor>,
    ) -> Option<FieldDescriptor> {
        let name = key.key_text();
        let Some(field) =
            descriptor.get_field_by_json_name(name).or_else(|| descriptor.get_field_by_name(name))
        else {
            let names = descriptor
                .fields()
                .map(|field| (field.json_name().to_owned(), field.json_name().to_owned()));
            self.unknown_fields.add(&self.path, key, || {
                format!("unknown field{}", schema::suggestion(name, names))
            });
            return None;
        };
        if name != field.json_name() && parent.get(field.json_name()).is_some() {
            self.fault(key, format!("also given as {}; keep one", field.json_name()));
            return None;
        }
        // Null means "absent", except to the one type that can hold it.
        if value.is_null() && (field.is_list() || !holds_null(&field.kind())) {
            return None;
        }
        if let Some(oneof) = field.containing_oneof() {
            if let Some(earlier) =
                in_oneofs.iter().find(|other| other.containing_oneof().as_ref() == Some(&oneof))
            {
                self.fault(
                    key,
                    format!("cannot be set together with {}; keep one", earlier.json_name()),
                );
                return None;
            }
            in_oneofs.push(field.clone());
        }
        Some(field)
    }

    fn field(&mut self, node: &'a Node, field: &FieldDescriptor) {
        let number = field.number();
        match field.kind() {
            Kind::Message(entry) if field.is_map() => {
                let Some(entries) = node.entries() else { return self.mismatch(node, "a map") };
                let kind = entry.map_entry_value_field().kind();
                for (key, node) in entries {
                    self.map_entry(number, key, |encoder| {
                        // A key with nothing after it means the empty string or message.
                        if !node.is_blank() || holds_null(&kind) {
                            encoder.within(Step::Key(key), |encoder| {
                                encoder.value_field(MAP_VALUE, node, &kind)
                            });
                        }
                    });
                }
            }
            kind if field.is_list() => {
                let Some(items) = node.as_list() else { return self.mismatch(node, "a list") };
                for (index, node) in items.iter().enumerate() {
                    self.within(Step::Index(index), |encoder| {
                        encoder.value_field(number, node, &kind)
                    });
                }
            }
            kind => self.value_field(number, node, &kind),
        }
    }

    fn value_field(&mut self, number: u32, node: &'a Node, kind: &Kind) {
        let int32 = || integer(node).filter(|&value| i32::try_from(value).is_ok());
        let (written, expected) = match kind {
            Kind::Message(descriptor) => {
                return self.nested(number, |encoder| encoder.message(node, descriptor));
            }
            Kind::String => {
                if node.is_number_or_boolean() {
                    self.non_strings.add(&self.path, node, String::new);
                }
                (node.as_text().map(|text| self.string(number, text)), "a string")
            }
            Kind::Bool => {
                (boolean(node).map(|value| self.varint(number, value.into())), "true or false")
            }
            Kind::Int64 => (
                integer(node).map(|value| self.varint(number, value)),
                "a whole number of at most 64 bits",
            ),
            Kind::Int32 => (
                int32().map(|value| self.varint(number, value)),
                "a whole number of at most 32 bits",
            ),
            Kind::Double => (double(node).map(|value| self.double(number, value)), "a number"),
            Kind::Enum(descriptor) => {
                let named = node.as_text().and_then(|name| descriptor.get_value_by_name(name));
                let Some(value) = named.map(|value| value.number().into()).or_else(int32) else {
                    let names: Vec<String> =
                        descriptor.values().map(|value| value.name().to_owned()).collect();
                    return self.mismatch(node, &format!("one of {}", names.join(", ")));
                };
                return self.varint(number, value);
            }
            _ => (None, "a type that the KFP protos use"),
        };
        if written.is_none() {
            self.mismatch(node, expected);
        }
    }

    /// A `google.protobuf.Value`. The numbers are those of its fields, and of `ListValue.values`.
    fn json_value(&mut self, node: &Node) {
        if let Some(pairs) = node.pairs() {
            return self.nested(5, |encoder| encoder.json_object(pairs));
        }
        if let Some(items) = node.as_list() {
            return self.nested(6, |encoder| {
                items.iter().for_each(|item| encoder.nested(1, |encoder| encoder.json_value(item)))
            });
        }
        match node.to_json() {
            Json::Number(number) => self.double(2, number.as_f64().unwrap_or_default()),
            Json::String(text) => self.string(3, &text),
            Json::Bool(value) => self.varint(4, value.into()),
            _ => self.varint(1, 0),
        }
    }

    /// A `google.protobuf.Struct`, whose only field is a map.
    fn json_object(&mut self, pairs: &[(Node, Node)]) {
        for (key, value) in pairs {
            self.map_entry(1, key.key_text(), |encoder| {
                encoder.nested(MAP_VALUE, |encoder| encoder.json_value(value))
            });
        }
    }

    fn map_entry(&mut self, number: u32, key: &str, write_value: impl FnOnce(&mut Self)) {
        self.nested(number, |encoder| {
            encoder.string(MAP_KEY, key);
            write_value(encoder);
        });
    }

    fn nested(&mut self, number: u32, write: impl FnOnce(&mut Self)) {
        let start = wire::start_message(number, &mut self.bytes);
        write(self);
        wire::end_message(start, &mut self.bytes);
    }

    fn string(&mut self, number: u32, text: &str) {
        wire::string(number, text, &mut self.bytes);
    }

    fn varint(&mut self, number: u32, value: i64) {
        wire::int64(number, value, &mut self.bytes);
    }

    fn double(&mut self, number: u32, value: f64) {
        wire::double(number, value, &mut self.bytes);
    }

    fn within(&mut self, step: Step<'a>, write: impl FnOnce(&mut Self)) {
        self.path.push(step);
        write(self);
        self.path.pop();
    }

    fn mismatch(&mut self, node: &Node, expected: &str) {
        self.faults
            .add(&self.path, node, || format!("expected {expected}, found {}", node.describe()));
    }

    fn fault(&mut self, node: &Node, message: String) {
        self.faults.add(&self.path, node, || message);
    }
}

const MAP_KEY: u32 = 1;
const MAP_VALUE: u32 = 2;

fn holds_null(kind: &Kind) -> bool {
    kind.as_message().is_some_and(|kind| kind.full_name() == "google.protobuf.Value")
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
    let parsed = match node.to_json() {
        Json::String(text) => text.parse().ok(),
        other => other.as_i64(),
    };
    parsed.or_else(|| {
        double(node)
            .filter(|value| value.fract() == 0.0 && value.abs() <= EXACT_IN_A_DOUBLE)
            .map(|value| value as i64)
    })
}
