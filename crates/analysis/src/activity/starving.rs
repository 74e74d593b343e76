//! `starved-device`: gaps in which no device has a command, and no thread is inside OpenCL.

use super::log::DeviceWork;
use crate::evidence::{Evidence, Ledger, Place};
use crate::stretches::{Stretch, Stretches};
use crate::summary::Mistake;

/// A shorter gap may be the price of a launch, or of our own work.
const SHORTEST_NS: u64 = 200_000;

#[derive(Clone, Debug, Default)]
pub struct Gaps {
    /// When the last command ended, and whether it counts. What comes before the first is no gap.
    busy_until: Option<(u64, bool)>,
    /// The program's own time before the first command, and since the last.
    pub before_first_ns: u64,
    pub since_last_ns: u64,
    /// How much of the latter it slept.
    asleep_ns: u64,
}

/// What the host did.
pub struct Host<'a> {
    pub in_calls: &'a Stretches,
    /// These two are with the calls: when any thread ran, and when any ran or slept.
    pub running: &'a Stretches,
    pub known: &'a Stretches,
}

impl Gaps {
    /// `commands` are in the order of their calls. Returns the gaps, each with the command that has ended it.
    pub fn find(
        &mut self,
        (swept, horizon): (u64, u64),
        commands: &[DeviceWork],
        host: &Host<'_>,
        ledger: &mut Ledger,
    ) -> Vec<(Stretch, Place)> {
        let mut gaps = Vec::new();
        let own_time = |from: u64, to: u64| {
            let time = (from.max(swept), to);
            let own_ns = to
                .saturating_sub(time.0)
                .saturating_sub(host.in_calls.within(time));
            (
                own_ns,
                host.known
                    .within(time)
                    .saturating_sub(host.running.within(time)),
            )
        };
        for command in commands.iter().take_while(|its| its.enqueued <= horizon) {
            let (from, counts) = self.busy_until.unwrap_or_default();
            let carried = [&mut self.since_last_ns, &mut self.asleep_ns].map(std::mem::take);
            if command.enqueued.saturating_sub(from) >= SHORTEST_NS {
                let (own_ns, asleep_ns) = own_time(from, command.enqueued);
                let own_ns =
                    own_ns + carried[0].saturating_sub(swept.saturating_sub(command.enqueued));
                if self.busy_until.is_none() {
                    self.before_first_ns = own_ns;
                } else if counts && command.counts && own_ns >= SHORTEST_NS {
                    let evidence = Evidence {
                        guessed_ns: (asleep_ns + carried[1]).min(own_ns),
                        ..Evidence::one(own_ns, 0)
                    };
                    let place = Place::of_command(command.key, command.stack);
                    ledger.add(Mistake::StarvedDevice, place, evidence);
                    gaps.push(((from, command.enqueued), place));
                }
            }
            let end = (command.time.1.min(horizon), command.counts);
            self.busy_until = self.busy_until.max(Some(end));
        }
        let (own_ns, asleep_ns) = own_time(self.busy_until.unwrap_or_default().0, horizon);
        self.since_last_ns += own_ns;
        self.asleep_ns += asleep_ns;
        gaps
    }
}
