//! `allocation-churn`: blocks that are made when one like them has been released.

use record::time::HostTime;
use record::{Call, ObjectKind, Timed};
use rustc_hash::FxHashMap;

use crate::SharedMap;
use crate::evidence::{Evidence, Ledger, Place};
use crate::model::Effects;
use crate::summary::Mistake;

const MAX_KEPT: usize = 4096;
/// Filling a block that is kept would still take time.
const COPIED_BYTES_PER_NS: u64 = 10;
/// Any command may take this long to start.
const USUAL_DELAY_NS: u64 = 100_000;
/// The C library maps a larger block anew each time, so each of its pages faults at its first use.
const MAPPED_BYTES: u64 = 32 << 20;
const FAULTED_BYTES_PER_NS: u64 = 2;

/// A block's context, the function that made it, and its size.
type Sort = (u64, u32, u64);

#[derive(Clone, Debug, Default)]
pub struct Churn {
    /// By handle, a number that no other context has.
    contexts: FxHashMap<u64, u64>,
    context_count: u64,
    /// By block.
    sorts: SharedMap<u64, Sort>,
    /// How many have been released and not made again, and how long the last release took.
    released: FxHashMap<Sort, (u64, u64)>,
    /// The creation and the size of each needless block that no command has used yet.
    fresh: FxHashMap<u64, (Place, u64)>,
    /// The same by the command that is the first to use some.
    first_uses: FxHashMap<u64, (Place, u64)>,
    /// When each device last ended a command.
    last_ends: FxHashMap<u32, HostTime>,
}

impl Churn {
    pub fn carried_over(&self) -> Self {
        Self {
            first_uses: FxHashMap::default(),
            ..self.clone()
        }
    }

    pub fn add(&mut self, call: &Call<'_>, effects: &Effects, ledger: &mut Ledger) {
        for context in effects
            .released
            .iter()
            .filter(|its| its.kind == ObjectKind::Context)
        {
            self.contexts.remove(&context.handle);
        }
        for block in &effects.freed {
            self.fresh.remove(&block.id);
            if let Some(&sort) = self.sorts.get(&block.id) {
                self.sorts.remove_mut(&block.id);
                bound(&mut self.released);
                let (count, release_ns) = self.released.entry(sort).or_default();
                (*count, *release_ns) =
                    (*count + 1, call.duration_ns() / effects.freed.len() as u64);
            }
        }
        if let Some(block) = effects
            .allocated
            .as_ref()
            .filter(|its| !its.is_borrowed && its.bytes > 0)
        {
            let context = self
                .contexts
                .entry(call.argument("context").unwrap_or(0))
                .or_insert_with(|| {
                    self.context_count += 1;
                    self.context_count
                });
            let sort = (*context, call.function.id, block.bytes);
            self.sorts.insert_mut(block.id, sort);
            if let Some((count @ 1.., release_ns)) = self.released.get_mut(&sort) {
                *count -= 1;
                let create_ns = block
                    .create_ns
                    .saturating_sub(call.bytes / COPIED_BYTES_PER_NS);
                let evidence = Evidence::one(create_ns.saturating_add(*release_ns), block.bytes);
                ledger.add(Mistake::AllocationChurn, block.made, evidence);
                // The first use of a block with contents may hold their upload, which no fix saves.
                self.fresh
                    .extend((call.bytes == 0).then_some((block.id, (block.made, block.bytes))));
            }
        }
        if let Some((command, step)) = call.command.zip(effects.step.as_ref())
            && !self.fresh.is_empty()
        {
            let fresh = step
                .uses
                .iter()
                .filter_map(|its| self.fresh.remove(&its.block));
            let all = fresh.reduce(|(place, bytes), (_, more)| (place, bytes.saturating_add(more)));
            bound(&mut self.first_uses);
            self.first_uses.extend(all.map(|all| (command.id, all)));
        }
    }

    /// Most drivers allocate only when a command needs the memory. How much of its time that takes is an estimate.
    pub fn add_time(&mut self, command: &Timed<'_>, ledger: &mut Ledger) {
        let (Ok(timing), device) = (command.timing, &command.queue.device) else {
            return;
        };
        let last_end = self
            .last_ends
            .insert(device.id, timing.span.end)
            .unwrap_or_default();
        if let Some((place, bytes)) = self.first_uses.remove(&command.id) {
            let most_ns = bytes / FAULTED_BYTES_PER_NS;
            let delay_ns = timing.span.start.since(command.enqueued.max(last_end));
            let faults = device.bus_bytes_per_ns == 0 && bytes >= MAPPED_BYTES;
            let faults_ns = if faults {
                timing.duration_ns / 4 * 3
            } else {
                0
            };
            let ns = (delay_ns
                .saturating_sub(USUAL_DELAY_NS)
                .saturating_add(faults_ns))
            .min(most_ns);
            ledger.add(Mistake::AllocationChurn, place, Evidence::guessed(ns));
        }
    }
}

fn bound<K, V>(map: &mut FxHashMap<K, V>) {
    if map.len() >= MAX_KEPT {
        map.clear();
    }
}
