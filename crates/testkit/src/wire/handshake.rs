//! The exchange that opens a connection.

use std::io::Read;

use anyhow::{Context, Result, bail};

use super::field;

pub const GREETING_SIZE: usize = 12;
const WELCOME_SIZE: usize = 1170;
const ON_DEMAND_PAYLOAD_SIZE: usize = 16;

/// A viewer's first words.
pub fn greeting(protocol: u32) -> Vec<u8> {
    [&b"TracyPrf"[..], &protocol.to_le_bytes()].concat()
}

/// A client's answer to the greeting.
#[derive(Clone, Debug)]
pub struct Welcome {
    ns_per_tick: f64,
    first_tick: i64,
    pub pid: u32,
    pub on_demand: bool,
    pub ignores_memory_faults: bool,
    pub program: String,
    /// All that the client sent, for the relay to pass on.
    pub raw: Vec<u8>,
}

impl Welcome {
    pub fn read(client: &mut impl Read, protocol: u32) -> Result<Self> {
        let mut take = |size: usize| {
            let mut bytes = vec![0; size];
            let read = client.read_exact(&mut bytes);
            read.map(|()| bytes)
                .context("the client did not finish the handshake")
        };
        let status = take(1)?;
        match status[0] {
            1 => {}
            2 => bail!("the client does not speak protocol {protocol}"),
            3 => bail!("the client has had a viewer already, and is not built on demand"),
            other => bail!("unknown handshake status {other}"),
        }
        // Older clients have one more field, before all but the first two that are read here.
        let more = if protocol < 76 { 8 } else { 0 };
        let body = take(WELCOME_SIZE + more)?;
        let flags = body[more + 64];
        let on_demand = flags & 1 != 0;
        let payload = take(if on_demand { ON_DEMAND_PAYLOAD_SIZE } else { 0 })?;
        let program = body[more + 82..more + 146].split(|&byte| byte == 0).next();
        Ok(Self {
            ns_per_tick: f64::from_le_bytes(field(&body, 0)),
            first_tick: i64::from_le_bytes(field(&body, 8)),
            pid: u32::from_le_bytes(field(&body, more + 48)),
            on_demand,
            ignores_memory_faults: flags & 2 != 0,
            program: String::from_utf8_lossy(program.unwrap_or_default()).into(),
            raw: [status, body, payload].concat(),
        })
    }

    /// Puts a tick of the client's clock on the trace's axis.
    pub fn nanoseconds(&self, tick: i64) -> i64 {
        (tick.wrapping_sub(self.first_tick) as f64 * self.ns_per_tick) as i64
    }
}
