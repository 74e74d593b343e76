//! Reads one stream, and keeps what it has defined. `None` means that its records make no sense.

use std::ops::Range;
use std::sync::Arc;

use record::time::HostTime;
use record::{Command, CommandName, Counted, Frame, Function, Module, Nesting, Queue, WorkSize};
use rustc_hash::{FxHashMap, FxHashSet};

use super::values::Flags;
use super::{AFTER_CALLS, DIFFERENTIAL, FIRST_CALL, numbers_of_call, slot_of, time_of};
use crate::fields::{Bytes, MAX_NUMBERS, Reader};

/// It takes each record in two steps, [`Decoder::advance`] and [`read`](super::read), so that streams can be merged by time.
#[derive(Default)]
pub struct Decoder {
    /// The latest moment that it has told of.
    pub time: HostTime,
    /// Whether the process ended in good order, once it has said so.
    pub is_whole: Option<bool>,
    pub(super) numbers: Numbers,
    /// When the last call returned, and the id of the last command that one submitted.
    pub(super) returned: HostTime,
    pub(super) command: u64,
    pub(super) functions: FxHashMap<u32, Function>,
    pub(super) names: FxHashMap<u32, CommandName>,
    pub(super) queues: FxHashMap<u32, Queue>,
    pub(super) modules: FxHashMap<u64, Arc<Module>>,
    /// By slot, each with the last total that it was given.
    pub(super) examples: FxHashMap<usize, (Example, u16)>,
    nestings: FxHashMap<u32, Arc<Nesting>>,
    /// Those of frames, which many stacks share.
    texts: FxHashSet<Arc<str>>,
}

/// The fields of an [`example`](super::example), after its slot.
type Example = (u64, u32, u64, u32, u32, Flags, WorkSize);

/// The last of each differential kind, and of any other.
#[derive(Default)]
pub(super) struct Numbers {
    last: FxHashMap<u64, Box<[u64]>>,
    other: Vec<u64>,
}

impl Numbers {
    #[inline]
    pub fn reader<'a>(&'a self, kind: u64, texts: Bytes<'a>) -> Reader<'a> {
        let numbers = self.last.get(&kind).map_or(&self.other[..], |last| last);
        Reader { numbers, texts }
    }
}

impl Decoder {
    /// Takes in a record's numbers, which moves [`Decoder::time`] on to it, and leaves its texts.
    #[inline]
    pub fn advance(&mut self, kind: u64, content: &mut Bytes<'_>) -> Option<()> {
        let Numbers { last, other } = &mut self.numbers;
        content.numbers(match kind {
            FIRST_CALL..AFTER_CALLS => last.get_mut(&kind)?,
            _ if DIFFERENTIAL.contains(&kind) => {
                last.entry(kind).or_insert_with(|| [0; MAX_NUMBERS].into())
            }
            _ => {
                other.clear();
                other.resize(MAX_NUMBERS, 0);
                &mut other[..]
            }
        })?;
        self.time = time_of(self, kind)?.max(self.time);
        Some(())
    }

    pub(super) fn add_function(&mut self, function: Function) {
        let kind = FIRST_CALL + u64::from(function.id);
        self.numbers.last.insert(kind, numbers_of_call(&function));
        self.functions.insert(function.id, function);
    }

    pub(super) fn add_nesting(&mut self, id: u32, outer: u32, name: Arc<str>) -> Option<()> {
        let depth = self.nesting(outer)?.map_or(0, |its| its.levels().count());
        (depth <= Nesting::MAX_DEPTH && id != 0).then(|| {
            let outer = self.nestings.get(&outer).cloned();
            self.nestings.insert(id, Nesting { id, name, outer }.into());
        })
    }

    #[inline(always)]
    pub(super) fn nesting(&self, id: u32) -> Option<Option<&Nesting>> {
        match id {
            0 => Some(None),
            _ => Some(Some(self.nestings.get(&id)?)),
        }
    }

    #[inline]
    pub(super) fn counted(&self, slot: usize) -> Option<Counted<'_>> {
        let (example, function, duration_ns, name, queue, flags, work) =
            self.examples.get(&slot)?.0;
        Some(Counted {
            example,
            function: self.functions.get(&function)?,
            duration_ns,
            command: self.command(name, queue, flags, work)?,
        })
    }

    /// The calls that are new.
    pub(super) fn count_up_to(&mut self, example: u64, total: u16) -> Range<u16> {
        match self.examples.get_mut(&slot_of(example)) {
            Some(((id, ..), seen)) if *id == example => {
                std::mem::replace(seen, total.max(*seen))..total
            }
            _ => 0..0,
        }
    }

    #[inline(always)]
    pub(super) fn command(
        &self,
        name: u32,
        queue: u32,
        flags: Flags,
        work: WorkSize,
    ) -> Option<Option<Command<'_>>> {
        Some(match flags.has_command {
            false => None,
            true => Some(Command {
                id: 0,
                name: self.names.get(&name)?,
                queue: self.queues.get(&queue)?,
                selection: flags.selection(),
                magnitude: flags.magnitude,
                is_blocking: flags.is_blocking,
                setup: flags.setup(),
                bytes: 0,
                work,
            }),
        })
    }

    pub(super) fn with_shared_texts(&mut self, mut frames: Vec<Frame>) -> Vec<Frame> {
        for Frame { function, file, .. } in &mut frames {
            for text in [function, file] {
                match self.texts.get(text) {
                    Some(known) => *text = known.clone(),
                    None => _ = self.texts.insert(text.clone()),
                }
            }
        }
        frames
    }
}
