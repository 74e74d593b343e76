//! The model of the program: which memory each command may read or write, and what orders it after what.
//!
//! Whatever it cannot see makes it less sure, never more. It finds nothing by itself: see `questions`.

mod block;
mod host_writes;
mod kernels;
mod memory;
mod order;
mod past;
mod step;

use record::{Access, Action, Call, Detail, Header, Object, ObjectKind, Record, Region};

use crate::of_stream;
pub use block::{Block, Conflict, Last, Range, Touch, covers, overlap};
use host_writes::HostWrites;
use kernels::Kernels;
use memory::Memory;
pub use order::{Order, Ordered};
use past::Stamp;
pub use step::{Step, Use};

/// It is cheap to clone, since each excerpt begins with all that the program holds.
#[derive(Clone, Debug, Default)]
pub struct Model {
    /// Without that, any launch may use any memory that has ever been an argument.
    pub has_arguments: bool,
    /// Most launches have no record at all.
    misses_launches: bool,
    /// Records were lost, or the program has a way to enqueue commands that we do not see.
    pub is_blind: bool,
    /// The beginning of the run was dropped.
    pub has_gap: bool,
    pub order: Order,
    memory: Memory,
    kernels: Kernels,
    host_writes: HostWrites,
    /// Its serial.
    pub last_launch: u64,
    last_opaque: Option<Stamp>,
    /// By stream.
    announced: Vec<Announced>,
}

/// The records that come before that of their call.
#[derive(Clone, Debug, Default)]
struct Announced {
    made: Vec<Object>,
    released: Vec<Object>,
    region: Option<Region>,
    waits: Vec<u64>,
}

/// What a call has done.
#[derive(Debug, Default)]
pub struct Effects {
    pub made: Vec<Object>,
    pub released: Vec<Object>,
    pub allocated: Option<Block>,
    pub freed: Vec<Block>,
    pub step: Option<Step>,
}

impl Model {
    pub fn new(header: &Header) -> Self {
        Self {
            has_arguments: header.has_arguments,
            misses_launches: header.is_sampled() && !header.has_arguments,
            order: Order::new(header.has_arguments),
            ..Self::default()
        }
    }

    /// Takes every record but a call.
    pub fn add(&mut self, stream: usize, record: &Record<'_>) {
        let announced = of_stream(&mut self.announced, stream);
        match *record {
            Record::Made(object) => {
                if object.kind == ObjectKind::Queue {
                    self.order.forget_queue(object.handle);
                }
                announced.made.push(object);
            }
            Record::Released(object) => announced.released.push(object),
            Record::Region(region) => announced.region = Some(region),
            Record::Waits(events) => announced.waits.extend(events),
            Record::OutOfOrder(queue) => self.order.set_out_of_order(queue),
            Record::Lost(_) => self.is_blind = true,
            // The commands that were dropped may have done anything to the memory so far.
            Record::Gap => (self.has_gap, self.last_opaque) = (true, Some(self.order.pass_gap())),
            _ => {}
        }
    }

    pub fn add_call(&mut self, stream: usize, call: &Call<'_>) -> Effects {
        let Announced {
            made,
            released,
            region,
            waits,
        } = std::mem::take(of_stream(&mut self.announced, stream));
        if self.misses_launches {
            self.order.serial += 1;
            self.last_launch = self.order.serial;
        }
        if call.status != 0 {
            return Effects::default();
        }
        let mut effects = Effects::default();
        for &object in &released {
            self.release(object, &mut effects.freed);
        }
        for &object in &made {
            self.make(call, (object, region), &mut effects);
        }
        self.is_blind |= call.detail == Detail::Untraced;
        match &call.command {
            Some(command) => {
                effects.step = Some(self.step(call, command, &waits));
                let event = made.iter().find(|its| its.kind == ObjectKind::Event);
                self.order
                    .submit(command.is_blocking, event.map(|its| its.handle));
            }
            None => {
                self.order.follow(call, &waits);
                self.follow_arguments(call);
            }
        }
        Effects {
            made,
            released,
            ..effects
        }
    }

    fn make(&mut self, call: &Call<'_>, made: (Object, Option<Region>), effects: &mut Effects) {
        match made.0.kind {
            ObjectKind::Memory | ObjectKind::Svm | ObjectKind::Usm => {
                let id = self.memory.make(
                    call,
                    made,
                    (self.order.serial, self.is_blind),
                    &mut effects.freed,
                );
                effects.allocated = id.and_then(|id| self.memory.blocks.get(&id).cloned());
            }
            ObjectKind::Kernel => {
                let original = call
                    .argument("kernel")
                    .filter(|_| call.function.action == Action::CloneKernel);
                self.kernels.make(made.0.handle, original);
            }
            _ => {}
        }
    }

    fn release(&mut self, Object { kind, handle, .. }: Object, freed: &mut Vec<Block>) {
        match kind {
            ObjectKind::Queue => self.order.forget_queue(handle),
            ObjectKind::Event => self.order.forget_event(handle),
            ObjectKind::Kernel => self.kernels.forget(handle),
            ObjectKind::Memory | ObjectKind::Svm | ObjectKind::Usm | ObjectKind::CommandBuffer => {
                self.memory.release(handle, freed)
            }
            _ => {}
        }
    }

    fn follow_arguments(&mut self, call: &Call<'_>) {
        let [first, second, third] =
            [0, 1, 2].map(|index| call.arguments.get(index).copied().unwrap_or(0));
        match call.function.action {
            Action::SetArgument => {
                let (part, access) = match call.detail {
                    Detail::Binds(handle) => (self.memory.part(handle), Access::Unknown),
                    Detail::BindsToRead(handle) => {
                        (self.memory.part(handle), Access::ProbablyReads)
                    }
                    _ => (None, Access::Reads),
                };
                part.inspect(|part| self.memory.bind(part.block, access));
                self.kernels.set(first, second, part);
            }
            Action::SetPointerArgument => {
                let part = self.memory.part_at(third);
                if part.is_none() && third != 0 {
                    self.kernels.let_reach_further(first);
                }
                self.kernels.set(first, second, part);
            }
            Action::SetExecInfo => self.kernels.let_reach_further(first),
            Action::RecordLaunch | Action::RecordCommand => {
                let kernel = call
                    .argument("kernel")
                    .and_then(|kernel| self.kernels.get(kernel));
                let mut parts =
                    Vec::from_iter(kernel.iter().flat_map(|its| its.memory.values().copied()));
                parts.extend(
                    call.arguments
                        .iter()
                        .filter_map(|&handle| self.memory.part(handle)),
                );
                parts
                    .iter()
                    .for_each(|part| self.memory.hold(first, part.block));
            }
            _ => {}
        }
    }

    /// With what opaque commands, and launches whose arguments are not known, may have done to it.
    pub fn last_of(&self, block: &Block) -> Last {
        let mut last = block.last;
        if let Some(opaque) = self.last_opaque.filter(|its| its.serial > block.made_after) {
            last.note(opaque.serial, Access::Unknown);
        }
        if let Some(access) = block.bound.filter(|_| !self.has_arguments) {
            last.note(
                self.last_launch,
                if block.is_read_only {
                    Access::Reads
                } else {
                    access
                },
            );
        }
        last
    }

    /// Whether no kernel has been given it, and no command but an upload has named it.
    pub fn is_unused(&self, block: &Block) -> bool {
        block.is_private && block.bound.is_none() && !self.is_blind && self.last_of(block).read == 0
    }

    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        self.memory.blocks.values()
    }

    pub fn bytes_of(&self, handle: u64) -> Option<u64> {
        self.memory
            .part(handle)
            .map(|part| part.range.1 - part.range.0)
    }

    /// The id of its block, and its place in that.
    pub fn part_of(&self, handle: u64) -> Option<(u64, Range)> {
        self.memory
            .part(handle)
            .map(|part| (part.block, part.range))
    }

    pub fn block_of(&self, handle: u64) -> Option<&Block> {
        self.memory.blocks.get(&self.memory.part(handle)?.block)
    }
}
