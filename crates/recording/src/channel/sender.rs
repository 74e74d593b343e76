//! The traced process's end of a channel.

use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::time::Duration;

use os::shared_memory::{self, SharedMemory};
use record::time::HostTime;
use record::{Consumer, Function, Record};

use super::counts::Counts;
use super::memory::{ANSWERS, Memory, PIPES, PipeWord, REPLIES, Word, wait_for_change};
use super::pipe::Position;
use super::{Answer, Fate, Greeting, Receiver};
use crate::fields::Bytes;
use crate::schema::{self, Decoder, Encoder};

/// A longer record's memory is given back.
const KEPT_BYTES: usize = 16 << 10;

#[derive(Clone, Debug)]
pub struct Sender(Arc<Memory>);

impl Sender {
    /// For a reader in another process, which is to be given the [id](Sender::id).
    pub fn shared(greeting: &Greeting, capacity: usize) -> io::Result<Self> {
        let memory = Memory::new(capacity, greeting, SharedMemory::create)?;
        Ok(Self(memory.into()))
    }

    /// With a reader for a thread of this process.
    pub fn private(greeting: &Greeting, capacity: usize) -> io::Result<(Self, Receiver)> {
        let memory = Arc::new(Memory::new(capacity, greeting, SharedMemory::private)?);
        Ok((Self(memory.clone()), Receiver::new(memory)?))
    }

    pub fn id(&self) -> Option<i32> {
        self.0.shared.id()
    }

    pub fn wait_until_ready(&self, limit: Duration, has_reader_ended: impl Fn() -> bool) -> bool {
        wait_for_change(self.0.word(Word::IsReady), 0, limit, has_reader_ended)
    }

    /// The reader's process id, if it has asked to read this process's memory.
    pub fn observer(&self) -> Option<u32> {
        Some(self.0.word(Word::Observer).load(Acquire) as u32).filter(|&id| id != 0)
    }

    /// The program's first call goes ahead `at` that time.
    pub fn begin(&self, at: HostTime) {
        self.0.announce(Word::Began, at.0 as u64);
    }

    /// The reader takes little from after this. Only the first call counts. It needs no lock and no memory.
    pub fn end(&self, at: HostTime, fate: Fate) {
        let end = (at.0 as u64) << 2 | fate as u64;
        let _ = (self.0.word(Word::Ended)).compare_exchange(0, end, AcqRel, Acquire);
        self.wake_reader();
    }

    /// Whether the reader has finished its outputs within `limit`.
    pub fn wait_until_done(&self, limit: Duration) -> bool {
        let is_done = self.0.word(Word::IsDone);
        wait_for_change(is_done, 0, limit, || self.has_lost_reader())
    }

    pub fn has_lost_reader(&self) -> bool {
        self.0.shared.is_abandoned() && self.0.word(Word::IsDone).load(Acquire) == 0
    }

    /// It needs no lock and no memory.
    #[cold]
    pub fn note_unrecorded_call(&self) {
        self.0.word(Word::Lost).fetch_add(1, Relaxed);
    }

    pub fn wake_reader(&self) {
        self.0.word(Word::Wakeups).fetch_add(1, Release);
        shared_memory::wake(self.0.word(Word::Wakeups));
    }

    /// A new stream. Beyond as many as there can be, its records count as lost.
    pub fn thread(&self) -> (ThreadSender, CallSlot) {
        let pipe = self.0.count_up(Word::Pipes, PIPES as u64);
        let pipe = pipe.map(|pipe| pipe as usize);
        // Nobody looks at the words of that pipe.
        let (position, pipe) = (pipe.map(Position::start_of), pipe.unwrap_or(REPLIES));
        let sender = ThreadSender {
            memory: self.0.clone(),
            pipe,
            position,
            encoder: Encoder::default(),
            thread: Default::default(),
            unsent: 0,
            has_gap: false,
        };
        let memory = self.0.clone();
        (sender, CallSlot { memory, pipe })
    }

    /// Call each of these two once.
    pub fn replies(&self) -> Replies {
        Replies(self.0.clone(), Position::start_of(REPLIES))
    }

    pub fn answers(&self) -> Answers {
        Answers(self.0.clone(), Position::start_of(ANSWERS))
    }
}

/// The stream of one thread, or of several one after another.
#[derive(Debug)]
pub struct ThreadSender {
    memory: Arc<Memory>,
    pipe: usize,
    position: Option<Position>,
    encoder: Encoder,
    thread: (u32, String),
    /// How many records the encoder holds.
    unsent: u64,
    /// Its last record was dropped, perhaps with definitions.
    has_gap: bool,
}

impl ThreadSender {
    /// Whether the last record was dropped.
    pub fn has_gap(&self) -> bool {
        self.has_gap
    }

    #[cold]
    fn start_afresh(&mut self) {
        self.counts().close_all();
        self.encoder.start_afresh();
        if self.has_gap {
            let (id, name) = &self.thread;
            self.encoder.encode(&Record::Thread(*id, name));
        }
    }

    #[inline(always)]
    fn counts(&self) -> Counts<'_> {
        Counts(&self.memory, self.pipe)
    }

    #[cold]
    fn change_thread(&mut self, id: u32, name: &str) {
        self.thread = (id, name.into());
        let word = self.memory.pipe(self.pipe, PipeWord::Thread);
        word.store(id.into(), Relaxed);
    }

    /// It reaches the reader at the next [`ThreadSender::send`].
    #[inline(always)]
    pub fn add(&mut self, record: &Record<'_>) {
        if let Record::Thread(id, name) = *record {
            self.change_thread(id, name);
        }
        let is_first = self.unsent == 0;
        if is_first && !self.counts().are_told() {
            Counts(&self.memory, self.pipe).tell(&mut self.encoder);
        }
        if (is_first && self.has_gap) || self.encoder.is_full() {
            self.start_afresh();
        }
        self.encoder.encode(record);
        self.unsent += 1;
    }

    /// Sends or drops all records that were added. There must be some.
    #[inline]
    pub fn send(&mut self) {
        let (bytes, records) = (&mut self.encoder.bytes, std::mem::take(&mut self.unsent));
        // Past the end nobody frees a block.
        let is_over = self.memory.word(Word::IsDone).load(Relaxed) != 0;
        let position = self.position.as_mut().filter(|_| !is_over);
        self.has_gap = !position.is_some_and(|position| position.write(&self.memory, bytes));
        if self.has_gap {
            self.memory.word(Word::Lost).fetch_add(records, Relaxed);
        }
        bytes.clear();
        bytes.shrink_to(KEPT_BYTES);
        self.counts().note_told();
    }
}

impl Consumer for ThreadSender {
    #[inline(always)]
    fn consume(&mut self, record: &Record<'_>) {
        if record.is_stored() {
            self.add(record);
            self.send();
        }
        if let (Record::Counted(call), false) = (record, self.has_gap) {
            self.counts().open(call.example);
        }
    }
}

/// Says which call a stream's thread is in, for a call that never returns, and counts calls. Only that thread uses it.
#[derive(Debug)]
pub struct CallSlot {
    memory: Arc<Memory>,
    pipe: usize,
}

impl CallSlot {
    #[inline(always)]
    fn word(&self, word: PipeWord) -> &AtomicU64 {
        self.memory.pipe(self.pipe, word)
    }

    /// Counts a call of that example. False if it needs a [`Record::Counted`] instead, as the first does.
    #[inline(always)]
    pub fn count(&self, example: u64) -> bool {
        Counts(&self.memory, self.pipe).add(example)
    }

    /// `began` is zero if the clock has not been read.
    #[inline(always)]
    pub fn enter(&self, function: &Function, began: HostTime, stack: u32) {
        if !self.memory.has_function(function.id) {
            self.memory.name_function(function.id, &function.name);
        }
        self.word(PipeWord::CallBegan)
            .store(began.0 as u64, Relaxed);
        let call = u64::from(stack) << 32 | u64::from(function.id + 1);
        self.word(PipeWord::Call).store(call, Release);
    }

    #[inline(always)]
    pub fn leave(&self) {
        self.word(PipeWord::Call).store(0, Release);
    }
}

/// The records that the reader sends back.
pub struct Replies(Arc<Memory>, Position);

impl Replies {
    pub fn take(&mut self, mut consume: impl FnMut(&Record<'_>)) -> Option<()> {
        let (Self(memory, position), mut bytes, mut is_all) = (self, Vec::new(), false);
        // Many may have come at once, and neither they nor the texts of their frames may pile up in the program.
        while !is_all {
            is_all = position.read_at_most(KEPT_BYTES as u64, memory, &mut bytes)?;
            let (mut rest, mut decoder, mut used) = (Bytes(&bytes), Decoder::default(), 0);
            while let Some((kind, mut content)) = rest.record() {
                decoder.advance(kind, &mut content)?;
                schema::read(&mut decoder, kind, content, &mut consume)?;
                used = bytes.len() - rest.0.len();
            }
            bytes.drain(..used);
        }
        Some(())
    }
}

pub struct Answers(Arc<Memory>, Position);

impl Answers {
    /// Those that have come, after waiting up to `limit` for the first.
    pub fn take(&mut self, limit: Duration) -> Vec<Answer> {
        let (Self(memory, position), mut bytes) = (self, Vec::new());
        let written = memory.pipe(ANSWERS, PipeWord::Written);
        wait_for_change(written, position.bytes, limit, || false);
        position.read(memory, &mut bytes);
        let answers = serde_json::Deserializer::from_slice(&bytes).into_iter();
        answers.map_while(Result::ok).collect()
    }
}
