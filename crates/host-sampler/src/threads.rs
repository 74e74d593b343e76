//! The program's threads, as they come and go.

use std::collections::BTreeMap;

use os::observe::{self, Process, Registers, Snapshots};
use record::{Frame, ThreadSample};

use crate::guess::Call;

/// Those of ours, and of a Tracy client.
const OUR_NAMES: [&str; 2] = ["tracy-opencl", "Tracy "];
/// The reader may have only 1,024 files open.
const MAX_KEPT_OPEN: usize = 256;
/// Even if their number has stayed the same, they are listed after this many looks.
const LISTED_EVERY: u32 = 32;

/// A sample of a running thread, with what could be seen of its stack at that moment.
pub struct Glimpse {
    pub about: ThreadSample,
    pub python: Vec<Frame>,
    /// Native frames, where there are none of Python.
    pub guessed: Guess,
}

/// Native frames that were found without registers, innermost first.
#[derive(Default)]
pub struct Guess {
    pub likely: Vec<u64>,
    /// If the thread turns out to have been in the kernel.
    pub in_kernel: Vec<u64>,
}

pub struct Thread {
    pub handle: observe::Thread,
    /// It is the main thread, or has called OpenCL.
    pub is_programs: bool,
    /// It is a driver's, or ours.
    pub is_ignored: bool,
    pub is_new: bool,
    /// Each of these is tried once, at the first need.
    pub snapshots: Option<Option<Snapshots>>,
    pub first_call: Option<Option<Call>>,
    /// Where it was last seen blocked, with its native and its Python frames.
    pub last_blocked: Option<(Registers, Vec<u64>, Vec<Frame>)>,
    /// These wait for its snapshot.
    pub waiting: Vec<Glimpse>,
    control_block: Option<u64>,
}

impl Thread {
    /// A thread has none until it has started.
    pub fn control_block(&mut self) -> Option<u64> {
        self.control_block = self.control_block.or_else(|| self.handle.control_block());
        self.control_block
    }
}

#[derive(Default)]
pub struct Threads {
    /// By id.
    pub all: BTreeMap<u32, Thread>,
    /// Those that have left `all`, and whose samples may still wait.
    pub ended: Vec<Thread>,
    count: u64,
    looks_left: u32,
}

impl Threads {
    pub fn forget(&mut self, id: u32) {
        self.ended.extend(self.all.remove(&id));
        // A main thread that has ended stays in the list.
        self.looks_left = self.looks_left.min(1);
    }

    pub fn refresh(&mut self, process: &Process) {
        let count = process.thread_count();
        self.looks_left = self.looks_left.saturating_sub(1);
        if std::mem::replace(&mut self.count, count) == count && self.looks_left > 0 {
            return;
        }
        self.looks_left = LISTED_EVERY;
        let mut known = std::mem::take(&mut self.all);
        for id in process.thread_ids() {
            let thread = known.remove(&id).unwrap_or_else(|| {
                let handle = observe::Thread::new(process, id, self.all.len() < MAX_KEPT_OPEN);
                let (name, is_main) = (handle.name(), id == process.id);
                Thread {
                    handle,
                    is_programs: is_main,
                    is_ignored: !is_main && OUR_NAMES.iter().any(|ours| name.starts_with(ours)),
                    is_new: true,
                    snapshots: None,
                    first_call: None,
                    last_blocked: None,
                    waiting: Vec::new(),
                    control_block: None,
                }
            });
            self.all.insert(id, thread);
        }
        self.ended.extend(known.into_values());
    }
}
