//! The program's memory: what each handle and pointer means, and how long it lives.

use std::rc::Rc;

use record::{Access, Action, Call, Detail, Object, Region};
use rpds::RedBlackTreeMap;

use super::block::{Block, Range};
use crate::SharedMap;

/// Some of a block.
#[derive(Clone, Copy, Debug)]
pub struct Part {
    pub block: u64,
    pub range: Range,
}

#[derive(Clone, Debug, Default)]
pub struct Memory {
    /// By id.
    pub blocks: SharedMap<u64, Block>,
    count: u64,
    /// By handle or pointer, each with whether the block is its own.
    handles: SharedMap<u64, (Part, bool)>,
    /// The allocations that are reached by pointer, by their address.
    pointers: RedBlackTreeMap<u64, Part>,
    /// The blocks that each command buffer holds.
    held: SharedMap<u64, Rc<Vec<u64>>>,
    /// A handle can be given out again before the call that released it has returned.
    releases_to_come: Vec<u64>,
}

impl Memory {
    /// Returns the id of its block, unless it is a view. `freed` gets a block whose release was not seen.
    pub fn make(
        &mut self,
        call: &Call<'_>,
        (object, region): (Object, Option<Region>),
        (serial, is_blind): (u64, bool),
        freed: &mut Vec<Block>,
    ) -> Option<u64> {
        let handle = object.handle;
        if self.handles.contains_key(&handle) {
            self.release(handle, freed);
            // Its release may be among the lost records, and never come.
            self.releases_to_come.extend((!is_blind).then_some(handle));
        }
        if let Detail::Views(viewed) = call.detail {
            let Part { block, range } = self.part(viewed)?;
            let start = range.0.saturating_add(region.map_or(0, |its| its.start));
            let range = region.map_or(range, |its| (start, start.saturating_add(its.bytes)));
            // An older recording does not say where a view lies.
            self.blocks.get_mut(&block)?.is_private &= region.is_some();
            self.handles
                .insert_mut(handle, (Part { block, range }, false));
            return None;
        }
        let is_pointer = call.function.action == Action::MakePointer;
        let host = match region {
            Some(region) => Some((region.start, region.bytes)),
            None => call
                .argument("size")
                .filter(|_| is_pointer && object.bytes == 0)
                .map(|size| (handle, size)),
        };
        self.count += 1;
        let (id, bytes) = (self.count, host.map_or(object.bytes, |(_, bytes)| bytes));
        let part = Part {
            block: id,
            range: (0, bytes),
        };
        let block = Block::new(id, call, bytes, host.map(|(address, _)| address), serial);
        self.blocks.insert_mut(id, block);
        self.handles.insert_mut(handle, (part, true));
        if is_pointer {
            self.pointers.insert_mut(handle, part);
        }
        Some(id)
    }

    /// Of a memory object, a pointer or a command buffer.
    pub fn release(&mut self, handle: u64, freed: &mut Vec<Block>) {
        if let Some(index) = self.releases_to_come.iter().position(|&its| its == handle) {
            self.releases_to_come.swap_remove(index);
        } else if let Some(&(part, is_owner)) = self.handles.get(&handle) {
            self.handles.remove_mut(&handle);
            self.pointers.remove_mut(&handle);
            freed.extend(is_owner.then(|| self.let_go(part.block)).flatten());
        } else if let Some(blocks) = self.held.get(&handle).cloned() {
            self.held.remove_mut(&handle);
            freed.extend(blocks.iter().filter_map(|&id| self.let_go(id)));
        }
    }

    fn let_go(&mut self, id: u64) -> Option<Block> {
        let block = self.blocks.get_mut(&id)?;
        block.holders -= 1;
        let freed = (block.holders == 0).then(|| block.clone())?;
        self.blocks.remove_mut(&id);
        Some(freed)
    }

    /// It lives at least as long as the command buffer.
    pub fn hold(&mut self, command_buffer: u64, id: u64) {
        if !self.held.contains_key(&command_buffer) {
            self.held.insert_mut(command_buffer, Rc::default());
        }
        if let Some((held, block)) = self
            .held
            .get_mut(&command_buffer)
            .zip(self.blocks.get_mut(&id))
            && !held.contains(&id)
        {
            Rc::make_mut(held).push(id);
            (block.holders, block.bound) = (block.holders + 1, Some(Access::Unknown));
        }
    }

    pub fn bind(&mut self, id: u64, access: Access) {
        if self
            .blocks
            .get(&id)
            .is_some_and(|block| block.bound < Some(access))
            && let Some(block) = self.blocks.get_mut(&id)
        {
            block.bound = Some(access);
        }
    }

    pub fn part(&self, handle: u64) -> Option<Part> {
        self.handles.get(&handle).map(|&(part, _)| part)
    }

    /// From that address to the end of its allocation.
    pub fn part_at(&self, address: u64) -> Option<Part> {
        let (start, part) = self.pointers.range(..=address).next_back()?;
        let range = (address - start, part.range.1);
        (range.0 < range.1).then_some(Part { range, ..*part })
    }
}
