//! Enqueue calls: names the command, and asks for an event where the program did not.

use std::ptr::{NonNull, null_mut};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use record::{CommandKind, Fault, Magnitude, Selection, Setup, WorkSize};
use timing::driver::Event;

use super::{hiding, kernels, refusals, user_events};
use crate::arguments::{EventOut, Events, Ptr, Sizes, items};
use crate::boundary::guarded;
use crate::call::counted::{self, Likeness};
use crate::call::{Call, Function, Submission};
use crate::layer::Layer;
use crate::objects::{Held, Object, Submitted};
use crate::programs::Name;
use crate::queues::Queue;
use crate::threads::Thread;
use crate::transfers::{Extent, Transfer};

/// What a command does. But for its [magnitude](Work::magnitude), its pointers are read only once the driver has accepted them.
#[derive(Clone, Copy)]
pub enum Work {
    Kernel {
        kernel: Ptr,
        dimensions: u32,
        global: Sizes,
        local: Sizes,
    },
    NativeKernel,
    Moves(Transfer),
    Other,
}

#[inline(always)]
pub fn copies(extent: Extent) -> Work {
    Work::Moves(Transfer::Copy(extent))
}

impl Work {
    /// Its sizes must be null or as many as it says.
    #[inline(always)]
    unsafe fn magnitude(self, layer: &Layer) -> Magnitude {
        let (sizes, count) = match self {
            _ if !layer.sampling.has_budget() => return Magnitude::default(),
            Self::Kernel {
                dimensions: dimensions @ ..=3,
                global,
                ..
            } => (global, dimensions),
            Self::Moves(Transfer::Copy(extent) | Transfer::Map(_, _, extent)) => match extent {
                Extent::Bytes(bytes) => return Magnitude::of(bytes as u64),
                Extent::Rect(region) | Extent::Image(_, region) => (region, 3),
                _ => return Magnitude::default(),
            },
            _ => return Magnitude::default(),
        };
        // SAFETY: the caller vouches for them.
        let sizes = unsafe { items(sizes, count as usize) };
        Magnitude::of_volume(sizes.iter().map(|&size| size as u64))
    }

    #[inline(always)]
    pub unsafe fn size(self) -> WorkSize {
        let Self::Kernel {
            dimensions,
            global,
            local,
            ..
        } = self
        else {
            return WorkSize::default();
        };
        let [global, local] = [global, local].map(|array| {
            // SAFETY: the driver has accepted both arrays, each null or of that many sizes.
            let sizes = unsafe { items(array, dimensions as usize) };
            let size = |index: usize| sizes.get(index).map_or(0, |&size| size as u64);
            [size(0), size(1), size(2)]
        });
        WorkSize { global, local }
    }
}

/// As [`counted::count`], for any command.
#[inline(always)]
pub unsafe fn only_count(
    found: (&Layer, &Thread),
    function: &Function,
    (queue, work, event_out): (Ptr, Work, EventOut),
    driver: impl FnOnce() -> i32,
) -> Option<i32> {
    let (Work::Kernel { kernel, .. }, true) = (work, event_out.is_null()) else {
        return None;
    };
    let likeness = || Likeness {
        function: function.about.id,
        queue: queue as u64,
        kernel: kernel as u64,
        // SAFETY: see the module.
        magnitude: unsafe { work.magnitude(found.0) },
    };
    counted::count(found, function, likeness, driver)
}

/// Runs `driver`, which passes on the call with the place for an event that it is given.
#[inline(always)]
pub unsafe fn enqueue<R>(
    call: &mut Call,
    queue: impl FnOnce(&Call) -> Option<Held<Queue>>,
    work: Work,
    is_blocking: bool,
    (waits, event_out): ((u32, Events), EventOut),
    driver: impl FnOnce(&mut Call, EventOut) -> R,
) -> R {
    let has_own = !event_out.is_null();
    // SAFETY: see the module.
    guarded(|| unsafe { queue(call).map(|queue| plan(call, queue, work, is_blocking, has_own)) });
    let mut own_event = null_mut();
    let place = match &call.submission {
        Some(command) if !has_own && command.wants_event() => &raw mut own_event,
        _ => event_out,
    };
    let result = driver(call, place);
    // SAFETY: as above, and the driver has filled the event's place.
    guarded(|| unsafe { complete(call, work, waits, event_out, own_event) });
    result
}

/// The queue behind a handle, even one made by a function that we do not know.
#[inline]
pub unsafe fn queue_of(call: &Call, handle: Ptr) -> Option<Held<Queue>> {
    let known = call.layer.objects.queue(handle as usize);
    // SAFETY: see the module.
    known.or_else(|| unsafe { hiding::adopt_queue(call, handle) }.map(Held::Other))
}

/// The first of `count` handles, or null.
pub unsafe fn first_of(count: u32, handles: *const Ptr) -> Ptr {
    // SAFETY: see the module.
    let first = unsafe { items(handles, count.min(1) as usize) }.first();
    first.copied().unwrap_or(null_mut())
}

#[inline(always)]
unsafe fn name_of(call: &Call, work: Work) -> Held<Name> {
    let function = call.function;
    let name = |kind| call.layer.names.of(&function.about.name, kind);
    let after_function = |kind| Held::Lasting(function.command.get_or_init(|| name(kind)));
    match work {
        Work::Kernel { kernel, .. } => {
            let known = call.layer.objects.kernel(kernel as usize);
            // SAFETY: see the module.
            let known =
                known.or_else(|| unsafe { kernels::name_of(call, kernel) }.map(Held::Other));
            known.unwrap_or_else(|| after_function(CommandKind::Kernel))
        }
        Work::NativeKernel => after_function(CommandKind::Kernel),
        Work::Moves(_) => after_function(CommandKind::Transfer),
        Work::Other => after_function(CommandKind::Other),
    }
}

#[inline(always)]
unsafe fn plan(
    call: &mut Call,
    queue: Held<Queue>,
    work: Work,
    is_blocking: bool,
    has_own_event: bool,
) {
    let (sampling, thread) = (call.layer.sampling, call.thread);
    // SAFETY: see the module.
    let name = unsafe { name_of(call, work) };
    // SAFETY: as above.
    let magnitude = unsafe { work.magnitude(call.layer) };
    let command = call.submission.insert(Submission {
        name,
        magnitude,
        setup: Setup {
            has_own_event,
            has_own_profiling: !queue.hides_profiling.load(Relaxed),
        },
        is_blocking,
        selection: Selection::LeftOut,
        weight: 0,
        obstacle: queue.obstacle(),
        queue,
        event: None,
        bytes: 0,
        work: WorkSize::default(),
        is_held_back: false,
    });
    if command.name.is_selected {
        let choice = sampling.choose(&thread.sampling, &command.candidate());
        (command.selection, command.weight) = (choice.selection, choice.weight);
    }
}

#[inline(always)]
unsafe fn complete(
    call: &mut Call,
    work: Work,
    waits: (u32, Events),
    event_out: EventOut,
    own_event: Ptr,
) {
    if !call.has_succeeded() {
        if let (
            Some(launch),
            Work::Kernel {
                kernel,
                dimensions,
                global,
                local,
            },
        ) = (call.submission.take(), work)
        {
            // SAFETY: see the module.
            call.note = Some(unsafe {
                refusals::of_launch(call, &launch, kernel, (dimensions, [global, local]))
            });
        }
        return;
    }
    // SAFETY: the driver has accepted the list.
    unsafe { call.note_waits(waits) };
    if let Some(command) = &mut call.submission
        && command.queue.device.timing.habits().is_nvidia
    {
        // SAFETY: as above.
        let waits = unsafe { items(waits.1, waits.0 as usize) };
        command.is_held_back =
            user_events::is_held_back(&call.layer.objects, &command.queue, waits);
    }
    // SAFETY: the place is null, or the driver has just filled it.
    let programs_event = unsafe { event_out.as_ref() }.and_then(|&event| NonNull::new(event));
    if let Some(event) = programs_event {
        let submitted = call.submission.as_ref().map(|command| Submitted {
            queue: Arc::clone(&command.queue),
            thread: call.thread,
            number: call.thread.commands.load(Relaxed),
            name: Arc::clone(&command.name),
            enqueued: call.enqueued(command),
            zones: call.thread.zones(Some(command.queue.about.number)),
        });
        (call.layer.objects).add(call.thread, event.addr().get(), Object::Event(submitted));
        call.outcome.made.get_or_insert(event.addr().get() as u64);
    }
    let bytes = match work {
        // SAFETY: the driver has accepted these arguments.
        Work::Moves(transfer) => unsafe {
            (call.layer.maps).bytes_of(transfer, call.below, &call.layer.objects, call.outcome.made)
        },
        _ => 0,
    };
    if let (Work::Kernel { kernel, .. }, Some(Submission { name, queue, .. })) =
        (work, &call.submission)
        && !kernels::is_described(name, queue)
    {
        // SAFETY: the driver has accepted the kernel.
        unsafe { kernels::describe(call, kernel, name, queue) };
        call.note_slow_work();
    }
    let Some(command) = &mut call.submission else {
        return;
    };
    command.bytes = bytes;
    // Unless `--apply` has changed them.
    if command.work.local[0] == 0 {
        // SAFETY: as above.
        command.work = unsafe { work.size() };
    }
    if command.wants_event() {
        let driver = command.queue.device.timing.driver;
        // SAFETY: the driver has just made the event, for the program or for us.
        command.event = unsafe {
            match programs_event {
                Some(event) => Event::retain(driver, event)
                    .map_err(|status| command.obstacle = Some(Fault::RetainRefused(status)))
                    .ok(),
                None => NonNull::new(own_event).map(|event| Event::adopt(driver, event)),
            }
        };
    }
}
