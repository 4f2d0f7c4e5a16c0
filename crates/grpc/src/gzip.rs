//! Unpacks a compressed request. tonic would do so on the connection's thread, in uncounted memory.

use std::io::Read;

use flate2::bufread::GzDecoder;
use prost::bytes::Bytes;
use tonic::Status;

/// The size that a message claims to unpack to, in its last four bytes. [`unpack`] holds it to that.
pub(crate) fn unpacked_size(message: &[u8]) -> Result<usize, Status> {
    let size = message.last_chunk().filter(|_| message.starts_with(b"\x1f\x8b"));
    let size = size.ok_or_else(|| damaged("it has no gzip header"))?;
    Ok(usize::try_from(u32::from_le_bytes(*size)).unwrap_or(usize::MAX))
}

/// Never produces more than `size` bytes.
pub(crate) fn unpack(message: &[u8], size: usize) -> Result<Bytes, Status> {
    let (mut decoder, mut unpacked) = (GzDecoder::new(message), vec![0; size]);
    decoder.read_exact(&mut unpacked).map_err(damaged)?;
    // The read that finds the end also compares the checksum.
    if decoder.read(&mut [0]).map_err(damaged)? != 0 || !decoder.into_inner().is_empty() {
        return Err(damaged("it holds more than its trailer says"));
    }
    Ok(unpacked.into())
}

/// gRPC gives this code to a message that cannot be unpacked.
fn damaged(reason: impl std::fmt::Display) -> Status {
    Status::internal(format!("the request cannot be unpacked: {reason}"))
}
