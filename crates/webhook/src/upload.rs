//! Reads a request's body into memory that is reserved for it.

use axum::body::{Body, Bytes, HttpBody};
use http_body_util::BodyExt;
use kfpod_serving::{Memory, Reservation};

use crate::refusal::{MAX_REVIEW_BYTES, Refusal};

pub(crate) async fn read(mut body: Body, memory: &Memory) -> Result<(Bytes, Reservation), Refusal> {
    let kept = keep(&mut body, memory).await;
    if kept.is_err() {
        // A hang-up on a client that is still sending resets the connection, which loses the refusal.
        while let Some(Ok(_)) = body.frame().await {}
    }
    kept
}

async fn keep(body: &mut Body, memory: &Memory) -> Result<(Bytes, Reservation), Refusal> {
    let within_limit = |bytes| (bytes <= MAX_REVIEW_BYTES).then_some(bytes).ok_or(Refusal::TooLong);
    let announced = within_limit(body.size_hint().lower().try_into().unwrap_or(usize::MAX))?;
    let room = memory.reserve(announced)?;
    let mut bytes = Vec::with_capacity(announced);
    while let Some(frame) = body.frame().await {
        let data = frame.map_err(|_| Refusal::Malformed)?.into_data().unwrap_or_default();
        let length = within_limit(bytes.len() + data.len())?;
        if length > bytes.capacity() {
            let capacity = length.next_power_of_two();
            room.resize(capacity)?;
            bytes.reserve_exact(capacity - bytes.len());
        }
        bytes.extend_from_slice(&data);
    }
    Ok((bytes.into_boxed_slice().into(), room))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_body_is_counted_whether_or_not_it_announces_its_length() {
        let announced = || Body::from(vec![b' '; 1 << 20]);
        let chunked = || Body::from_stream(announced().into_data_stream());
        for body in [&announced as &dyn Fn() -> Body, &chunked] {
            let memory = Memory::new(1 << 20, 2 << 20);
            let (bytes, _room) = read(body(), &memory).await.unwrap();
            assert_eq!(bytes.len(), 1 << 20);
            assert_eq!(read(body(), &memory).await.err(), Some(Refusal::Busy));
        }
    }
}
