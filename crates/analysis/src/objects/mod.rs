//! Follows the program's memory and builds through the calls of all its threads.

mod bus;
mod churn;
mod contents;
mod peak;
mod rebuilds;

use record::{ArgumentKind, Built, Call, Command, CommandKind, Detail, Object, Role};
use rustc_hash::FxHashMap;

use crate::evidence::{Ledger, Place};
use bus::Bus;
use churn::Released;
use contents::Contents;
pub use peak::Peak;
use rebuilds::Builds;

/// These reach memory that their arguments do not name.
const OPAQUE_CALLS: [&str; 4] = [
    "clEnqueueNativeKernel",
    "clEnqueueCommandBufferKHR",
    "clEnqueueMigrateMemObjects",
    "clEnqueueAcquireGLObjects",
];

#[derive(Clone, Debug, Default)]
pub struct Objects {
    /// By handle.
    blocks: FxHashMap<u64, Block>,
    /// A handle can be given out again before the call that released it has returned.
    releases_to_come: Vec<u64>,
    pub peak: Peak,
    released: Released,
    builds: Builds,
    bus: Bus,
    /// It changes with any launch.
    pub epoch: u64,
    /// From the first opaque call, nothing is known of any block's contents.
    is_opaque: bool,
    has_user_events: bool,
    ledger: Ledger,
}

#[derive(Clone, Debug)]
struct Block {
    place: Place,
    bytes: u64,
    counts: bool,
    contents: Option<Contents>,
}

/// What a call did to blocks of device memory.
#[derive(Debug, Default)]
pub struct Changes {
    pub made: Option<Object>,
    pub released: Vec<Object>,
    pub has_user_event: bool,
}

impl Objects {
    /// Whether there is anything to follow in a call that made and released no block.
    #[inline]
    pub fn follows(call: &Call<'_>) -> bool {
        call.detail != Detail::None
            || call.function.role == Role::Allocates
            || call.command.is_some_and(|command| {
                command.name.kind != CommandKind::Kernel || command.work.global[0] == 0
            })
    }

    /// `counts` has when the call returned, if it lies in the scope.
    pub fn add(&mut self, call: &Call<'_>, changes: &Changes, counts: Option<u64>) {
        let mut ledger = match counts {
            Some(_) => std::mem::take(&mut self.ledger),
            None => Ledger::default(),
        };
        self.has_user_events |= changes.has_user_event;
        if call.function.role == Role::Allocates {
            self.make(call, changes.made, counts.is_some(), &mut ledger);
        } else {
            let release_ns = call.duration_ns() / changes.released.len().max(1) as u64;
            changes
                .released
                .iter()
                .for_each(|block| self.release(block.handle, release_ns, &mut ledger));
        }
        match call.detail {
            Detail::Builds(hash) | Detail::BuildsWithIncludes(hash) => {
                self.builds.add(hash, call, &mut ledger)
            }
            Detail::Binds(handle) => self.with_contents(handle, |contents| contents.bind(true)),
            Detail::BindsToRead(handle) => {
                self.with_contents(handle, |contents| contents.bind(false))
            }
            Detail::Views(handle) => {
                _ = self
                    .blocks
                    .get_mut(&handle)
                    .map(|block| block.contents = None)
            }
            Detail::None | Detail::Uploads(_) => {}
        }
        if let Some(command) = &call.command {
            self.enqueue(call, command, &mut ledger);
        }
        if let Some(ns) = counts {
            self.ledger = ledger;
            if changes.made.is_some() || !changes.released.is_empty() {
                self.peak.note(ns);
            }
        }
    }

    /// For a scope that begins now.
    pub fn carried_over(&self) -> Self {
        let mut objects = Self {
            ledger: Ledger::default(),
            ..self.clone()
        };
        objects
            .blocks
            .values_mut()
            .for_each(|block| block.counts = false);
        objects.peak.start_again();
        objects
    }

    pub fn end_build(&mut self, build: &Built<'_>) {
        self.builds.end(build, &mut self.ledger);
    }

    /// While the program runs, it may yet use any buffer.
    pub fn ledger(&self, has_ended: bool) -> Ledger {
        let mut ledger = self.ledger.clone();
        if has_ended {
            self.blocks
                .values()
                .for_each(|block| self.end(block, 0, &mut ledger));
        }
        ledger
    }

    fn make(&mut self, call: &Call<'_>, made: Option<Object>, counts: bool, ledger: &mut Ledger) {
        let is_pointer = call.function.name.contains("Alloc");
        let shared = if is_pointer {
            call.made
        } else {
            call.argument("host_ptr").filter(|_| call.bytes == 0)
        };
        if let Some((address @ 1.., bytes)) = shared.zip(call.argument("size")) {
            self.bus.pin(address, bytes);
        }
        let Some(Object { handle, bytes, .. }) = made else {
            return;
        };
        if self.blocks.contains_key(&handle) {
            self.release(handle, 0, ledger);
            self.releases_to_come.push(handle);
        }
        self.released.make_again(bytes, call, ledger);
        let (place, contents) = (Place::of(call), Contents::made_by(call, self.epoch));
        self.peak.change(place, bytes, 1);
        self.blocks.insert(
            handle,
            Block {
                place,
                bytes,
                counts,
                contents,
            },
        );
    }

    fn release(&mut self, handle: u64, release_ns: u64, ledger: &mut Ledger) {
        if let Some(index) = self
            .releases_to_come
            .iter()
            .position(|&owed| owed == handle)
        {
            self.releases_to_come.swap_remove(index);
        } else if let Some(block) = self.blocks.remove(&handle) {
            self.peak.change(block.place, block.bytes, -1);
            self.released.add(block.bytes, release_ns);
            self.end(&block, release_ns, ledger);
        }
    }

    fn end(&self, block: &Block, release_ns: u64, ledger: &mut Ledger) {
        if let Some(contents) = block
            .contents
            .as_ref()
            .filter(|_| block.counts && !self.is_opaque)
        {
            contents.end((block.bytes, release_ns), ledger);
        }
    }

    fn enqueue(&mut self, call: &Call<'_>, command: &Command<'_>, ledger: &mut Ledger) {
        let name = &*call.function.name;
        self.is_opaque |= OPAQUE_CALLS.contains(&name);
        if name == "clEnqueueMapBuffer" {
            call.made
                .zip(call.argument("size"))
                .inspect(|&(address, bytes)| self.bus.pin(address, bytes));
        }
        self.bus.carry(call, command, self.epoch, ledger);
        let order = (self.epoch, !self.has_user_events);
        for (parameter, &handle) in call.function.parameters.iter().zip(call.arguments) {
            if parameter.1 == ArgumentKind::Pointer {
                self.with_contents(handle, |contents| match name {
                    "clEnqueueWriteBuffer" => contents.upload(call, order, ledger),
                    _ if name.starts_with("clEnqueueRead") || parameter.0 == "from" => {
                        contents.read()
                    }
                    _ => contents.change(),
                });
            }
        }
    }

    fn with_contents(&mut self, handle: u64, act: impl FnOnce(&mut Contents)) {
        let block = self.blocks.get_mut(&handle).filter(|_| !self.is_opaque);
        block.and_then(|block| block.contents.as_mut()).map(act);
    }
}
