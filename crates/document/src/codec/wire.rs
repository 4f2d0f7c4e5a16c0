//! Writes single fields in protobuf's wire format, for which prost has no public functions.

const VARINT: u64 = 0;
const FIXED_64: u64 = 1;
const LENGTH_DELIMITED: u64 = 2;

pub(super) fn int64(number: u32, value: i64, bytes: &mut Vec<u8>) {
    tag(number, VARINT, bytes);
    varint(value.cast_unsigned(), bytes);
}

pub(super) fn double(number: u32, value: f64, bytes: &mut Vec<u8>) {
    tag(number, FIXED_64, bytes);
    bytes.extend(value.to_le_bytes());
}

pub(super) fn string(number: u32, text: &str, bytes: &mut Vec<u8>) {
    tag(number, LENGTH_DELIMITED, bytes);
    varint(text.len() as u64, bytes);
    bytes.extend_from_slice(text.as_bytes());
}

/// Leaves one byte for the length, which is nearly always enough. Pass the result to [`end_message`].
pub(super) fn start_message(number: u32, bytes: &mut Vec<u8>) -> usize {
    tag(number, LENGTH_DELIMITED, bytes);
    bytes.push(0);
    bytes.len()
}

pub(super) fn end_message(start: usize, bytes: &mut Vec<u8>) {
    match bytes.len() - start {
        short @ ..0x80 => bytes[start - 1] = short as u8,
        long => {
            let mut length = Vec::new();
            varint(long as u64, &mut length);
            bytes.splice(start - 1..start, length);
        }
    }
}

fn tag(number: u32, wire_type: u64, bytes: &mut Vec<u8>) {
    varint(u64::from(number) << 3 | wire_type, bytes);
}

/// `prost::encode_length_delimiter` takes a `usize`, which on a 32-bit target holds no `int64`.
fn varint(mut value: u64, bytes: &mut Vec<u8>) {
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8);
}
