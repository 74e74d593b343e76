//! From a thread's registers to the instructions that its frames are at.

use framehop::{CacheNative, FrameAddress, MayAllocateDuringUnwind, Unwinder as _};
use os::observe::{Process, Registers};
use rustc_hash::FxHashMap;

use crate::machine::{self, Callee, IS_X86, UNKNOWN};
use crate::memory::Memory;
use crate::modules::Modules;

pub const MAX_DEPTH: usize = 256;
/// How far a frame is searched beyond the room that its function is known to take.
pub const SEARCHED: u64 = 16 << 10;
const MAX_KNOWN: usize = 100_000;

/// The distance from a frame's stack pointer to its return address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    Exactly(u64),
    /// Only its frame pointer tells.
    AtLeast(u64),
    /// It is a thread's first.
    Outermost,
}

#[derive(Default)]
pub struct Unwinder {
    pub modules: Modules,
    rules: CacheNative<MayAllocateDuringUnwind>,
    /// By what may be a return address.
    calls: FxHashMap<u64, Option<Callee>>,
    /// By function.
    locals: FxHashMap<u64, u64>,
}

impl Unwinder {
    /// Innermost first. `copy` holds the stack as it was, unless the thread is still there.
    pub fn walk(&mut self, from: Registers, copy: Option<&[u8]>, memory: &mut Memory) -> Vec<u64> {
        let mut frame = FrameAddress::from_instruction_pointer(from.instruction);
        let (mut registers, mut found) = (machine::for_unwinder(from), Vec::new());
        while found.len() < MAX_DEPTH {
            let address = frame.address_for_lookup();
            self.modules.expect_code(address, &memory.process);
            self.modules.load(address, &memory.process);
            found.push(address);
            if IS_X86
                && machine::frame_pointer(&registers) == UNKNOWN
                && let Size::AtLeast(size) = self.size_of(frame, &memory.process)
            {
                let stack = registers.sp();
                registers = machine::for_unwinder(Registers {
                    instruction: frame.address(),
                    stack,
                    frame: self.frame_pointer_above(stack.saturating_add(size), memory),
                    link: None,
                });
            }
            let mut read = |address: u64| match copy {
                Some(copy) => {
                    let rest = copy.get(address.wrapping_sub(from.stack) as usize..);
                    Ok(u64::from_ne_bytes(
                        *rest.ok_or(())?.first_chunk().ok_or(())?,
                    ))
                }
                None => memory.word(address).ok_or(()),
            };
            let unwinder = &self.modules.unwinder;
            let next = unwinder.unwind_frame(frame, &mut registers, &mut self.rules, &mut read);
            match next
                .ok()
                .flatten()
                .and_then(FrameAddress::from_return_address)
            {
                Some(next) => frame = next,
                None => break,
            }
        }
        found
    }

    /// The system tells no frame pointer of a blocked thread. It points just below the frame's return address.
    fn frame_pointer_above(&mut self, start: u64, memory: &mut Memory) -> Option<u64> {
        for slot in (start..start.saturating_add(SEARCHED)).step_by(8) {
            if self
                .call_before(memory.word(slot)?, &memory.process)
                .is_some()
            {
                return Some(slot - 8);
            }
        }
        None
    }

    /// What was called, if this is a return address.
    pub fn call_before(&mut self, address: u64, process: &Process) -> Option<Callee> {
        let is_code = |address| self.modules.at(address).is_some();
        is_code(address).then_some(())?;
        if self.calls.len() > MAX_KNOWN {
            self.calls.clear();
        }
        let decode = || machine::call_before(process, address, is_code);
        *self.calls.entry(address).or_insert_with(decode)
    }

    pub fn room_for_locals(&mut self, function: u64, process: &Process) -> u64 {
        let decode = || machine::room_for_locals(process, function);
        *self.locals.entry(function).or_insert_with(decode)
    }

    /// It unwinds a frame that is made up, and looks at where that leads.
    pub fn size_of(&mut self, frame: FrameAddress, process: &Process) -> Size {
        const STACK: u64 = 1 << 40;
        let function = self
            .modules
            .function_at(frame.address_for_lookup(), process);
        let mut registers = machine::for_unwinder(Registers {
            instruction: frame.address(),
            stack: STACK,
            ..Registers::default()
        });
        let (unwinder, rules) = (&self.modules.unwinder, &mut self.rules);
        let next = unwinder.unwind_frame(frame, &mut registers, rules, &mut |_| Ok(UNKNOWN));
        match (next, registers.sp()) {
            (Ok(None), _) => Size::Outermost,
            (Ok(_), above) if (STACK + 8..2 * STACK).contains(&above) => {
                Size::Exactly(above - STACK - 8)
            }
            _ => Size::AtLeast(8 + function.map_or(0, |its| self.room_for_locals(its, process))),
        }
    }
}
