//! `starved-device`: gaps in which no device has a command, and no thread is inside OpenCL.

use super::log::DeviceWork;
use crate::evidence::{Evidence, Ledger, Place};
use crate::stretches::Stretches;
use crate::summary::Mistake;

/// A shorter gap may be the price of a launch, or of our own work.
const SHORTEST_NS: u64 = 200_000;

#[derive(Clone, Debug, Default)]
pub struct Gaps {
    /// When the last command ended, and whether it counts. What comes before the first is no gap.
    busy_until: Option<(u64, bool)>,
    /// The program's own time in the gap that was open at the last horizon.
    carried_ns: u64,
}

impl Gaps {
    /// `commands` are in the order of their calls.
    pub fn find(
        &mut self,
        (swept, horizon): (u64, u64),
        commands: &[DeviceWork],
        in_calls: &Stretches,
        ledger: &mut Ledger,
    ) {
        let own_time = |from: u64, to: u64| {
            let from = from.max(swept);
            let in_calls_ns = in_calls.within((from, to));
            to.saturating_sub(from).saturating_sub(in_calls_ns)
        };
        for command in commands.iter().take_while(|its| its.enqueued <= horizon) {
            let carried_ns = std::mem::take(&mut self.carried_ns);
            if let Some((from, true)) = self.busy_until
                && command.counts
                && command.enqueued.saturating_sub(from) >= SHORTEST_NS
            {
                let own_ns = carried_ns.saturating_sub(swept.saturating_sub(command.enqueued))
                    + own_time(from, command.enqueued);
                if own_ns >= SHORTEST_NS {
                    let place = Place::of_command(command.key, command.stack);
                    ledger.add(Mistake::StarvedDevice, place, Evidence::one(own_ns, 0));
                }
            }
            let end = (command.time.1.min(horizon), command.counts);
            self.busy_until = self.busy_until.max(Some(end));
        }
        if let Some((from, _)) = self.busy_until {
            self.carried_ns += own_time(from, horizon);
        }
    }
}
