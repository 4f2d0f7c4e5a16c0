//! What keeps the webhook and the gRPC service inside their memory. It is for those two crates, and
//! any release may change it.
#![doc(hidden)]

mod activity;
mod connection;
mod connections;
mod memory;
mod workers;

pub use connection::{Connection, Delivery, OpenRequest, Outbox};
pub use connections::Connections;
pub use memory::{Memory, Reservation, SMALL_BYTES};
pub use workers::Workers;

/// How much an HTTP/2 client may send that the server has not yet read, and so has not yet counted.
pub const HTTP2_WINDOW_BYTES: u32 = 256 << 10;

/// The server has no room now. The client can try again later.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Busy;
