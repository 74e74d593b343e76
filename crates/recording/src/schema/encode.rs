//! Writes one stream: which kind a record is, and what must be defined before it.

use record::time::HostTime;
use record::{Call, CommandName, Function, Module, Nesting, Queue, Record};
use rustc_hash::FxHashSet;

use crate::fields::{Last, Scratch, Writer, put_record};
use crate::schema::{self, AFTER_CALLS, DIFFERENTIAL, EXAMPLES, FIRST_CALL, MAX_WAITS, slot_of};

/// Beyond this many definitions a stream starts afresh, so that neither its writer nor its reader grows.
const MAX_DEFINED: usize = 4096;

#[derive(Debug, Default)]
pub struct Encoder {
    /// The caller empties it.
    pub bytes: Vec<u8>,
    scratch: Scratch,
    pub(super) told: Told,
}

/// What the stream has said so far.
#[derive(Debug, Default)]
pub(super) struct Told {
    /// When the last call returned, and the id of the last command that one submitted.
    pub returned: HostTime,
    pub command: u64,
    /// The last numbers of each function's calls, by its id, and of the other differential kinds.
    calls: Vec<Option<Box<Last>>>,
    others: [Last; DIFFERENTIAL.len()],
    /// Each what it is of, above its id.
    defined: FxHashSet<u64>,
    /// The last of each that was asked for, which is likely to be the next.
    recent: [Option<u32>; 4],
    /// The id of the one in each slot.
    examples: Vec<Option<u64>>,
}

#[derive(Clone, Copy)]
enum Defined {
    Name,
    Queue,
    Nesting,
    Module,
}

impl Encoder {
    /// Makes what follows readable without what came before.
    #[cold]
    pub fn start_afresh(&mut self) {
        self.told = Told::default();
        schema::forget(self);
    }

    /// Whether it starts afresh before its next record.
    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.told.defined.len() >= MAX_DEFINED
    }

    /// One that is not [stored](Record::is_stored) adds nothing.
    #[inline(always)]
    pub fn encode(&mut self, record: &Record<'_>) {
        if self.is_full() {
            self.start_afresh();
        }
        match *record {
            Record::Call(call) => self.put_call(call),
            Record::Counted(call) => {
                let slot = slot_of(call.example);
                if self.told.examples.get(slot) != Some(&Some(call.example)) {
                    self.told.examples.resize(EXAMPLES, None);
                    self.told.examples[slot] = Some(call.example);
                    schema::example(self, slot, call);
                }
                schema::counted(self, slot)
            }
            Record::Timed(command) => schema::timed(self, command, false),
            Record::TimedAgain(command) => schema::timed(self, command, true),
            Record::Thread(id, name) => schema::thread(self, id, name),
            Record::QueueClosed(queue) => schema::queue_closed(self, queue),
            Record::Made(object) => schema::made(self, object),
            Record::Released(object) => schema::released(self, object),
            Record::Built(build) => schema::built(self, build),
            Record::Zone(zone) => schema::zone(self, zone),
            Record::Tracing(work) => schema::tracing(self, work),
            Record::Stack(stack) => schema::stack(self, stack),
            Record::Applied(applied) => schema::applied(self, applied),
            Record::Kernel(kernel) => schema::kernel(self, kernel),
            Record::Sample(sample) => schema::sample(self, sample),
            Record::SampledFrame(frame) => schema::sampled_frame(self, frame),
            Record::ThreadSample(sample) => schema::thread_sample(self, sample),
            Record::Cost(cost) => schema::cost(self, cost),
            Record::Unreturned(call) => schema::unreturned(self, call),
            Record::EventCost(device, cost) => schema::event_cost(self, device, cost),
            Record::Lost(records) => schema::lost(self, records),
            Record::Gap => schema::gap(self),
            Record::RawStack(stack) => schema::raw_stack(self, stack),
            Record::Device(device) => schema::device(self, device),
            Record::Profile(mark) => schema::profile(self, mark),
            Record::Waits(events) => events
                .chunks(MAX_WAITS)
                .for_each(|some| schema::waits(self, some)),
            Record::Usage(usage) => schema::usage(self, usage),
            Record::Region(region) => schema::region(self, region),
            Record::ProgramText(program) => schema::program_text(self, program),
            Record::Code(code) => schema::code(self, code),
            Record::CacheMiss(miss) => schema::cache_miss(self, miss),
            Record::OutOfOrder(queue) => schema::out_of_order(self, queue),
            _ => {}
        }
    }

    fn put_call(&mut self, call: &Call<'_>) {
        let zones = self.nesting(call.zones);
        schema::call(self, call, zones);
    }

    #[inline(always)]
    pub(super) fn put(&mut self, kind: u64, content: impl FnOnce(&mut Writer<'_>)) {
        let Told { calls, others, .. } = &mut self.told;
        let mut zeros;
        let differential = DIFFERENTIAL.iter().position(|&its| its == kind);
        let last = match (kind, differential) {
            (FIRST_CALL..AFTER_CALLS, _) => {
                calls[(kind - FIRST_CALL) as usize].get_or_insert_default()
            }
            (_, Some(index)) => &mut others[index],
            _ => {
                zeros = Last::default();
                &mut zeros
            }
        };
        put_record(&mut self.bytes, &mut self.scratch, kind, last, content);
    }

    /// True the first time.
    #[inline(always)]
    fn is_new(&mut self, what: Defined, id: u32) -> bool {
        let key = (what as u64) << 32 | u64::from(id);
        self.told.recent[what as usize].replace(id) != Some(id) && self.told.defined.insert(key)
    }

    /// This and those for the other definitions return its id, and define it if need be.
    #[inline(always)]
    pub(super) fn function(&mut self, function: &Function) -> u32 {
        let last = self.told.calls.get(function.id as usize);
        if last.is_none_or(Option::is_none) {
            self.define_function(function);
        }
        function.id
    }

    #[cold]
    fn define_function(&mut self, function: &Function) {
        let (calls, index) = (&mut self.told.calls, function.id as usize);
        calls.resize(calls.len().max(index + 1), None);
        calls[index] = Some(Box::default());
        schema::function(self, function);
    }

    #[inline(always)]
    pub(super) fn name(&mut self, name: &CommandName) -> u32 {
        if self.is_new(Defined::Name, name.id) {
            schema::name(self, name);
        }
        name.id
    }

    #[inline(always)]
    pub(super) fn queue(&mut self, queue: &Queue) -> u32 {
        if self.is_new(Defined::Queue, queue.number) {
            schema::queue(self, queue);
        }
        queue.number
    }

    #[inline]
    pub(super) fn nesting(&mut self, nesting: Option<&Nesting>) -> u32 {
        let Some(nesting) = nesting else { return 0 };
        if self.is_new(Defined::Nesting, nesting.id) {
            schema::nesting(self, nesting);
        }
        nesting.id
    }

    pub(super) fn module(&mut self, module: &Module) -> u32 {
        if self.is_new(Defined::Module, module.id) {
            schema::module(self, module);
        }
        module.id
    }
}
