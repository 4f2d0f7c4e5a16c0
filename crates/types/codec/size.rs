//! Bounds what a message can decode into, before any memory is spent on it.

use prost::encoding::decode_varint;

use crate::Fault;
use crate::document::{check_count, check_depth};

/// Refuses binary protobuf with more fields than a YAML file may have values.
///
/// Two bytes can stand for a message of hundreds, so the input's size alone bounds little. With no
/// schema, a string that reads as a message counts as one.
pub fn check_binary_size(bytes: &[u8]) -> Result<(), Fault> {
    count_fields(bytes, 0, &mut 0).map_err(|fault| fault.at(None))
}

/// Stops without a fault where the bytes are no message. The decoder reports those.
fn count_fields(mut bytes: &[u8], depth: usize, count: &mut usize) -> Result<(), Fault> {
    // prost's own limit on recursion.
    const DEEPEST: usize = 100;
    while let Ok(key) = decode_varint(&mut bytes) {
        *count += 1;
        check_count(*count, &(0..0))?;
        let (length, is_delimited) = match key & 7 {
            0 => (decode_varint(&mut bytes).map(|_| 0), false),
            1 => (Ok(8), false),
            2 => (decode_varint(&mut bytes), true),
            3 | 4 => (Ok(0), false),
            5 => (Ok(4), false),
            _ => break,
        };
        let Some((field, rest)) =
            length.ok().and_then(|length| bytes.split_at_checked(length.try_into().ok()?))
        else {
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
pub(super) fn check_text_size(text: &str) -> Result<(), Fault> {
    let (mut depth, mut count) = (0_usize, 0);
    let mut bytes = text.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        depth += usize::from(matches!(byte, b'{' | b'<'));
        count += usize::from(matches!(byte, b'{' | b'<' | b':' | b','));
        check_depth(depth, &(at..at)).and_then(|()| check_count(count, &(at..at)))?;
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
