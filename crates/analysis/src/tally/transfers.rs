//! What the transfers cost that a finding is about. No transfer is priced twice.

use std::collections::BTreeMap;

use record::CommandKind;

use super::Tally;
use super::uses::Figures;
use crate::evidence::{Charge, Evidence, Transfers};
use crate::scaled;
use crate::summary::{Mistake, sum};

/// The fix must first pin the memory, once.
const PINNED_BYTES_PER_NS: u64 = 2;

pub struct Prices<'a> {
    tally: &'a Tally,
    /// With how many of them no finding has taken yet.
    alike: BTreeMap<Transfers, (Figures, u64)>,
    commands: u64,
}

impl<'a> Prices<'a> {
    pub fn new(tally: &'a Tally) -> Self {
        let (mut alike, mut commands) = (BTreeMap::<_, (Figures, u64)>::new(), 0);
        for (&key, row) in &tally.commands.all {
            commands += row.entry.count;
            for (its, &figures) in row
                .uses
                .iter()
                .filter(|_| row.entry.kind != CommandKind::Kernel)
            {
                let (stack, size_class) = (its.stack, its.size_class);
                let (all, left) = alike
                    .entry(Transfers {
                        key,
                        stack,
                        size_class,
                    })
                    .or_default();
                all.merge(figures);
                *left = all.count;
            }
        }
        Self {
            tally,
            alike,
            commands,
        }
    }

    /// Adds the time of the transfers that it is about. Charges must come in the order of their mistakes.
    pub fn priced(&mut self, charge: Charge, mut evidence: Evidence) -> Evidence {
        let Some((its, (alike, left))) = charge
            .transfers
            .and_then(|its| Some((its, self.alike.get_mut(&its)?)))
        else {
            return evidence;
        };
        let cases = evidence.cases.min(*left);
        *left -= cases;
        [evidence.count, evidence.bytes] =
            [evidence.count, evidence.bytes].map(|all| scaled(all, cases, evidence.cases));
        evidence.cases = cases;
        let device_ns = match alike.left_out {
            0 => scaled(alike.device_ns, cases, alike.timed),
            _ => scaled(alike.weighted_ns, cases, alike.weights),
        };
        evidence.cost_ns = match charge.mistake {
            Mistake::PageableMemory => {
                let speed = self.tally.commands.all[&its.key].device.bus_bytes_per_ns;
                let pinned_ns = evidence.bytes / u64::from(speed.max(1));
                let pinning_ns = evidence.bytes / cases.max(1) / PINNED_BYTES_PER_NS;
                let saved_ns = device_ns.saturating_sub(sum([pinned_ns, pinning_ns]));
                let is_notable = saved_ns > pinned_ns / 2;
                if is_notable { saved_ns } else { 0 }
            }
            Mistake::SmallPieces => {
                let host_ns = scaled(alike.host_ns, cases, alike.count);
                let ours_ns = scaled(self.tally.overhead.events_ns, cases, self.commands);
                device_ns.max(host_ns.saturating_sub(ours_ns))
            }
            _ => sum([evidence.cost_ns, device_ns]),
        };
        evidence
    }
}
