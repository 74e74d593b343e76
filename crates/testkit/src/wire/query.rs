//! What a viewer asks of a client.

use super::field;

pub const QUERY_SIZE: usize = 13;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Query {
    Terminate,
    String(u64),
    ThreadName(u64),
    SourceLocation(u64),
    PlotName(u64),
}

impl Query {
    pub fn encode(self) -> [u8; QUERY_SIZE] {
        let (kind, key) = match self {
            Self::Terminate => (0, 0),
            Self::String(key) => (1, key),
            Self::ThreadName(key) => (2, key),
            Self::SourceLocation(key) => (3, key),
            Self::PlotName(key) => (4, key),
        };
        let mut packet = [0; QUERY_SIZE];
        packet[0] = kind;
        packet[1..9].copy_from_slice(&key.to_le_bytes());
        packet
    }

    /// The address, if `packet` asks for a source location. Its answer will not repeat it.
    pub fn source_location_in(packet: &[u8; QUERY_SIZE]) -> Option<u64> {
        let address = u64::from_le_bytes(field(packet, 1));
        (packet[0] == Self::SourceLocation(address).encode()[0]).then_some(address)
    }
}
