//! Memory, workers and connections, each on its own.
#![cfg(test)]

use std::io::ErrorKind;
use std::sync::mpsc;
use std::time::Duration;

use kfpod_serving::{Busy, Connections, Memory, SMALL_BYTES, Workers};
use tokio::io::{AsyncReadExt, AsyncWriteExt, duplex};

const MIB: usize = 1 << 20;

#[test]
fn large_requests_leave_room_for_small_ones() {
    let memory = Memory::new(MIB, 4 * MIB);
    let large = memory.reserve(4 * MIB - (16 << 10)).unwrap();
    assert_eq!(memory.reserve(SMALL_BYTES + 1).err(), Some(Busy));
    let small = memory.reserve(SMALL_BYTES).unwrap();
    assert_eq!(small.count_as_large(10), Err(Busy));
    drop(large);
    assert_eq!(small.count_as_large(10), Ok(()));
}

#[test]
fn empty_requests_take_room_too() {
    let memory = Memory::new(MIB, 0);
    let held: Vec<_> = (0..100).filter_map(|_| memory.reserve(0).ok()).collect();
    assert_eq!(held.len(), 64);
}

#[test]
fn a_reservation_grows_and_shrinks() {
    let memory = Memory::new(MIB, 4 * MIB);
    let (first, second) = (memory.reserve(MIB).unwrap(), memory.reserve(0).unwrap());
    assert_eq!(first.resize(3 * MIB), Ok(()));
    assert_eq!(second.resize(2 * MIB), Err(Busy));
    assert_eq!(second.resize(usize::MAX), Err(Busy));
    assert_eq!(first.resize(MIB), Ok(()));
    assert_eq!(second.resize(2 * MIB), Ok(()));
}

#[tokio::test]
async fn work_past_the_queue_is_refused() {
    let workers = Workers::on_own_threads(1, 1).unwrap();
    let (hold, released) = mpsc::channel::<()>();
    let refused = async {
        let _hold = hold;
        workers.run(|| 3).await
    };
    let running = workers.run(move || released.recv().map_or(1, |()| 0));
    let results = tokio::join!(biased; running, workers.run(|| 2), refused);
    assert_eq!(results, (Ok(Some(1)), Ok(Some(2)), Err(Busy)));
}

#[tokio::test]
async fn a_worker_outlives_a_panic() {
    let workers = Workers::on_own_threads(1, 0).unwrap();
    assert_eq!(workers.run(|| panic!("on purpose")).await, Ok(None::<()>));
    assert_eq!(workers.run(|| 1).await, Ok(Some(1)));
}

#[tokio::test]
async fn an_answer_that_is_not_taken_ends_the_connection_and_then_frees_its_room() {
    let memory = Memory::new(0, 3 * MIB);
    let (_client, stream) = duplex(1);
    let mut connection = Connections::new(Duration::from_millis(1)).admit(stream).unwrap();
    let answer = connection.outbox().deliver(memory.reserve(2 * MIB).unwrap()).track("ok".into());
    assert_eq!(connection.write_all(&answer).await.unwrap_err().kind(), ErrorKind::TimedOut);
    assert_eq!(connection.read_u8().await.unwrap_err().kind(), ErrorKind::TimedOut);
    assert_eq!(memory.reserve(2 * MIB).err(), Some(Busy));
    drop(answer);
    assert_eq!(memory.reserve(2 * MIB).err(), None);
}

#[tokio::test]
async fn a_connection_whose_answers_are_sent_may_stay_idle() {
    let (mut client, stream) = duplex(1);
    let mut connection = Connections::new(Duration::from_millis(1)).admit(stream).unwrap();
    drop(connection.outbox().deliver(Memory::new(MIB, 0).reserve(0).unwrap()));
    tokio::time::sleep(Duration::from_millis(10)).await;
    client.write_u8(7).await.unwrap();
    assert_eq!(connection.read_u8().await.unwrap(), 7);
}
