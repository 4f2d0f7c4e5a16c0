//! From a message to bytes that depend on nothing but its content.

use prost::Message;
use prost_reflect::text_format::FormatOptions;
use prost_reflect::{DynamicMessage, MessageDescriptor, ReflectMessage, Value};

use super::{Encoding, schema};
use crate::{Fault, to_json_text, to_yaml};

pub(super) fn message(message: &DynamicMessage, encoding: Encoding) -> Result<Vec<u8>, Fault> {
    let text = match encoding {
        Encoding::Binary => return Ok(with_sorted_maps(message)?.encode_to_vec()),
        Encoding::Json => to_json_text(&json(message)?),
        Encoding::Yaml => to_yaml(&json(message)?),
        Encoding::Text => {
            let options =
                FormatOptions::new().pretty(true).skip_unknown_fields(true).expand_any(false);
            with_sorted_maps(message)?.to_text_format_with_options(&options) + "\n"
        }
    };
    Ok(text.into_bytes())
}

pub(super) fn json(message: &DynamicMessage) -> Result<serde_json::Value, Fault> {
    let mut json = serde_json::to_value(message)
        .map_err(|error| Fault::new(format!("has no JSON form: {error}")))?;
    json.sort_all_objects();
    Ok(json)
}

fn with_sorted_maps(message: &DynamicMessage) -> Result<DynamicMessage, Fault> {
    let descriptor = message.descriptor();
    let listed = schema::without_maps(&descriptor)
        .ok_or_else(|| Fault::new("not a message of the KFP protos"))?;
    let mut listed = DynamicMessage::new(listed);
    listed.transcode_from(message).map_err(|error| Fault::new(error.to_string()))?;
    sort_entries(&mut listed, &descriptor);
    Ok(listed)
}

/// `original` still knows which of the message's lists are maps.
fn sort_entries(message: &mut DynamicMessage, original: &MessageDescriptor) {
    const KEY: u32 = 1;
    let key =
        |entry: &Value| Some(entry.as_message()?.get_field_by_number(KEY)?.as_str()?.to_owned());
    for (field, value) in message.fields_mut() {
        let Some(field) = original.get_field(field.number()) else { continue };
        let prost_reflect::Kind::Message(kind) = field.kind() else { continue };
        let children = match value {
            Value::List(items) => items.as_mut_slice(),
            single => std::slice::from_mut(single),
        };
        if field.is_map() {
            children.sort_by_cached_key(key);
        }
        for child in children.iter_mut().filter_map(Value::as_message_mut) {
            sort_entries(child, &kind);
        }
    }
}
