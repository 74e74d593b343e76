//! Is this command timed? `--sample` and `--overhead` answer that here, and nothing outside knows how.

mod budget;
mod counting;
mod samplers;

use std::sync::Mutex;

use os::locks::lock;
use record::time::HostTime;
use record::{CommandName, EventCost, Function, Header, Magnitude, Queue, Selection, Setup};
use rustc_hash::FxHashMap;

use budget::{Budget, Lengths};
use counting::Counter;
pub use counting::{Example, Run};
pub use samplers::Kind;
use samplers::{MAX_KINDS, Samplers};

/// About what our own code takes for a timed command that stands alone, with cold caches.
pub const OWN_COST_NS: u64 = 3_000;
/// For a driver whose cost is not known: about the highest that has been seen.
const ASSUMED_COST: EventCost = EventCost {
    event_ns: 2_000,
    timed_ns: 10_000,
    profiled_transfer_ns: 0,
    profiled_kernel_ns: 0,
};
/// PoCL's is too small to be worth measuring unasked. This is the least that has been seen.
pub const POCL_COST: EventCost = EventCost::flat(500);

/// That of a process.
pub struct Sampling {
    /// One command in this many is timed, unless there is a budget.
    stride: u64,
    budget: Option<Budget>,
    allows_counting: bool,
    /// These two are kept only under a budget, the first by the device's id. Their locks are leaves.
    costs: Mutex<FxHashMap<u32, EventCost>>,
    lengths: Mutex<FxHashMap<Kind, Lengths>>,
}

/// That of one thread.
#[derive(Default)]
pub struct ThreadSampling {
    samplers: Mutex<Samplers>,
    /// Of the one function that sets arguments.
    arguments: Counter,
}

/// A command that is about to be enqueued.
pub struct Candidate<'a> {
    pub name: &'a CommandName,
    pub queue: &'a Queue,
    pub magnitude: Magnitude,
    pub setup: Setup,
}

#[derive(Clone, Copy)]
pub struct Choice {
    pub selection: Selection,
    /// How many commands it stands for, itself among them.
    pub weight: u32,
}

impl Choice {
    pub const TIMED: Self = Self {
        selection: Selection::Timed,
        weight: 1,
    };
    pub const LEFT_OUT: Self = Self {
        selection: Selection::LeftOut,
        weight: 0,
    };
}

impl Candidate<'_> {
    #[inline(always)]
    fn kind(&self) -> Kind {
        Kind::new(self.queue, self.name, self.magnitude)
    }
}

impl Sampling {
    pub fn new(header: &Header, allows_counting: bool, began: HostTime) -> Self {
        Self {
            stride: header.sample.into(),
            budget: Budget::new(header.budget_ppm, began),
            allows_counting: allows_counting && header.is_sampled(),
            costs: Mutex::default(),
            lengths: Mutex::default(),
        }
    }

    #[inline(always)]
    pub fn is_on(&self) -> bool {
        self.stride > 1 || self.has_budget()
    }

    /// Only a budget tells commands apart by their magnitude, since it follows a first one, which is often slow, with others soon.
    #[inline(always)]
    pub fn has_budget(&self) -> bool {
        self.budget.is_some()
    }

    #[inline(always)]
    pub fn choose(&self, thread: &ThreadSampling, command: &Candidate<'_>) -> Choice {
        if !self.is_on() {
            return Choice::TIMED;
        }
        lock(&thread.samplers).choose(command.kind(), |history| {
            let Some(budget) = &self.budget else {
                return self.stride;
            };
            let device = command.queue.device.id;
            let cost = *lock(&self.costs).get(&device).unwrap_or(&ASSUMED_COST);
            let added = cost.added(command.name.kind, command.setup);
            budget.spend(added.timing_ns + added.always_ns * history.gap.max(1));
            let lengths = lock(&self.lengths).get(&command.kind()).copied();
            let (now, cost_ns) = (os::now(), added.timing_ns + OWN_COST_NS);
            let demand = history.demand(now, lengths.unwrap_or_default(), cost_ns);
            budget.stride(now, demand)
        })
    }

    /// Whether a thread may only count calls. A zone has to know of each.
    #[inline(always)]
    pub fn may_count(&self, has_zones: bool) -> bool {
        self.allows_counting && !has_zones
    }

    #[inline]
    pub fn note_timed(&self, kind: Kind, ns: u64, weight: u32) {
        if self.has_budget() {
            let mut lengths = lock(&self.lengths);
            if lengths.len() >= MAX_KINDS {
                lengths.clear();
            }
            lengths.entry(kind).or_default().add(ns, weight);
        }
    }

    /// After a long wait, a name that was short may have become long.
    #[inline]
    pub fn note_wait(&self, thread: &ThreadSampling, wait_ns: u64) {
        if let Some(budget) = &self.budget
            && let extras @ 1.. = budget.extras_after(wait_ns, ASSUMED_COST.timed_ns + OWN_COST_NS)
        {
            lock(&thread.samplers).time_next_of_each(extras);
        }
    }

    /// That much time has gone into our own code.
    #[inline]
    pub fn note_overhead(&self, ns: u64) {
        self.budget.as_ref().inspect(|budget| budget.spend(ns));
    }

    pub fn note_event_cost(&self, device: u32, cost: EventCost) {
        if self.has_budget() {
            lock(&self.costs).insert(device, cost);
        }
    }
}

impl ThreadSampling {
    /// For a launch that was left out and has been recorded. It takes the place of an `earlier` one like it.
    pub fn start_run(
        &self,
        launch: &Candidate<'_>,
        call_ns: u64,
        earlier: Option<&Run>,
    ) -> Option<Run> {
        let samplers = &mut *lock(&self.samplers);
        let gap = samplers.gap_of(launch.kind())?;
        Some(Run::new(gap, call_ns, earlier, &mut samplers.examples))
    }

    /// The call that stands for this one of `function`, if this need only be counted.
    #[inline(always)]
    pub fn count_argument(&self, function: &Function) -> Option<Example> {
        self.arguments.take(function.id)
    }

    /// Such a call has been recorded, and may stand for the next few.
    pub fn note_argument(&self, function: &Function, call_ns: u64) {
        let examples = &mut lock(&self.samplers).examples;
        self.arguments.restart(function.id, call_ns, examples);
    }

    /// For a short stretch that would otherwise fall between two samples.
    pub fn time_next_of_each(&self) {
        lock(&self.samplers).time_next_of_each(usize::MAX);
    }
}
