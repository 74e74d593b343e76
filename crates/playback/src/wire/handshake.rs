//! The exchange that opens a connection. The viewer names its protocol, and we answer in that one.

use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use record::text::truncated;

use super::kinds::Dialect;

/// The versions of Tracy that can connect, newest first.
pub const VIEWERS: [&str; 3] = ["0.15", "0.14", "0.13.1"];

/// A viewer greets at once. Whatever else connects must not keep one waiting.
const TIME_TO_GREET: Duration = Duration::from_secs(5);
const WELCOME: u8 = 1;
const PROTOCOL_MISMATCH: u8 = 2;
/// Only the trace of an on-demand client can begin later than its clock.
const ON_DEMAND: u8 = 1;
const CODE_TRANSFER: u8 = 4;

#[derive(Debug, thiserror::Error)]
pub enum ViewerError {
    #[error("what connected is not a Tracy viewer")]
    NotAViewer,
    #[error("the viewer speaks protocol {0}: use one of Tracy {viewers}", viewers = VIEWERS.join(", "))]
    OtherProtocol(u32),
    #[error("the viewer left before it had the whole trace")]
    Left,
}

impl From<io::Error> for ViewerError {
    fn from(_: io::Error) -> Self {
        Self::Left
    }
}

pub struct Welcome<'a> {
    pub program: &'a str,
    pub host: &'a str,
    pub pid: u32,
    /// Seconds since 1970.
    pub date: i64,
    /// Where the viewer's timeline begins.
    pub first_ns: i64,
}

impl Welcome<'_> {
    pub(super) fn answer(&self, mut socket: &TcpStream) -> Result<Dialect, ViewerError> {
        let (mut word, mut protocol) = ([0; 8], [0; 4]);
        socket.set_nonblocking(false)?;
        socket.set_read_timeout(Some(TIME_TO_GREET))?;
        let has_greeted = socket.read_exact(&mut word).is_ok() && &word == b"TracyPrf";
        if !has_greeted || socket.read_exact(&mut protocol).is_err() {
            return Err(ViewerError::NotAViewer);
        }
        let dialect = match u32::from_le_bytes(protocol) {
            76 => Dialect::Plain,
            82 | 83 => Dialect::Compact,
            other => {
                socket.write_all(&[PROTOCOL_MISMATCH])?;
                return Err(ViewerError::OtherProtocol(other));
            }
        };
        socket.set_read_timeout(None)?;
        socket.set_nodelay(true)?;
        socket.write_all(&self.bytes())?;
        Ok(dialect)
    }

    fn bytes(&self) -> Vec<u8> {
        let (ns_per_tick, resolution_ns, sampling_period, frames) = (1_f64, 1, 0, 0);
        let (init_began, init_ended) = (0, 0);
        // The server asks for source code only if the program has a date.
        let date = self.date.max(1);
        let numbers = [
            init_began,
            init_ended,
            resolution_ns,
            date,
            date,
            self.pid.into(),
            sampling_period,
        ];
        let unknown_processor = [0; 17];
        [
            &[WELCOME][..],
            &ns_per_tick.to_le_bytes(),
            numbers.map(i64::to_le_bytes).as_flattened(),
            &[ON_DEMAND | CODE_TRANSFER],
            &unknown_processor,
            &padded(self.program, 64),
            &padded(self.host, 1024),
            [frames, self.first_ns].map(i64::to_le_bytes).as_flattened(),
        ]
        .concat()
    }
}

/// It always ends in a zero.
fn padded(text: &str, size: usize) -> Vec<u8> {
    let mut bytes = truncated(text, size - 1).as_bytes().to_vec();
    bytes.resize(size, 0);
    bytes
}
