//! One thread's stack, by whichever way there is, and without the frames that are not the host's own code.

use os::observe::{Process, Registers, Snapshot};
use record::Frame;

use crate::guess::{self, Guesses};
use crate::memory::Memory;
use crate::modules::{Owner, Place};
use crate::python::Python;
use crate::threads::{Guess, Thread};
use crate::unwind::Unwinder;

/// Both lists begin with the innermost frame.
#[derive(Clone, Debug, Default)]
pub struct Stack {
    pub native: Vec<Place>,
    /// They lie outside the native ones.
    pub python: Vec<Frame>,
}

pub struct Stacks {
    pub memory: Memory,
    unwinder: Unwinder,
    guesses: Guesses,
    python: Option<Python>,
}

impl Stacks {
    pub fn new(process: Process, python: Option<Python>) -> Self {
        Self {
            memory: Memory::new(process),
            unwinder: Unwinder::default(),
            guesses: Guesses::default(),
            python,
        }
    }

    pub fn refresh(&mut self) {
        self.memory.refresh();
        self.unwinder.modules.refresh(&self.memory.process);
    }

    pub fn python_frames(&mut self, thread: &mut Thread) -> Vec<Frame> {
        let python = self.python.as_mut();
        let frames =
            python.and_then(|its| Some(its.frames(thread.control_block()?, &mut self.memory)));
        frames.unwrap_or_default()
    }

    /// `None` if it is inside OpenCL.
    pub fn of_snapshot(&mut self, thread: &mut Thread, snapshot: &Snapshot) -> Option<Vec<u64>> {
        let (from, copy) = (snapshot.registers, Some(&snapshot.stack[..]));
        let found = self.unwinder.walk(from, copy, &mut self.memory);
        self.unless_in_opencl(thread, found)
    }

    /// `None` if it is inside OpenCL, or in our layer as at exit.
    pub fn of_blocked(&mut self, thread: &mut Thread, registers: Registers) -> Option<Vec<u64>> {
        let found = self.unwinder.walk(registers, None, &mut self.memory);
        self.unless_in_opencl(thread, found)
    }

    /// A stack that breaks off inside a driver may have come through OpenCL too.
    fn unless_in_opencl(&self, thread: &mut Thread, found: Vec<u64>) -> Option<Vec<u64>> {
        let owner = |at: &u64| self.unwinder.modules.owner(*at);
        let is_in_opencl = found.iter().any(|at| owner(at) == Some(Owner::Entrance))
            || found.last().and_then(owner) == Some(Owner::Driver);
        let outside = self.outside_driver(thread, found);
        (!is_in_opencl).then_some(outside)
    }

    pub fn guessed(&mut self, thread: &mut Thread) -> Guess {
        let (unwinder, memory) = (&mut self.unwinder, &mut self.memory);
        let top = match thread.handle.id == memory.process.id {
            true => Some(unwinder.modules.main_stack.end),
            false => thread.control_block(),
        };
        let Some(top) = top else {
            return Guess::default();
        };
        let find_first = || guess::first_call(top, unwinder, memory);
        let first = *thread.first_call.get_or_insert_with(find_first);
        let found = first.map(|first| self.guesses.frames(first, unwinder, memory));
        let (calls, returned) = found.unwrap_or_default();
        let likely = self.outside_libraries(thread, &calls[returned..]);
        // A system call is made by the C library, and then none of the calls has returned.
        let in_kernel = match calls.first().is_some_and(|&at| self.is_runtime(at)) {
            true => self.outside_libraries(thread, &calls),
            false => likely.clone(),
        };
        Guess { likely, in_kernel }
    }

    /// A guess cannot tell whether the C library has returned, so its time counts for its caller.
    fn outside_libraries(&self, thread: &mut Thread, calls: &[u64]) -> Vec<u64> {
        let mut found = self.outside_driver(thread, calls.into());
        found.split_off(found.iter().take_while(|&&at| self.is_runtime(at)).count())
    }

    fn is_runtime(&self, address: u64) -> bool {
        self.unwinder.modules.owner(address) == Some(Owner::Runtime)
    }

    /// A thread that began in a driver is ignored from now on. In any other, the driver's time counts for its caller.
    fn outside_driver(&self, thread: &mut Thread, mut found: Vec<u64>) -> Vec<u64> {
        let owner = |at: &u64| self.unwinder.modules.owner(*at);
        let is_foreign = |at: &u64| !owner(at).is_none_or(Owner::is_hosts);
        let Some(outermost) = found.iter().rposition(is_foreign) else {
            return found;
        };
        let outside = found.split_off(outermost + 1);
        thread.is_ignored |=
            !thread.is_programs && outside.iter().all(|at| owner(at) == Some(Owner::Runtime));
        outside
    }

    /// Python's frames take the place of the interpreter's, and of all outside those.
    pub fn combined(&mut self, native: &[u64], python: Vec<Frame>) -> Stack {
        let modules = &mut self.unwinder.modules;
        let interpreter = self.python.as_ref().filter(|_| !python.is_empty());
        let interpreter = interpreter.and_then(|its| modules.at(its.interpreter.function));
        let interpreter = interpreter.map_or(0..0, |module| module.addresses.clone());
        let inside = native.iter().take_while(|at| !interpreter.contains(at));
        let places = inside.filter_map(|&at| modules.place(at, &self.memory.process));
        Stack {
            native: places.collect(),
            python,
        }
    }
}
