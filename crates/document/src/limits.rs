//! Bounds what a file can decode into, before any memory is spent on it.

use std::ops::Range;

use prost::decode_length_delimiter;

use crate::Fault;

/// How deep lists and maps may nest, aliases included.
const MAX_DEPTH: usize = 100;
/// How many parts a file may have. A pipeline of 10,000 tasks has about 900,000.
const MAX_PARTS: usize = 2_000_000;
/// How many keys and values a tree may have: as many as [`MAX_PARTS`] separators can give.
const MAX_VALUES: usize = 2 * MAX_PARTS;
/// How many bytes of memory the copies made for anchors and aliases may take.
pub(crate) const MAX_ALIAS_BYTES: usize = 64 << 20;

pub(crate) fn check_depth(depth: usize, span: &Range<usize>) -> Result<(), Fault> {
    if depth > MAX_DEPTH {
        let message = format!("values nest past the limit of {MAX_DEPTH} levels");
        return Err(Fault::new(message).at(span.clone()));
    }
    Ok(())
}

fn check_count(count: usize, parts: &str) -> Result<(), Fault> {
    if count > MAX_PARTS {
        return Err(Fault::new(format!("holds more than the limit of {MAX_PARTS} {parts}")));
    }
    Ok(())
}

pub(crate) fn check_value_count(count: usize) -> Result<(), Fault> {
    if count > MAX_VALUES {
        return Err(Fault::new(format!(
            "holds more than the limit of {MAX_VALUES} keys and values"
        )));
    }
    Ok(())
}

/// Refuses YAML or JSON that could hold too many values. No separator gives more than two, and
/// counting separators is far faster than parsing.
pub(crate) fn check_document_size(text: &str) -> Result<(), Fault> {
    let bytes = text.as_bytes();
    if bytes.len() <= MAX_PARTS {
        return Ok(());
    }
    let separators = bytes.array_windows().filter(|pair| {
        matches!(pair, [b'\n' | b',' | b':' | b'[' | b'{', _] | [b'-' | b'?', b' ' | b'\t'])
    });
    check_count(separators.take(MAX_PARTS + 1).count(), "lines and separators")
}

/// Refuses binary protobuf with too many fields. Call it before prost decodes untrusted bytes.
///
/// Two bytes can stand for a message of hundreds, so the input's size alone bounds little. With no
/// schema, a string that reads as a message counts as one.
pub fn check_binary_size(bytes: &[u8]) -> Result<(), Fault> {
    // Each field has a byte of its own.
    if bytes.len() <= MAX_PARTS { Ok(()) } else { count_fields(bytes, 0, &mut 0) }
}

/// Stops without a fault where the bytes are no message. The decoder reports those.
fn count_fields(mut bytes: &[u8], depth: usize, count: &mut usize) -> Result<(), Fault> {
    // prost's own limit on recursion.
    const DEEPEST: usize = 100;
    // A tag is a varint, like a length.
    while let Ok(tag) = decode_length_delimiter(&mut bytes) {
        *count += 1;
        check_count(*count, "fields")?;
        let (length, is_delimited) = match tag & 7 {
            0 => (bytes.iter().take(10).position(|&byte| byte < 0x80).map(|last| last + 1), false),
            1 => (Some(8), false),
            2 => (decode_length_delimiter(&mut bytes).ok(), true),
            3 | 4 => (Some(0), false),
            5 => (Some(4), false),
            _ => break,
        };
        let Some((field, rest)) = length.and_then(|length| bytes.split_at_checked(length)) else {
            break;
        };
        if is_delimited && depth < DEEPEST {
            count_fields(field, depth + 1, count)?;
        }
        bytes = rest;
    }
    Ok(())
}

/// The text-format parser recurses with no limit of its own.
pub(crate) fn check_text_format_size(text: &str) -> Result<(), Fault> {
    let (mut depth, mut count) = (0_usize, 0);
    let mut bytes = text.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        depth += usize::from(matches!(byte, b'{' | b'<'));
        count += usize::from(matches!(byte, b'{' | b'<' | b':' | b','));
        check_depth(depth, &(at..at))?;
        check_count(count, "fields")?;
        match byte {
            b'}' | b'>' => depth = depth.saturating_sub(1),
            b'#' => _ = bytes.find(|&(_, next)| next == b'\n'),
            b'"' | b'\'' => {
                while let Some((_, next)) =
                    bytes.next().filter(|&(_, next)| next != byte && next != b'\n')
                {
                    if next == b'\\' {
                        bytes.next();
                    }
                }
            }
            _ => {}
        }
    }
    Ok(())
}
