//! One launch that is being saved: its memory is read, it runs, and its memory is read again.
//!
//! Each piece is written as soon as it has come, so little is held. But no wait is without a limit, since the
//! launch may depend on something that the program has yet to do. The save is then *late*: the rest of the reads
//! are only enqueued, and their bytes wait in memory until a later call finds that the kernel has ended.
//! Memory that the program could free under such reads is never saved late.

use std::collections::VecDeque;
use std::ptr::NonNull;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use os::locks::lock;
use timing::driver::Event;

use super::blocks::{Blocks, Place};
use super::files::Files;
use super::reading::{Queue, Reading, has_ended};
use super::{Reason, Saver, refused};
use crate::arguments::Ptr;

const PIECE: usize = 8 << 20;
pub const PATIENCE: Duration = Duration::from_secs(10);
const BORROWED: &str = "it was held up by a user event or a long command, and the program could free its SVM, USM or CL_MEM_USE_HOST_PTR memory during a later copy";

pub struct Save {
    pub saver: &'static Saver,
    pub queue: Queue,
    blocks: Blocks,
    files: Files,
    pieces: VecDeque<Piece>,
    has_launched: bool,
    is_late: bool,
}

struct Piece {
    block: usize,
    start: usize,
    is_output: bool,
    reading: Reading,
}

impl Save {
    pub fn new(
        saver: &'static Saver,
        queue: Queue,
        blocks: Blocks,
        files: Files,
    ) -> Result<Self, Reason> {
        let mut save = Self {
            saver,
            queue,
            blocks,
            files,
            pieces: VecDeque::new(),
            has_launched: false,
            is_late: false,
        };
        save.make_room().map(|()| save)
    }

    /// Our reads wait for just what the kernel will.
    pub unsafe fn read_inputs(&mut self, waits: &[Ptr]) -> Result<(), Reason> {
        // SAFETY: see the module above.
        unsafe {
            self.await_events(waits)?;
            // A read cannot be taken back, so a marker finds out whether it would have to wait.
            if self.blocks.has_borrowed() && !has_ended(&self.queue.marker()?, self.patience())? {
                return Err(BORROWED.into());
            }
            self.read(waits)?;
        }
        if !self.is_late {
            // A kernel that brings its program down can still be replayed.
            self.write_manifest(false)?;
        }
        self.has_launched = true;
        Ok(())
    }

    /// `kernel` is its event, or null if it has none. Returns the save with such an event if it is late.
    pub unsafe fn read_outputs(mut self, kernel: Ptr) -> Result<Option<(Self, Event)>, Reason> {
        // SAFETY: the program's call has not returned.
        unsafe {
            let ended = match NonNull::new(kernel) {
                Some(event) => {
                    Event::retain(self.queue.driver, event).map_err(refused("clRetainEvent"))?
                }
                None => self.queue.marker()?,
            };
            self.queue.flush(self.queue.handle as Ptr);
            if !self.is_late {
                let Ok(has_ended) = has_ended(&ended, self.patience_once_begun()) else {
                    self.files.keep();
                    return Ok(None);
                };
                self.is_late = !has_ended;
            }
            self.read(&[ended.handle()])?;
            match self.is_late {
                true => Ok(Some((self, ended))),
                false => self.finish(Duration::ZERO).map(|_| None),
            }
        }
    }

    /// Stores what comes in time. Returns whether that was all.
    pub fn finish(&mut self, patience: Duration) -> Result<bool, Reason> {
        let is_all = self.store(patience)?;
        if is_all {
            self.write_manifest(true)?;
            self.files.keep();
        }
        Ok(is_all)
    }

    /// A user event is the usual reason for a launch that does not start. Being late costs only memory, on a queue that allows it.
    fn patience(&self) -> Duration {
        match self.saver.user_events.load(Relaxed) {
            ..=0 => PATIENCE,
            _ if self.queue.is_in_order => Duration::from_millis(50),
            _ => Duration::from_secs(1),
        }
    }

    /// With borrowed memory, the queue has been seen to be free, and being late would cost the save.
    fn patience_once_begun(&self) -> Duration {
        match self.blocks.has_borrowed() {
            true => PATIENCE,
            false => self.patience(),
        }
    }

    /// The driver may yet refuse the launch. Reads behind its user event would then block a queue that the program takes to be free.
    unsafe fn await_events(&self, waits: &[Ptr]) -> Result<(), Reason> {
        if self.saver.user_events.load(Relaxed) <= 0 {
            return Ok(());
        }
        for event in waits.iter().copied().filter_map(NonNull::new) {
            // SAFETY: the program's call has not returned.
            let event = unsafe { Event::retain(self.queue.driver, event) };
            if !has_ended(&event.map_err(refused("clRetainEvent"))?, self.patience())? {
                return Err("its wait list was not complete while a user event was unset".into());
            }
        }
        Ok(())
    }

    unsafe fn read(&mut self, waits: &[Ptr]) -> Result<(), Reason> {
        let (mut block, mut start, mut patience) = (0, 0, self.patience_once_begun());
        // Blocks are added as pointers to them are found.
        while let Some(its) = self.blocks.0.get(block) {
            if self.is_late && self.blocks.has_borrowed() {
                return Err(BORROWED.into());
            }
            let left = its.about.bytes as usize - start;
            let length = match its.place {
                Place::Image(..) => left,
                _ => left.min(PIECE),
            };
            self.pieces.push_back(Piece {
                block,
                start,
                is_output: self.has_launched,
                // SAFETY: the program's call has not returned.
                reading: unsafe { self.queue.read(its, start..start + length, waits) }?,
            });
            // Only the first read can be waiting for the program.
            self.is_late =
                self.is_late || !self.store(std::mem::replace(&mut patience, PATIENCE))?;
            // Only a barrier would keep the kernel behind our reads there, and that may hold up what the program waits for.
            if self.is_late && !self.has_launched && !self.queue.is_in_order {
                return Err(
                    "it was waiting for a user event or a long command, on an out-of-order queue"
                        .into(),
                );
            }
            start += length;
            if length == left {
                (block, start) = (block + 1, 0);
            }
        }
        Ok(())
    }

    /// Writes the pieces that come in time. Returns whether those were all.
    fn store(&mut self, patience: Duration) -> Result<bool, Reason> {
        while let Some(piece) = self.pieces.front()
            && has_ended(&piece.reading.event, patience)?
            && let Some(piece) = self.pieces.pop_front()
        {
            let (about, bytes) = (&mut self.blocks.0[piece.block].about, &piece.reading.bytes);
            if piece.is_output {
                self.files.add_output(about, piece.start, bytes)?;
            } else {
                self.files.add_input(about, bytes)?;
                self.follow_pointers(bytes)?;
            }
        }
        Ok(self.pieces.is_empty())
    }

    fn follow_pointers(&mut self, bytes: &[u8]) -> Result<(), Reason> {
        let (setup, known) = (lock(&self.saver.setup), self.blocks.0.len());
        for allocation in setup.allocations.mentioned_in(bytes, self.queue.context) {
            self.blocks.add_allocation(allocation, "");
        }
        if self.has_launched && self.blocks.0.len() > known {
            return Err(
                "it was waiting for a user event, and its memory points to further memory".into(),
            );
        }
        self.make_room()
    }

    /// The kernel may change all of its memory.
    fn make_room(&mut self) -> Result<(), Reason> {
        let bytes: u64 = self.blocks.0.iter().map(|its| its.about.bytes).sum();
        self.files.make_room(2 * bytes)
    }

    fn write_manifest(&mut self, finished: bool) -> Result<(), Reason> {
        let memory = self.blocks.0.iter().map(|its| its.about.clone()).collect();
        self.files.write_manifest(memory, finished)
    }
}
