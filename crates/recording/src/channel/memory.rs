//! What lies where in the shared memory. Either process may have died at any point, so nothing there is a lock.

use std::io;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::time::{Duration, Instant};

use os::shared_memory::{self, SharedMemory};

use super::Greeting;
use crate::schema::EXAMPLES;

/// The layer and the reader must be of one release.
const RELEASE: &str = concat!(env!("CARGO_PKG_VERSION"), " channel 1");

pub const BLOCK: usize = 16 << 10;
pub const PIPES: usize = 1 << 14;
/// These two pipes run from the reader to the process: records for its view, and answers to its questions.
pub const REPLIES: usize = 0;
pub const ANSWERS: usize = 1;
pub const FIRST_OF_THREADS: usize = 2;
const FUNCTIONS: usize = 512;
/// Neighbours share no cache line.
const LINE: usize = 128;
const COUNTS: usize = (8 * EXAMPLES).next_multiple_of(LINE);
const TEXT: usize = 64 << 10;

// Where each part begins, in bytes.
const GREETING_AT: usize = 16 * LINE;
const FUNCTIONS_AT: usize = GREETING_AT + TEXT;
const PIPES_AT: usize = FUNCTIONS_AT + FUNCTIONS * LINE;
const COUNTS_AT: usize = PIPES_AT + PIPES * LINE;
const LINKS_AT: usize = COUNTS_AT + PIPES * COUNTS;

/// The words that there is one of.
#[derive(Clone, Copy)]
pub enum Word {
    Release,
    /// From the reader: it has opened its files, and it has finished them.
    IsReady,
    IsDone,
    /// From the process: the first call, and the end, above two bits for its [`super::Fate`].
    Began,
    Ended,
    /// It changes when the reader is to look at once.
    Wakeups,
    /// How many records have been dropped, and how many pipes and blocks have ever been taken.
    Lost,
    Pipes,
    Blocks,
    /// The first free block, and above it how often that has changed.
    Free,
    /// From the reader: its process id, if the process is to let it read its memory.
    Observer,
}

/// The words of each pipe.
#[derive(Clone, Copy)]
pub enum PipeWord {
    Written,
    FirstBlock,
    /// Its thread's id, and the call that the thread is in: its stack above its function's id plus one, and when it began.
    Thread,
    Call,
    CallBegan,
    UntoldCounts,
}

/// Blocks count from 1, so that zero is none.
#[derive(Debug)]
pub struct Memory {
    pub shared: SharedMemory,
    blocks: u64,
    blocks_at: usize,
}

impl Memory {
    /// `make` is given the size that holds `capacity` bytes of records.
    pub fn new(
        capacity: usize,
        greeting: &Greeting,
        make: impl FnOnce(usize) -> io::Result<SharedMemory>,
    ) -> io::Result<Self> {
        let memory = Self::within(make(LINKS_AT + capacity / BLOCK * (BLOCK + 8))?);
        memory.put_text(GREETING_AT, TEXT, &serde_json::to_vec(greeting)?);
        memory.word(Word::Release).store(release(), Release);
        let pipes = memory.word(Word::Pipes);
        pipes.store(FIRST_OF_THREADS as u64, Release);
        Ok(memory)
    }

    pub fn attach(id: i32) -> io::Result<Self> {
        let shared = SharedMemory::attach(id)?;
        let words = shared.words();
        if words.len() * 8 <= LINKS_AT || words[0].load(Acquire) != release() {
            let cause = "the layer is of another release than this program";
            return Err(io::Error::other(cause));
        }
        Ok(Self::within(shared))
    }

    fn within(shared: SharedMemory) -> Self {
        let blocks = (shared.words().len() * 8 - LINKS_AT) / (BLOCK + 8);
        Self {
            shared,
            blocks: blocks as u64,
            blocks_at: LINKS_AT + 8 * blocks,
        }
    }

    #[inline(always)]
    pub fn word(&self, word: Word) -> &AtomicU64 {
        &self.shared.words()[word as usize * LINE / 8]
    }

    #[inline(always)]
    pub fn pipe(&self, index: usize, word: PipeWord) -> &AtomicU64 {
        &self.shared.words()[(PIPES_AT + index * LINE) / 8 + word as usize]
    }

    #[inline(always)]
    pub fn count(&self, pipe: usize, slot: usize) -> &AtomicU64 {
        &self.shared.words()[(COUNTS_AT + pipe * COUNTS) / 8 + slot]
    }

    /// Stores a value that the other process may be waiting for.
    pub fn announce(&self, word: Word, value: u64) {
        self.word(word).store(value, Release);
        shared_memory::wake(self.word(word));
    }

    pub fn greeting(&self) -> serde_json::Result<Greeting> {
        serde_json::from_slice(&self.text(GREETING_AT, TEXT))
    }

    #[cold]
    pub fn name_function(&self, id: u32, name: &str) {
        self.put_text(function_at(id), LINE, name.as_bytes());
    }

    pub fn function(&self, id: u32) -> String {
        String::from_utf8_lossy(&self.text(function_at(id), LINE)).into_owned()
    }

    #[inline(always)]
    pub fn has_function(&self, id: u32) -> bool {
        self.shared.words()[function_at(id) / 8].load(Relaxed) != 0
    }

    /// A text is its length and its bytes.
    fn put_text(&self, at: usize, room: usize, text: &[u8]) {
        let text = &text[..text.len().min(room - 8)];
        self.shared.write(at + 8, text);
        self.shared.words()[at / 8].store(text.len() as u64, Release);
    }

    fn text(&self, at: usize, room: usize) -> Vec<u8> {
        let (length, mut text) = (self.shared.words()[at / 8].load(Acquire), Vec::new());
        self.shared
            .read(at + 8, (length as usize).min(room - 8), &mut text);
        text
    }

    pub fn capacity(&self) -> u64 {
        self.blocks * BLOCK as u64
    }

    /// Where a block begins, and the word that names the next of its pipe or of the free ones.
    #[inline(always)]
    pub fn block(&self, block: u64) -> Option<(usize, &AtomicU64)> {
        let index = block.checked_sub(1).filter(|&index| index < self.blocks)? as usize;
        let link = &self.shared.words()[LINKS_AT / 8 + index];
        Some((self.blocks_at + index * BLOCK, link))
    }

    /// One that has been used before comes first, so that few pages are ever touched.
    pub fn take_block(&self) -> Option<u64> {
        let first = |free: u64| u64::from(free as u32);
        let next = |free| Some(changed(free, self.block(first(free))?.1.load(Relaxed)));
        let used = self.word(Word::Free).fetch_update(AcqRel, Acquire, next);
        let new = || Some(self.count_up(Word::Blocks, self.blocks)? + 1);
        let block = used.ok().map(first).or_else(new)?;
        // That takes it from the reader's cache at once, which is far quicker than record by record.
        self.shared.write(self.block(block)?.0, &[0; BLOCK]);
        Some(block)
    }

    /// Returns the count before, unless it has reached `limit`.
    pub fn count_up(&self, word: Word, limit: u64) -> Option<u64> {
        let next = |taken| (taken < limit).then_some(taken + 1);
        self.word(word).fetch_update(AcqRel, Acquire, next).ok()
    }

    pub fn free_block(&self, block: u64) {
        let _ = self.word(Word::Free).fetch_update(AcqRel, Acquire, |free| {
            self.block(block)?.1.store(u64::from(free as u32), Relaxed);
            Some(changed(free, block))
        });
    }
}

#[inline(always)]
fn function_at(id: u32) -> usize {
    FUNCTIONS_AT + id as usize % FUNCTIONS * LINE
}

/// The count keeps a thread that has slept from taking an old list for the present one.
fn changed(free: u64, first: u64) -> u64 {
    (free >> 32).wrapping_add(1) << 32 | u64::from(first as u32)
}

fn release() -> u64 {
    crc32fast::hash(RELEASE.as_bytes()).into()
}

/// Waits until `word` is no longer `seen`, for at most `limit`, or until `is_hopeless`. It allocates nothing.
pub fn wait_for_change(
    word: &AtomicU64,
    seen: u64,
    limit: Duration,
    is_hopeless: impl Fn() -> bool,
) -> bool {
    const LOOK_EVERY: Duration = Duration::from_millis(20);
    let (began, has_changed) = (Instant::now(), || word.load(Acquire) != seen);
    while !has_changed()
        && let Some(left) = limit.checked_sub(began.elapsed())
    {
        shared_memory::wait(word, seen, left.min(LOOK_EVERY));
        if !has_changed() && is_hopeless() {
            break;
        }
    }
    has_changed()
}
