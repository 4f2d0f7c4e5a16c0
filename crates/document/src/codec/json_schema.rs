//! JSON Schemas for editors, from the descriptors and their comments.

use prost::Name;
use prost_reflect::{DescriptorPool, FieldDescriptor, FileDescriptor, Kind, MessageDescriptor};
use serde_json::{Map, Value, json};

use crate::Fault;

/// A JSON Schema (draft 7) for a message in YAML or JSON. It knows the fields and their types, and
/// not Kubernetes' rules for their values.
pub fn json_schema<M: Name>() -> Result<Value, Fault> {
    let pool = DescriptorPool::decode(kfpod_types::COMMENTED_FILE_DESCRIPTOR_SET)
        .map_err(|error| Fault::new(error.to_string()))?;
    let missing = || Fault::new(format!("no message is called {}", M::full_name()));
    let root = pool.get_message_by_name(&M::full_name()).ok_or_else(missing)?;
    let mut schema =
        json!({"$schema": "http://json-schema.org/draft-07/schema#", "title": root.name()});
    let mut definitions = Map::new();
    for (key, value) in of_message(&root, &mut definitions) {
        schema[key] = value;
    }
    schema["definitions"] = definitions.into();
    Ok(schema)
}

fn of_message(
    message: &MessageDescriptor,
    definitions: &mut Map<String, Value>,
) -> Map<String, Value> {
    let (mut properties, mut other_spellings) = (Map::new(), Map::new());
    for field in message.fields() {
        let schema = of_field(&field, definitions);
        // An editor checks a key that matches a pattern, and does not offer it.
        if field.name() != field.json_name() {
            other_spellings.insert(format!("^{}$", field.name()), schema.clone());
        }
        properties.insert(field.json_name().to_owned(), schema);
    }
    let mut pairs = Vec::new();
    for oneof in message.oneofs() {
        let fields: Vec<FieldDescriptor> = oneof.fields().collect();
        for (index, first) in fields.iter().enumerate() {
            pairs.extend(
                fields[index + 1..]
                    .iter()
                    .map(|second| json!({"required": [first.json_name(), second.json_name()]})),
            );
        }
    }
    let schema = [
        ("description", comment(&message.parent_file(), message.path()).map(Value::from)),
        ("type", Some("object".into())),
        ("properties", Some(properties.into())),
        ("patternProperties", Some(other_spellings.into())),
        ("additionalProperties", Some(false.into())),
        ("not", (!pairs.is_empty()).then(|| json!({"type": "object", "anyOf": pairs}))),
    ];
    schema.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect()
}

fn of_field(field: &FieldDescriptor, definitions: &mut Map<String, Value>) -> Value {
    let mut schema = match field.kind() {
        Kind::Message(entry) if field.is_map() => {
            json!({"type": "object", "additionalProperties": of_kind(entry.map_entry_value_field().kind(), definitions)})
        }
        kind if field.is_list() => json!({"type": "array", "items": of_kind(kind, definitions)}),
        // In draft 7 a `$ref` hides the keys beside it.
        kind @ Kind::Message(_) => json!({"allOf": [of_kind(kind, definitions)]}),
        kind => of_kind(kind, definitions),
    };
    if let Some(comment) = comment(&field.parent_file(), field.path()) {
        schema["description"] = comment.into();
    }
    if field.field_descriptor_proto().options.as_ref().is_some_and(|options| options.deprecated()) {
        schema["deprecated"] = true.into();
    }
    schema
}

fn of_kind(kind: Kind, definitions: &mut Map<String, Value>) -> Value {
    match kind {
        Kind::Message(message) if message.package_name() == "google.protobuf" => json!({}),
        Kind::Message(message) => {
            let name = message.full_name().to_owned();
            if !definitions.contains_key(&name) {
                // A message can hold itself.
                definitions.insert(name.clone(), Value::Null);
                let schema = of_message(&message, definitions);
                definitions.insert(name.clone(), schema.into());
            }
            json!({"$ref": format!("#/definitions/{name}")})
        }
        Kind::Enum(names) => {
            json!({"enum": names.values().map(|value| value.name().to_owned()).collect::<Vec<_>>()})
        }
        Kind::Bool => json!({"type": "boolean"}),
        // An unquoted `8` or `true` is read as it was typed.
        Kind::String | Kind::Bytes => json!({"type": ["string", "number", "boolean"]}),
        Kind::Double | Kind::Float => json!({"type": ["number", "string"]}),
        _ => json!({"type": ["integer", "string"], "pattern": "^-?[0-9]+$"}),
    }
}

fn comment(file: &FileDescriptor, path: &[i32]) -> Option<String> {
    let locations = &file.file_descriptor_proto().source_code_info.as_ref()?.location;
    let text =
        locations.iter().find(|location| location.path == path)?.leading_comments.as_ref()?;
    Some(text.split_whitespace().collect::<Vec<_>>().join(" "))
}
