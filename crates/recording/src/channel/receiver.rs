//! The reader's end of a channel. It turns what has come into the rounds of a recording.

use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::time::{Duration, SystemTime};

use os::shared_memory;
use record::time::HostTime;
use record::{Record, Unreturned};

use super::counts::Counts;
use super::memory::{
    ANSWERS, FIRST_OF_THREADS, Memory, PIPES, PipeWord, REPLIES, Word, wait_for_change,
};
use super::pipe::Position;
use super::{Answer, Greeting};
use crate::layout::{MARK, put_chunks};
use crate::schema::{self, Encoder};

/// The reader's own records are a stream too.
const OWN_STREAM: u32 = 0;

/// How a process has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Exited = 1,
    /// In good order too, but it is to hurry.
    Signalled,
    /// With no chance to time its last commands.
    Abrupt,
}

pub struct Receiver {
    pub greeting: Greeting,
    memory: Arc<Memory>,
    threads: Vec<Position>,
    own: Encoder,
    replies: Position,
    answers: Position,
    /// What those words held at the last look.
    wakeups: u64,
    lost: u64,
    last_alive: HostTime,
    ended: Option<(HostTime, Fate)>,
}

impl Receiver {
    pub fn attach(id: i32) -> io::Result<Self> {
        Self::new(Memory::attach(id)?.into())
    }

    pub(super) fn new(memory: Arc<Memory>) -> io::Result<Self> {
        Ok(Self {
            greeting: memory.greeting()?,
            memory,
            threads: Vec::new(),
            own: Encoder::default(),
            replies: Position::start_of(REPLIES),
            answers: Position::start_of(ANSWERS),
            wakeups: 0,
            lost: 0,
            last_alive: HostTime::default(),
            ended: None,
        })
    }

    /// Asks to read the process's memory. Call it before [`Receiver::say_ready`].
    pub fn ask_for_access(&self) {
        let id = std::process::id().into();
        self.memory.word(Word::Observer).store(id, Relaxed);
    }

    /// Lets the process go on.
    pub fn say_ready(&self) {
        self.memory.announce(Word::IsReady, 1);
    }

    /// Lets the process end.
    pub fn say_done(&self) {
        self.memory.announce(Word::IsDone, 1);
    }

    /// Waits for the program's first call, and completes the origin with it.
    pub fn wait_for_beginning(&mut self) {
        let (began, fate) = (self.memory.word(Word::Began), self.watcher());
        self.last_alive = match wait_for_change(began, 0, Duration::MAX, || fate().is_some()) {
            true => HostTime(began.load(Acquire) as i64),
            false => os::now(),
        };
        let unix = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        self.greeting.origin.began_ns = self.last_alive.0;
        self.greeting.origin.began_unix_ns = unix.as_nanos() as i64 - (os::now() - self.last_alive);
    }

    /// Tells any thread how the process has ended, once it has.
    pub fn watcher(&self) -> impl Fn() -> Option<Fate> + Send + use<> {
        let memory = self.memory.clone();
        move || end_of(&memory).map(|(_, fate)| fate)
    }

    /// Tells any thread which threads have called OpenCL, when each last did, and whether it is in that call.
    pub fn call_watcher(&self) -> impl Fn() -> Vec<(u32, HostTime, bool)> + Send + use<> {
        let memory = self.memory.clone();
        move || {
            let pipes = (memory.word(Word::Pipes).load(Acquire) as usize).min(PIPES);
            let callers = (FIRST_OF_THREADS..pipes).filter_map(|pipe| {
                let [call, began, thread] = call_slot(&memory, pipe);
                (began != 0).then_some((thread as u32, HostTime(began as i64), call != 0))
            });
            callers.collect()
        }
    }

    /// Returns early if the process asks for that.
    pub fn sleep(&self, limit: Duration) {
        shared_memory::wait(self.memory.word(Word::Wakeups), self.wakeups, limit);
    }

    /// Whether the last round had all that the process has recorded.
    pub fn has_ended(&self) -> bool {
        self.ended.is_some()
    }

    /// The chunks of all that is new, and their mark. It is empty if nothing is, unless a mark `is_needed`.
    pub fn next_round(&mut self, is_needed: bool) -> Vec<u8> {
        let (mut round, mut stream) = (Vec::new(), Encoder::default());
        self.wakeups = self.memory.word(Word::Wakeups).load(Acquire);
        let end = end_of(&self.memory);
        let mark = os::now();
        if self.ended.is_none() {
            self.ended = end.map(|(at, fate)| (at.unwrap_or(self.last_alive), fate));
            self.last_alive = mark;
            let pipes = (self.memory.word(Word::Pipes).load(Acquire) as usize).min(PIPES);
            self.threads
                .extend((FIRST_OF_THREADS + self.threads.len()..pipes).map(Position::start_of));
            for position in &mut self.threads {
                stream.bytes.clear();
                if position.read(&self.memory, &mut stream.bytes).is_none() {
                    self.ended = Some((mark, Fate::Abrupt));
                    continue;
                }
                if end.is_some() {
                    Counts(&self.memory, position.pipe).tell(&mut stream);
                }
                put_chunks(&mut round, position.pipe as u32, &stream.bytes);
            }
            let lost = self.memory.word(Word::Lost).load(Relaxed);
            if let more @ 1.. = lost.saturating_sub(std::mem::replace(&mut self.lost, lost)) {
                self.add(&Record::Lost(more));
            }
            if let Some((at, fate)) = self.ended {
                self.add_end(at, fate);
            }
        }
        put_chunks(&mut round, OWN_STREAM, &std::mem::take(&mut self.own.bytes));
        if is_needed || !round.is_empty() {
            put_chunks(&mut round, MARK, &mark.0.to_le_bytes());
        }
        round
    }

    fn add_end(&mut self, at: HostTime, fate: Fate) {
        // The end comes first, since it gives the others their place in time.
        schema::end(&mut self.own, at, fate == Fate::Abrupt);
        for &Position { pipe, .. } in &self.threads {
            let [call, began, thread] = call_slot(&self.memory, pipe);
            if let Some(function) = (call as u32).checked_sub(1) {
                self.own.encode(&Record::Unreturned(&Unreturned {
                    thread: thread as u32,
                    function: &self.memory.function(function),
                    began: (began != 0).then_some(HostTime(began as i64)),
                    stack: (call >> 32) as u32,
                }));
            }
        }
    }

    /// Puts a record of the reader's own in the next round.
    pub fn add(&mut self, record: &Record<'_>) {
        self.own.encode(record);
    }

    pub fn has_own_records(&self) -> bool {
        !self.own.bytes.is_empty()
    }

    /// Sends the process a record, if there is room.
    pub fn reply(&mut self, record: &Record<'_>) {
        let mut encoder = Encoder::default();
        encoder.encode(record);
        self.replies.write(&self.memory, &encoder.bytes);
    }

    /// False if there is no room for it yet.
    pub fn answer(&mut self, answer: &Answer) -> bool {
        let json = serde_json::to_vec(answer).unwrap_or_default();
        let is_sent = self.answers.write(&self.memory, &json);
        shared_memory::wake(self.memory.pipe(ANSWERS, PipeWord::Written));
        is_sent
    }
}

fn call_slot(memory: &Memory, pipe: usize) -> [u64; 3] {
    [PipeWord::Call, PipeWord::CallBegan, PipeWord::Thread]
        .map(|word| memory.pipe(pipe, word).load(Acquire))
}

/// With its time, if the process could tell it.
fn end_of(memory: &Memory) -> Option<(Option<HostTime>, Fate)> {
    // In this order, since it may end in good order at any moment.
    let is_gone = memory.shared.is_abandoned();
    let ended = memory.word(Word::Ended).load(Acquire);
    let told = [Fate::Exited, Fate::Signalled, Fate::Abrupt]
        .into_iter()
        .find(|&fate| fate as u64 == ended & 3);
    told.map(|fate| (Some(HostTime((ended >> 2) as i64)), fate))
        .or(is_gone.then_some((None, Fate::Abrupt)))
}
