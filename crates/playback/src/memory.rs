//! Device memory, in Tracy's memory view. Each process has a pool of its own.

use std::collections::BTreeMap;

use outputs::timeline::Counter;
use record::{Call, Object};
use rustc_hash::FxHashMap;

use crate::out::Out;
use crate::run::MAX_TIME;

#[derive(Default)]
pub struct Memory {
    /// By stream, what the call under way has made or released. Only its record tells the time.
    changes: FxHashMap<usize, Vec<(Object, bool)>>,
    /// By handle.
    blocks: BTreeMap<u64, Block>,
    /// It is made once the trace has begun, with the blocks from before.
    pool: Option<u64>,
    last_time: i64,
}

struct Block {
    bytes: u64,
    /// A handle can be given out again before the call that released it has returned.
    releases_due: u32,
}

impl Memory {
    pub fn add(&mut self, stream: usize, object: Object, is_made: bool) {
        if object.bytes > 0 {
            self.changes
                .entry(stream)
                .or_default()
                .push((object, is_made));
        }
    }

    /// It takes every call, since memory that is allocated outside a zone is in use inside it too.
    pub fn end_call(
        &mut self,
        out: &mut Out<'_>,
        stream: usize,
        call: &Call<'_>,
        mut thread: impl FnMut(&mut Out<'_>) -> u32,
    ) {
        let began = out.clock.at(call.began);
        if self.pool.is_none() && began >= out.clock.first {
            let name = out.stage.labelled(Counter::Memory.name());
            self.pool = Some(out.stage.items.names().add_text(&name));
            for (handle, bytes) in Vec::from_iter(
                self.blocks
                    .iter()
                    .map(|(&handle, block)| (handle, block.bytes)),
            ) {
                let by = (thread(out), out.clock.first);
                self.tell(out, by, handle, Some(bytes));
            }
        }
        for (object, is_made) in self.changes.remove(&stream).into_iter().flatten() {
            let time = out.clock.at(call.returned);
            if began <= out.clock.last && time <= MAX_TIME {
                let by = (self.pool.map_or(0, |_| thread(out)), time);
                match is_made {
                    true => self.allocate(out, by, object),
                    false => self.free(out, by, object.handle),
                }
            }
        }
    }

    fn allocate(
        &mut self,
        out: &mut Out<'_>,
        by: (u32, i64),
        Object { handle, bytes, .. }: Object,
    ) {
        let earlier = self
            .blocks
            .get(&handle)
            .map_or(0, |block| block.releases_due);
        if earlier > 0 {
            self.tell(out, by, handle, None);
        }
        self.blocks.insert(
            handle,
            Block {
                bytes,
                releases_due: earlier.saturating_add(1),
            },
        );
        self.tell(out, by, handle, Some(bytes));
    }

    fn free(&mut self, out: &mut Out<'_>, by: (u32, i64), handle: u64) {
        let Some(block) = self.blocks.get_mut(&handle) else {
            return;
        };
        block.releases_due -= 1;
        if block.releases_due == 0 {
            self.blocks.remove(&handle);
            self.tell(out, by, handle, None);
        }
    }

    fn tell(
        &mut self,
        out: &mut Out<'_>,
        (thread, time): (u32, i64),
        handle: u64,
        bytes: Option<u64>,
    ) {
        if let Some(pool) = self.pool {
            self.last_time = self.last_time.max(time);
            out.stage
                .items
                .change_block(pool, (thread, self.last_time), handle, bytes);
        }
    }
}
