//! From bytes in a known encoding to a message.

use miette::Diagnostic;
use prost_reflect::{DynamicMessage, MessageDescriptor, Value};

use super::{Decoded, Encoding, tree};
use crate::{Fault, Faults, Text, limits};
use kfpod_types::FieldPath;

pub(super) fn message(
    bytes: &[u8],
    encoding: Encoding,
    descriptor: MessageDescriptor,
) -> Result<Decoded<DynamicMessage>, Faults> {
    let name = descriptor.name().to_owned();
    let (mut unknown_fields, mut non_strings) = Default::default();
    let message = match encoding {
        Encoding::Binary => {
            limits::check_binary_size(bytes)?;
            let message = DynamicMessage::decode(descriptor, bytes)
                .map_err(|error| Fault::new(format!("not a whole binary {name}: {error}")))?;
            find_unknown(&message, &FieldPath::default(), &mut unknown_fields);
            message
        }
        Encoding::Text => {
            let text = Text::decode(bytes)?;
            limits::check_text_format_size(text.as_str())?;
            DynamicMessage::parse_text_format(descriptor, text.as_str()).map_err(|error| {
                let label = error.labels().and_then(|mut labels| labels.next());
                let span = label.map(|label| label.offset()..label.offset() + label.len());
                Fault::new(format!("not a {name} in text format: {error}")).at(span)
            })?
        }
        Encoding::Json | Encoding::Yaml => match Text::decode(bytes)?.documents()?.as_slice() {
            [] => DynamicMessage::new(descriptor),
            [document] => {
                let encoded = tree::encode(document, &descriptor, &[])?;
                (unknown_fields, non_strings) = (encoded.unknown_fields, encoded.non_strings);
                DynamicMessage::decode(descriptor, encoded.message.as_slice()).map_err(too_deep)?
            }
            [_, second, ..] => {
                let message = format!("a {name} is one document, and a second one starts here");
                return Err(Fault::new(message).at(second.span()).into());
            }
        },
    };
    Ok(Decoded { message, unknown_fields, non_strings })
}

/// The one way in which bytes that were encoded here can fail to decode.
pub(super) fn too_deep(_: prost::DecodeError) -> Fault {
    Fault::new(
        "values nest past protobuf's limit of 100 messages, which is about 30 levels of a JSON value",
    )
}

fn find_unknown(message: &DynamicMessage, path: &FieldPath, found: &mut Vec<Fault>) {
    let mut numbers: Vec<u32> = message.unknown_fields().map(|field| field.number()).collect();
    numbers.dedup();
    found.extend(numbers.into_iter().map(|number| {
        Fault::new(format!("unknown field number {number}, perhaps from a newer KFP"))
            .under(path.clone())
    }));

    for (field, value) in message.fields() {
        let path = || path.clone().field(field.json_name().to_owned());
        match value {
            Value::Message(child) => find_unknown(child, &path(), found),
            Value::List(items) => {
                for (index, child) in items.iter().filter_map(Value::as_message).enumerate() {
                    find_unknown(child, &path().index(index), found);
                }
            }
            Value::Map(map) => {
                let mut children: Vec<_> = map
                    .iter()
                    .filter_map(|(key, value)| Some((key.as_str()?, value.as_message()?)))
                    .collect();
                children.sort_by_key(|(key, _)| *key);
                for (key, child) in children {
                    find_unknown(child, &path().key(key), found);
                }
            }
            _ => {}
        }
    }
}
