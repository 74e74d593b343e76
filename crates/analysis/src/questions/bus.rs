//! `slow-transfer`: what crosses the bus to a discrete device.

use record::overlap::Busy;
use record::{Action, Call, Command};

use crate::evidence::{Evidence, Ledger, Place, Transfers};
use crate::model::{Effects, Model};
use crate::summary::Mistake;

/// Below this a transfer's time is mostly its start.
const SMALL_BYTES: u64 = 64 << 10;
/// From this on it is mostly its bytes.
const LARGE_BYTES: u64 = 1 << 20;
/// Fewer in a row may be a kernel's several inputs.
const PIECES_IN_A_ROW: u64 = 8;

#[derive(Clone, Debug, Default)]
pub struct Bus {
    /// Host addresses that the driver has handed out or been given, and so may have pinned.
    pinned: Busy<4096>,
    /// The function and the queue of the last transfers, and the launch before them.
    run: (u32, u32, u64),
    /// How many small ones those have ended with.
    pieces: u64,
}

impl Bus {
    pub fn add(&mut self, call: &Call<'_>, effects: &Effects, model: &Model, ledger: &mut Ledger) {
        let allocated = effects
            .allocated
            .as_ref()
            .and_then(|block| Some((block.address?, block.bytes)));
        let mapped =
            (call.function.action == Action::Map).then(|| call.made.zip(call.argument("size")));
        if let Some((address, bytes)) = allocated.or(mapped.flatten()) {
            let (start, end) = addresses(address, bytes);
            self.pinned.add(start, end);
        }
        if let Some(command) = call.command.as_ref().filter(|its| its.bytes > 0) {
            self.carry(call, command, model.last_launch, ledger);
        }
    }

    fn carry(&mut self, call: &Call<'_>, command: &Command<'_>, last_launch: u64, to: &mut Ledger) {
        let has_bus = command.queue.device.bus_bytes_per_ns > 0;
        let Some(address) = call.argument("host_ptr").filter(|_| has_bus) else {
            return;
        };
        let mut charge = |mistake: Mistake| {
            let charge = mistake.at(Place::of(call), Transfers::of(call));
            to.charge(charge, Evidence::one(0, command.bytes));
        };
        let (start, end) = addresses(address, command.bytes);
        if command.bytes >= LARGE_BYTES && self.pinned.free_since(start, end).is_some() {
            charge(Mistake::PageableMemory);
        }
        let run = (call.function.id, command.queue.number, last_launch);
        self.pieces = match command.bytes {
            SMALL_BYTES.. => 0,
            _ if self.run == run => self.pieces + 1,
            _ => 1,
        };
        self.run = run;
        if self.pieces > PIECES_IN_A_ROW {
            charge(Mistake::SmallPieces);
        }
    }
}

fn addresses(address: u64, bytes: u64) -> (i64, i64) {
    let start = address as i64;
    (start, start.saturating_add_unsigned(bytes))
}
