//! Bytes from one writer to one reader, in a chain of blocks.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::memory::{BLOCK, Memory, PipeWord};

/// How far one side has come.
#[derive(Debug)]
pub struct Position {
    pub pipe: usize,
    pub bytes: u64,
    /// The one that holds the last of those.
    block: u64,
}

impl Position {
    pub fn start_of(pipe: usize) -> Self {
        Self {
            pipe,
            bytes: 0,
            block: 0,
        }
    }

    /// Where it is in its block, and how many bytes that has from there.
    #[inline(always)]
    fn in_block(&self) -> (usize, usize) {
        let used = self.bytes as usize % BLOCK;
        (used, (BLOCK - used) % BLOCK)
    }

    /// The word that names the next block.
    fn link<'a>(&self, memory: &'a Memory) -> &'a AtomicU64 {
        let first = memory.pipe(self.pipe, PipeWord::FirstBlock);
        memory.block(self.block).map_or(first, |(_, link)| link)
    }

    /// The reader sees all of `bytes` at once. False, with nothing written, if there is no room.
    #[inline(always)]
    pub fn write(&mut self, memory: &Memory, bytes: &[u8]) -> bool {
        let (used, room) = self.in_block();
        match memory.block(self.block) {
            Some((start, _)) if bytes.len() <= room => memory.shared.write(start + used, bytes),
            _ if self.write_to_new_blocks(memory, bytes).is_none() => return false,
            _ => {}
        }
        self.bytes += bytes.len() as u64;
        let written = memory.pipe(self.pipe, PipeWord::Written);
        written.store(self.bytes, Release);
        true
    }

    #[cold]
    fn write_to_new_blocks(&mut self, memory: &Memory, bytes: &[u8]) -> Option<()> {
        let (used, room) = self.in_block();
        let (first, rest) = bytes.split_at(room.min(bytes.len()));
        let with_block = |part| Some((memory.take_block()?, part));
        let new = Vec::from_iter(rest.chunks(BLOCK).map_while(with_block));
        if new.len() < rest.len().div_ceil(BLOCK) {
            new.into_iter()
                .for_each(|(block, _)| memory.free_block(block));
            return None;
        }
        if let Some((start, _)) = memory.block(self.block) {
            memory.shared.write(start + used, first);
        }
        for (block, part) in new {
            memory.shared.write(memory.block(block)?.0, part);
            self.link(memory).store(block, Relaxed);
            self.block = block;
        }
        Some(())
    }

    /// Appends all that is new, and frees the blocks that it leaves. `None` if the memory has been overwritten.
    pub fn read(&mut self, memory: &Memory, to: &mut Vec<u8>) -> Option<()> {
        self.read_at_most(u64::MAX, memory, to).map(drop)
    }

    /// Returns whether that was all.
    pub fn read_at_most(&mut self, most: u64, memory: &Memory, to: &mut Vec<u8>) -> Option<bool> {
        let written = memory.pipe(self.pipe, PipeWord::Written).load(Acquire);
        let new = written.checked_sub(self.bytes);
        let new = new.filter(|&new| new <= memory.capacity())?;
        let written = self.bytes + new.min(most);
        while self.bytes < written {
            let (used, room) = self.in_block();
            if room == 0 {
                let next = self.link(memory).load(Relaxed);
                memory.free_block(std::mem::replace(&mut self.block, next));
            }
            let length = (BLOCK - used).min((written - self.bytes) as usize);
            let (start, _) = memory.block(self.block)?;
            memory.shared.read(start + used, length, to);
            self.bytes += length as u64;
        }
        Some(new <= most)
    }
}
