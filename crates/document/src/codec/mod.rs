//! Reads and writes any message of `kfpod-types`, in four encodings.
//!
//! ```
//! use kfpod_types::KubernetesExecutorConfig;
//! use kfpod_document::codec::{self, Encoding};
//!
//! let yaml = b"imagePullPolicy: Always\ncolour: blue\n";
//! let decoded = codec::decode::<KubernetesExecutorConfig>(yaml, None)?;
//! assert_eq!(decoded.unknown_fields[0].path.to_string(), "colour");
//!
//! let text = codec::encode(&decoded.message, Encoding::Text)?;
//! assert_eq!(text, b"image_pull_policy: \"Always\"\n");
//! # Ok::<(), kfpod_document::Faults>(())
//! ```

mod encoding;
mod json_schema;
mod read;
mod schema;
mod tree;
mod wire;
mod write;

use prost::{Message, Name};
use prost_reflect::DynamicMessage;

pub use encoding::Encoding;
pub use json_schema::json_schema;

use crate::Node;
pub use crate::limits::check_binary_size;
use crate::{Fault, Faults};
use kfpod_types::FieldPath;

/// What was read, and what in the input the schema lacks.
#[derive(Clone, Debug, PartialEq)]
pub struct Decoded<T> {
    /// The result.
    pub message: T,
    /// The fields that it leaves out. Show them: each is a misspelling or comes from a newer KFP.
    pub unknown_fields: Vec<Fault>,
    /// The string fields that hold an unquoted number, `true` or `false`. They are read as they were
    /// typed, which a reader without the schema does not do.
    pub non_strings: Vec<FieldPath>,
}

/// Loads the descriptors, which the first message otherwise waits a millisecond for. It is for a
/// thread that would be idle while a file is parsed.
pub fn load_descriptors() {
    schema::load();
}

/// Reads a message. With no `encoding`, the content decides.
///
/// Spans count the bytes of [`Text::decode(bytes)`](crate::Text::decode).
pub fn decode<M: Message + Name + Default>(
    bytes: &[u8],
    encoding: Option<Encoding>,
) -> Result<Decoded<M>, Faults> {
    // prost drops unknown fields, so an unchanged length shows that there are none, and saves
    // loading the descriptors.
    if encoding == Some(Encoding::Binary)
        && check_binary_size(bytes).is_ok()
        && let Ok(message) = M::decode(bytes)
        && message.encoded_len() == bytes.len()
    {
        return Ok(Decoded { message, unknown_fields: Vec::new(), non_strings: Vec::new() });
    }
    let descriptor = schema::message(&M::full_name())?;
    let encoding = encoding.unwrap_or_else(|| Encoding::detect(bytes, &descriptor));
    typed(read::message(bytes, encoding, descriptor)?)
}

/// Reads a message from a part of a YAML or JSON document.
///
/// `skipped_structs` names fields as the document writes them. A `Struct` in or under one of them is
/// left empty, for a caller that reads it separately with its own schema.
pub fn decode_node<M: Message + Name + Default>(
    node: &Node,
    skipped_structs: &[&str],
) -> Result<Decoded<M>, Faults> {
    let Decoded { message, unknown_fields, non_strings } =
        tree::encode(node, &schema::message(&M::full_name())?, skipped_structs)?;
    Ok(Decoded {
        message: M::decode(message.as_slice()).map_err(read::too_deep)?,
        unknown_fields,
        non_strings,
    })
}

/// Writes a message. Equal messages give equal bytes.
pub fn encode<M: Message + Name>(message: &M, encoding: Encoding) -> Result<Vec<u8>, Fault> {
    write::message(&dynamic(message)?, encoding)
}

/// A message's ProtoJSON form, with sorted keys.
pub fn to_json<M: Message + Name>(message: &M) -> Result<serde_json::Value, Fault> {
    write::json(&dynamic(message)?)
}

/// Rewrites the message called `name`, with or without its package, in another encoding.
///
/// Binary to binary keeps unknown fields, and so reports none.
pub fn convert(
    bytes: &[u8],
    name: &str,
    from: Option<Encoding>,
    to: Encoding,
) -> Result<Decoded<Vec<u8>>, Faults> {
    let descriptor = schema::message(name)?;
    let from = from.unwrap_or_else(|| Encoding::detect(bytes, &descriptor));
    let Decoded { message, mut unknown_fields, non_strings } =
        read::message(bytes, from, descriptor)?;
    if (from, to) == (Encoding::Binary, Encoding::Binary) {
        unknown_fields.clear();
    }
    Ok(Decoded { message: write::message(&message, to)?, unknown_fields, non_strings })
}

fn typed<M: Message + Default>(decoded: Decoded<DynamicMessage>) -> Result<Decoded<M>, Faults> {
    let message = decoded.message.transcode_to().map_err(|error| Fault::new(error.to_string()))?;
    Ok(Decoded {
        message,
        unknown_fields: decoded.unknown_fields,
        non_strings: decoded.non_strings,
    })
}

fn dynamic<M: Message + Name>(message: &M) -> Result<DynamicMessage, Fault> {
    let mut dynamic = DynamicMessage::new(schema::message(&M::full_name())?);
    dynamic.transcode_from(message).map_err(|error| Fault::new(error.to_string()))?;
    Ok(dynamic)
}
