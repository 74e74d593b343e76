//! The short way for a launch that a sample only counts. It is known by its arguments alone, and needs no [`Call`](super::Call).

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;

use os::{now, termination};
use record::time::HostTime;
use record::{Magnitude, Record};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::own_time::{Measurement, read_meter};
use super::{Function, Submission};
use crate::boundary::guarded;
use crate::layer::Layer;
use crate::sampling::Run;
use crate::threads::Thread;

const MAX_LAUNCHES: usize = 1 << 10;

/// What makes launches alike.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Likeness {
    pub function: u32,
    pub queue: u64,
    pub kernel: u64,
    pub magnitude: Magnitude,
}

/// The recorded launches that stand for others.
struct Examples {
    /// The generation of the handles, and the thread whose stream they are in.
    valid_for: (u64, usize),
    all: FxHashMap<Likeness, Rc<(Submission, Run)>>,
}

thread_local! {
    static EXAMPLES: RefCell<Examples> = const {
        RefCell::new(Examples { valid_for: (0, 0), all: FxHashMap::with_hasher(FxBuildHasher) })
    };
}

/// Lets a launch that was left out, and whose call took `call_ns`, stand for the next few.
pub(super) fn remember(
    (layer, thread): (&Layer, &Thread),
    likeness: Likeness,
    launch: Submission,
    call_ns: u64,
) {
    let _ = EXAMPLES.try_with(|examples| {
        let Examples { valid_for, all } = &mut *examples.try_borrow_mut().ok()?;
        let present = (layer.objects.generation(), thread.address());
        if std::mem::replace(valid_for, present) != present || all.len() >= MAX_LAUNCHES {
            all.clear();
        }
        let earlier = all.get(&likeness).map(|its| &its.1);
        let candidate = launch.candidate();
        let run = thread.sampling.start_run(&candidate, call_ns, earlier)?;
        all.insert(likeness, Rc::new((launch, run)))
    });
}

/// Runs `driver` if the launch need only be counted, and returns its status. A failure is left to the caller to record.
#[inline(always)]
pub fn count(
    (layer, thread): (&Layer, &Thread),
    function: &Function,
    likeness: impl FnOnce() -> Likeness,
    driver: impl FnOnce() -> i32,
) -> Option<i32> {
    if !layer.sampling.may_count(thread.has_zones.load(Relaxed)) || termination::is_inside_call() {
        return None;
    }
    let entered = thread.meter.is_due().then(now);
    let find = |examples: &RefCell<Examples>| {
        let examples = examples.try_borrow().ok()?;
        let is_valid = examples.valid_for == (layer.objects.generation(), thread.address());
        examples.all.get(&likeness()).filter(|_| is_valid).cloned()
    };
    let launch = EXAMPLES.try_with(find).ok()??;
    let example = launch.1.take()?;
    thread.meter.count_call();
    let depth = termination::enter_call();
    let function = &function.about;
    thread.slot.enter(function, HostTime::default(), 0);
    let began = entered.map(|_| now());
    let status = driver();
    // A callback may have forked, and the child has no channel.
    if !os::is_forked() {
        let driver_ns = began.map(|began| now().since(began));
        if status == 0 && !thread.slot.count(example.id) {
            guarded(|| {
                let counted = example.counted(function, Some(launch.0.command(0)));
                thread.emit(&Record::Counted(&counted))
            });
        }
        thread.slot.leave();
        if let Some((entered, others_ns)) = entered.zip(driver_ns) {
            let measurement = Measurement {
                entered,
                others_ns,
                is_counted: true,
                may_be_hidden: true,
            };
            guarded(|| read_meter(layer, thread, measurement));
        }
    }
    termination::leave_call(depth);
    Some(status)
}
