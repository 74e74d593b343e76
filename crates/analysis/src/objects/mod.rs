//! Follows the program's memory and builds through the calls of all its threads.

mod bus;
mod churn;
mod contents;
mod peak;
mod rebuilds;

use record::{ArgumentKind, Call, Command, CommandKind, Detail, Object, Record, Role};

use crate::evidence::{Ledger, Place};
use crate::{SharedMap, of_stream};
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

#[derive(Debug, Default)]
pub struct Objects {
    /// By handle.
    blocks: SharedMap<u64, Block>,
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
    /// It lasts into later excerpts, since what is known of any block may be wrong.
    has_lost_records: bool,
    /// By stream.
    changes: Vec<Changes>,
    pub ledger: Ledger,
    /// Tells an excerpt from the whole.
    scope: u8,
}

#[derive(Clone, Debug)]
struct Block {
    place: Place,
    bytes: u64,
    /// The scope that it was made in.
    scope: Option<u8>,
    contents: Option<Contents>,
}

/// What a stream's call has done to blocks of device memory. Those records come before its own.
#[derive(Clone, Debug, Default)]
struct Changes {
    made: Option<Object>,
    released: Vec<Object>,
    /// The stream's last record lay outside the scope.
    is_outside: bool,
}

impl Objects {
    /// Takes every record, and a call after [`Objects::add_call`] has.
    pub fn add(&mut self, stream: usize, record: &Record<'_>, counts: bool) {
        let changes = of_stream(&mut self.changes, stream);
        match *record {
            Record::Made(object) if object.bytes > 0 => changes.made = Some(object),
            Record::Released(object) if object.bytes > 0 => changes.released.push(object),
            Record::Built(build) if counts => self.builds.end(build, &mut self.ledger),
            Record::Lost(_) => self.has_lost_records = true,
            _ => {}
        }
        changes.is_outside |= !counts;
    }

    /// `counts` has when the call returned, if it lies in the scope.
    pub fn add_call(&mut self, stream: usize, call: &Call<'_>, counts: Option<u64>) {
        let changes = std::mem::take(of_stream(&mut self.changes, stream));
        if let (true, Some(ns)) = (changes.is_outside, counts) {
            self.peak.note(ns);
        }
        self.has_user_events |= call.made.is_some() && call.function.name == "clCreateUserEvent";
        let may_matter = changes.made.is_some()
            || !changes.released.is_empty()
            || call.detail != Detail::None
            || call.function.role == Role::Allocates
            || call.command.is_some_and(|command| {
                command.name.kind != CommandKind::Kernel || command.work.global[0] == 0
            });
        if may_matter && call.status == 0 {
            self.follow(call, &changes, counts);
        }
    }

    fn follow(&mut self, call: &Call<'_>, changes: &Changes, counts: Option<u64>) {
        self.ledger.is_closed = counts.is_none();
        if call.function.role == Role::Allocates {
            self.make(call, changes.made, counts.is_some());
        } else {
            let release_ns = call.duration_ns() / changes.released.len().max(1) as u64;
            for block in &changes.released {
                self.release(block.handle, release_ns);
            }
        }
        match call.detail {
            Detail::Builds(hash) | Detail::BuildsWithIncludes(hash) => {
                self.builds.add(hash, call, &mut self.ledger)
            }
            Detail::Binds(handle) => self.with_contents(handle, |its, _| its.bind(true)),
            Detail::BindsToRead(handle) => self.with_contents(handle, |its, _| its.bind(false)),
            Detail::Views(handle) => {
                _ = self.blocks.get_mut(&handle).map(|its| its.contents = None)
            }
            Detail::None | Detail::Uploads(_) => {}
        }
        if let Some(command) = &call.command {
            self.enqueue(call, command);
        }
        self.ledger.is_closed = false;
        let has_changed = changes.made.is_some() || !changes.released.is_empty();
        if has_changed && let Some(ns) = counts {
            self.peak.note(ns);
        }
    }

    /// For a scope that begins now.
    pub fn carried_over(&self) -> Self {
        Self {
            blocks: self.blocks.clone(),
            releases_to_come: self.releases_to_come.clone(),
            peak: self.peak.carried_over(),
            released: self.released.clone(),
            builds: self.builds.clone(),
            bus: self.bus.clone(),
            changes: self.changes.clone(),
            ledger: Ledger::default(),
            scope: self.scope + 1,
            ..*self
        }
    }

    /// Unless it `has_exited`, the program might yet have used any buffer.
    pub fn finish(&mut self, has_exited: bool) {
        if has_exited {
            let blocks = std::mem::take(&mut self.blocks);
            blocks.iter().for_each(|(_, block)| self.end(block, 0));
        }
        if self.has_lost_records {
            (self.ledger.charges).retain(|charge, _| charge.mistake.survives_loss());
        }
    }

    fn make(&mut self, call: &Call<'_>, made: Option<Object>, counts: bool) {
        let shared = match call.function.name.contains("Alloc") {
            true => call.made,
            false => call.argument("host_ptr").filter(|_| call.bytes == 0),
        };
        if let Some((address @ 1.., bytes)) = shared.zip(call.argument("size")) {
            self.bus.pin(address, bytes);
        }
        let Some(Object { handle, bytes, .. }) = made else {
            return;
        };
        if self.blocks.contains_key(&handle) {
            self.release(handle, 0);
            // Its release may be among the lost records, and never come.
            (self.releases_to_come).extend((!self.has_lost_records).then_some(handle));
        }
        self.released.make_again(bytes, call, &mut self.ledger);
        let block = Block {
            place: Place::of(call),
            bytes,
            scope: counts.then_some(self.scope),
            contents: Contents::made_by(call, self.epoch),
        };
        self.peak.change(block.place, bytes, 1);
        self.blocks.insert_mut(handle, block);
    }

    fn release(&mut self, handle: u64, release_ns: u64) {
        if let Some(index) = self.releases_to_come.iter().position(|&its| its == handle) {
            self.releases_to_come.swap_remove(index);
        } else if let Some(block) = self.blocks.get(&handle).cloned() {
            self.blocks.remove_mut(&handle);
            self.peak.change(block.place, block.bytes, -1);
            self.released.add(block.bytes, release_ns);
            self.end(&block, release_ns);
        }
    }

    fn end(&mut self, block: &Block, release_ns: u64) {
        let is_followed = block.scope == Some(self.scope) && !self.is_opaque;
        if let Some(contents) = block.contents.as_ref().filter(|_| is_followed) {
            contents.end(block.bytes, release_ns, &mut self.ledger);
        }
    }

    fn enqueue(&mut self, call: &Call<'_>, command: &Command<'_>) {
        let name = &*call.function.name;
        self.is_opaque |= OPAQUE_CALLS.contains(&name);
        if name == "clEnqueueMapBuffer" {
            let mapped = call.made.zip(call.argument("size"));
            mapped.inspect(|&(address, bytes)| self.bus.pin(address, bytes));
        }
        self.bus.carry(call, command, self.epoch, &mut self.ledger);
        let (epoch, is_in_order) = (self.epoch, !self.has_user_events);
        for (parameter, &handle) in call.function.parameters.iter().zip(call.arguments) {
            if parameter.1 == ArgumentKind::Pointer {
                self.with_contents(handle, |its, ledger| match name {
                    "clEnqueueWriteBuffer" => its.upload(call, epoch, is_in_order, ledger),
                    _ if name.starts_with("clEnqueueRead") || parameter.0 == "from" => its.read(),
                    _ => its.change(),
                });
            }
        }
    }

    fn with_contents(&mut self, handle: u64, act: impl FnOnce(&mut Contents, &mut Ledger)) {
        let block = self.blocks.get_mut(&handle).filter(|_| !self.is_opaque);
        if let Some(contents) = block.and_then(|block| block.contents.as_mut()) {
            act(contents, &mut self.ledger);
        }
    }
}
