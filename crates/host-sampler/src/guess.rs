//! Where a thread is whose registers cannot be had, from the contents of its stack alone.
//!
//! Each call leaves a return address, and the instruction before that tells what was called. So the
//! latest calls can be followed from the outermost frame inwards. The last of them may have returned
//! already, which shows only where a frame further out is the one that changes. So this is a guess.

use std::ops::Range;
use std::time::{Duration, Instant};

use framehop::FrameAddress;
use rustc_hash::FxHashMap;

use crate::machine::{Callee, IS_X86};
use crate::memory::Memory;
use crate::modules::Owner;
use crate::unwind::{MAX_DEPTH, SEARCHED, Size, Unwinder};

/// The environment or a thread's own variables lie above its first frame.
const ABOVE_FIRST_FRAME: u64 = 512 << 10;
/// For saved registers and alignment.
const SLACK: u64 = 112;
/// A function that calls nothing may use this much below its stack pointer.
const RED_ZONE: u64 = 128;
/// Changes are looked for this near to the ends of a frame.
const WATCHED: u64 = 1024;

/// If two readings are further apart, we were held up between them.
const MOMENT: Duration = Duration::from_micros(150);
const MAX_REMEMBERED: usize = 10_000;

/// A return address on the stack.
#[derive(Clone, Copy, Debug)]
pub struct Call {
    slot: u64,
    returns_to: u64,
    callee: Callee,
}

/// The calls whose slots lie within `length` below `end`, from the top, until `is_wanted` takes one.
fn search(
    (end, length): (u64, u64),
    unwinder: &mut Unwinder,
    memory: &mut Memory,
    is_wanted: impl Fn(Call, Size, Option<u64>) -> bool,
) -> Option<Call> {
    for slot in (1..=length / 8).map_while(|words| end.checked_sub(8 * words)) {
        let (returns_to, process) = (memory.word(slot)?, &memory.process);
        if let Some(callee) = unwinder.call_before(returns_to, process) {
            let size = unwinder.size_of(FrameAddress::from_return_address(returns_to)?, process);
            let function = unwinder.modules.function_at(returns_to - 1, process);
            let call = Call {
                slot,
                returns_to,
                callee,
            };
            if is_wanted(call, size, function) {
                return Some(call);
            }
        }
    }
    None
}

/// The one that began the thread whose stack lies below `top`.
pub fn first_call(top: u64, unwinder: &mut Unwinder, memory: &mut Memory) -> Option<Call> {
    let is_first = |_, size, _| size == Size::Outermost;
    IS_X86.then(|| search((top & !7, ABOVE_FIRST_FRAME), unwinder, memory, is_first))?
}

/// The last one that was made by the function that `outer` has called.
fn next_call(outer: Call, unwinder: &mut Unwinder, memory: &mut Memory) -> Option<Call> {
    let (called, skipped) = match outer.callee {
        Callee::At(its) => (Some(its), unwinder.room_for_locals(its, &memory.process)),
        Callee::Unknown => (None, 0),
    };
    let fits = |call: Call, size, function| {
        let distance = outer.slot - call.slot - 8;
        let has_its_size = match size {
            Size::Exactly(size) => distance == size,
            Size::AtLeast(size) if called.is_some() => distance >= size,
            Size::AtLeast(size) => (size..size + SLACK).contains(&distance),
            Size::Outermost => false,
        };
        has_its_size && (called.is_none() || function == called)
    };
    let length = called.map_or(4 * SEARCHED, |_| SEARCHED / 4);
    search(
        (outer.slot.checked_sub(skipped)?, length),
        unwinder,
        memory,
        fits,
    )
}

/// From the outermost, the instruction of each frame and its part of the stack. The last may be its function's first.
fn follow(first: Call, unwinder: &mut Unwinder, memory: &mut Memory) -> Vec<(u64, Range<u64>)> {
    let (mut found, mut last) = (vec![(first.returns_to - 1, 0..0)], Some(first));
    while let Some(call) = last.take().filter(|_| found.len() < MAX_DEPTH) {
        if unwinder
            .modules
            .owner(call.returns_to)
            .is_none_or(Owner::is_hosts)
        {
            last = next_call(call, unwinder, memory);
        }
        let (address, bottom) = match (last, call.callee) {
            (Some(next), _) => (next.returns_to - 1, next.slot),
            (None, Callee::At(function)) => {
                let room = unwinder.room_for_locals(function, &memory.process);
                (function, call.slot.saturating_sub(room + RED_ZONE))
            }
            (None, Callee::Unknown) => break,
        };
        // With its return address, which is new if it has just been called.
        found.push((address, bottom..call.slot + 8));
    }
    found
}

/// The words of a frame in which changes are looked for.
fn watched(&Range { start, end }: &Range<u64>) -> impl Iterator<Item = u64> {
    let low = start..(start + WATCHED).min(end);
    let high = end.saturating_sub(WATCHED).max(low.end)..end;
    low.step_by(8).chain(high.step_by(8))
}

/// By a chain of calls, the index of the innermost that was running when the stack was last caught changing.
#[derive(Default)]
pub struct Guesses(FxHashMap<Vec<u64>, usize>);

impl Guesses {
    /// The instructions of the latest calls, innermost first, and how many of those have probably returned.
    pub fn frames(
        &mut self,
        first: Call,
        unwinder: &mut Unwinder,
        memory: &mut Memory,
    ) -> (Vec<u64>, usize) {
        let began = Instant::now();
        let frames = follow(first, unwinder, memory);
        let mut chain = Vec::from_iter(frames.iter().map(|(address, _)| *address));
        // In microseconds, only what runs changes. But that needs the thread to have a processor right now.
        let mut parts = frames.iter().map(|(_, part)| watched(part));
        if let Some(index) = parts.rposition(|mut part| part.any(|slot| memory.is_changing(slot)))
            && began.elapsed() < MOMENT
        {
            if self.0.len() >= MAX_REMEMBERED {
                self.0.clear();
            }
            self.0.insert(chain.clone(), index);
        }
        // Since the last look much may have come and gone, but not the outermost frame that has changed.
        let mut parts = frames.iter().map(|(_, part)| watched(part));
        let lately = parts.position(|mut part| part.any(|slot| memory.has_changed(slot)));
        let innermost = self.0.get(&chain).copied().or(lately);
        let returned = innermost.map_or(0, |index| chain.len().saturating_sub(index + 1));
        chain.reverse();
        (chain, returned)
    }
}
