//! Tracy's wire format, from bytes to items.

mod frames;
mod handshake;
mod items;
mod kinds;
mod query;

pub use frames::Frames;
pub use handshake::{GREETING_SIZE, Welcome, greeting};
pub use items::{Item, Items};
pub use kinds::{COMPACT_PROTOCOL, Kind};
pub use query::{QUERY_SIZE, Query};

/// The `N` bytes at `offset` of a record whose size is already checked.
pub fn field<const N: usize>(record: &[u8], offset: usize) -> [u8; N] {
    let mut bytes = [0; N];
    bytes.copy_from_slice(&record[offset..offset + N]);
    bytes
}
