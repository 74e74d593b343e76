//! Enqueue calls: names the command, and asks for an event where the program did not.

use std::ptr::{NonNull, null_mut};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use os::locks::{guarded, lock};
use record::{CommandKind, Fault, Magnitude, Selection, WorkSize};
use timing::driver::Event;

use crate::arguments::{EventOut, Ptr, Sizes, items};
use crate::call::{Call, Submission};
use crate::layer::Layer;
use crate::names::Name;
use crate::objects::{Object, QueueRef, Submitted};
use crate::prices::{OWN_PRICE_NS, Way};
use crate::queues::Queue;
use crate::sampling::{Kind, Pace};
use crate::transfers::{Extent, Transfer};
use crate::{hiding, kernels};

/// What a command does. But for its [magnitude](Does::magnitude), its pointers are read only once the driver has accepted them.
#[derive(Clone, Copy)]
pub enum Does {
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

impl Does {
    /// Only a budget tells them apart, since it follows a first command, which is often slow, with others soon.
    ///
    /// # Safety
    /// Its sizes must be null or as many as it says.
    #[inline(always)]
    pub unsafe fn magnitude(self, layer: &Layer) -> Magnitude {
        let (sizes, count) = match self {
            _ if layer.budget.is_none() => return Magnitude::default(),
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
}

/// Runs `driver`, which passes on the call with the place for an event that it is given, and
/// records its outcome in `call`.
///
/// # Safety
/// The handles and pointers must be as the OpenCL function requires.
#[inline(always)]
pub unsafe fn enqueue<R>(
    call: &mut Call,
    queue: Option<QueueRef>,
    does: Does,
    is_blocking: bool,
    event_out: EventOut,
    driver: impl FnOnce(&mut Call, EventOut) -> R,
) -> R {
    call.submission = guarded(|| {
        // SAFETY: the caller vouches for the kernel.
        let name = queue.is_some().then(|| unsafe { name_of(call, does) })?;
        // SAFETY: the caller vouches for the sizes.
        let magnitude = unsafe { does.magnitude(call.layer) };
        Some(plan(
            call,
            queue?,
            (name, magnitude),
            is_blocking,
            !event_out.is_null(),
        ))
    });
    let mut own_event = null_mut();
    let asks_for_event = event_out.is_null()
        && call
            .submission
            .as_ref()
            .is_some_and(Submission::wants_event);
    // NVIDIA charges nothing for a kernel with no event.
    let unprofiled = call.submission.as_ref().filter(|command| {
        let way = command.way;
        way.may_switch && !command.wants_event() && (way.has_own_event || !way.is_kernel)
    });
    let queue = unprofiled.map(|command| command.queue.clone());
    let off =
        (queue.as_ref()).and_then(|queue| queue.switch.off(call.thread.address(), is_blocking));
    let result = driver(
        call,
        if asks_for_event {
            &raw mut own_event
        } else {
            event_out
        },
    );
    drop(off);
    // SAFETY: the caller vouches for the pointers, and the driver has filled the event's place.
    guarded(|| unsafe { finish(call, does, event_out, own_event) });
    result
}

/// The queue behind a handle, even one made by a function that we do not know.
///
/// # Safety
/// The handle must be what the program passed as a queue.
#[inline]
pub unsafe fn queue_of(call: &Call, handle: Ptr) -> Option<QueueRef> {
    guarded(|| {
        // SAFETY: the caller vouches for the handle.
        call.layer
            .objects
            .queue(handle as usize)
            .or_else(|| unsafe { hiding::adopt_queue(call, handle) }.map(QueueRef::Other))
    })
}

/// For a call that enqueues, though it makes no command of ours.
pub fn admit(call: &Call, queue: Ptr) {
    guarded(|| {
        Some(may_switch(
            call,
            &*call.layer.objects.queue(queue as usize)?,
        ))
    });
}

/// Admits the thread to the queue, and tells whether it may switch profiling off there.
#[inline]
fn may_switch(call: &Call, queue: &Queue) -> bool {
    let (switch, thread) = (&queue.switch, call.thread.address());
    let is_its = switch.is_of(thread).or_else(|| {
        let began = os::now();
        if switch.admit(thread) {
            // A program that shares its queues is to wait only once.
            call.layer.keeps_profiling.store(true, Relaxed);
            call.own_up(began);
        }
        switch.is_of(thread)
    });
    is_its == Some(true) && !call.layer.keeps_profiling.load(Relaxed)
}

#[inline]
unsafe fn name_of(call: &Call, does: Does) -> &'static Name {
    let function = call.function;
    let after_function = |kind| {
        *function
            .command
            .get_or_init(|| call.layer.names.of(&function.about.name, kind))
    };
    match does {
        Does::Kernel { kernel, .. } => {
            let known = call.layer.objects.kernel(kernel as usize);
            // SAFETY: the caller vouches for the handle.
            known
                .or_else(|| unsafe { kernels::name_of(call, kernel) })
                .unwrap_or_else(|| after_function(CommandKind::Kernel))
        }
        Does::NativeKernel => after_function(CommandKind::Kernel),
        Does::Moves(_) => after_function(CommandKind::Transfer),
        Does::Other => after_function(CommandKind::Other),
    }
}

#[inline]
fn plan(
    call: &Call,
    queue: QueueRef,
    (name, magnitude): (&'static Name, Magnitude),
    is_blocking: bool,
    has_own_event: bool,
) -> Submission {
    let has_own_profiling = !queue.hides_profiling.load(Relaxed);
    let way = Way {
        is_kernel: name.name.kind == CommandKind::Kernel,
        has_own_event,
        has_own_profiling,
        may_switch: may_switch(call, &queue) && !has_own_profiling,
    };
    let (selection, weight) = match call.layer.header.is_sampled() {
        _ if !name.is_selected => (Selection::LeftOut, 0),
        false => (Selection::Timed, 1),
        true => choose(call, &queue, name, magnitude, way),
    };
    let (obstacle, work) = (queue.obstacle(), WorkSize::default());
    Submission {
        queue,
        name,
        selection,
        magnitude,
        weight,
        way,
        is_blocking,
        obstacle,
        event: None,
        bytes: 0,
        work,
    }
}

fn choose(
    call: &Call,
    queue: &QueueRef,
    name: &Name,
    magnitude: Magnitude,
    way: Way,
) -> (Selection, u32) {
    let stride = |pace: &mut Pace| match &call.layer.budget {
        Some(budget) => {
            let (prices, _) = queue.device.tariff.prices();
            let lengths = lock(&name.lengths).get(&magnitude).copied();
            let (now, lengths) = (os::now(), lengths.unwrap_or_default());
            budget.stride(
                now,
                pace.demand(now, lengths, prices.of(way).1 + OWN_PRICE_NS),
            )
        }
        None => call.layer.header.sample.into(),
    };
    call.thread
        .state()
        .samplers
        .choose(Kind::new(&queue.about, &name.name, magnitude), stride)
}

#[inline]
unsafe fn finish(call: &mut Call, does: Does, event_out: EventOut, own_event: Ptr) {
    if !call.has_succeeded() {
        let kernel = call
            .submission
            .take()
            .filter(|_| matches!(does, Does::Kernel { .. }));
        call.note = kernel.map(|kernel| kernel.name.name.text.clone());
        return;
    }
    // SAFETY: the place is null, or the driver has just filled it.
    let programs_event = unsafe { event_out.as_ref() }
        .copied()
        .and_then(NonNull::new);
    if let Some(event) = programs_event {
        let submitted = call.submission.as_ref().map(|command| Submitted {
            queue: Arc::clone(&command.queue),
            thread: call.thread,
            number: call.thread.commands.load(Relaxed),
            name: command.name,
            enqueued: call.enqueued(),
            zones: call.thread.zones(Some(command.queue.about.number)),
        });
        call.layer
            .objects
            .add(call.thread, event.addr().get(), Object::Event(submitted));
        call.outcome.made.get_or_insert(event.addr().get() as u64);
    }
    // SAFETY: the driver has accepted these arguments.
    let (bytes, work) = unsafe {
        match does {
            Does::Moves(transfer) => (
                call.layer.maps.bytes_of(
                    transfer,
                    call.below,
                    &call.layer.objects,
                    call.outcome.made,
                ),
                WorkSize::default(),
            ),
            _ => (0, work(does)),
        }
    };
    if let (Does::Kernel { kernel, .. }, Some(Submission { name, queue, .. })) =
        (does, &call.submission)
        && !kernels::is_described(name, queue)
    {
        // SAFETY: the driver has accepted the kernel.
        unsafe { kernels::describe(call, kernel, name, queue) };
        call.has_own_work.set(true);
    }
    let Some(command) = &mut call.submission else {
        return;
    };
    (command.bytes, command.work) = (bytes, work);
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

#[inline]
unsafe fn work(does: Does) -> WorkSize {
    let Does::Kernel {
        dimensions,
        global,
        local,
        ..
    } = does
    else {
        return WorkSize::default();
    };
    let [global, local] = [global, local].map(|array| {
        // SAFETY: the driver has accepted both arrays, each null or of that many sizes.
        let sizes = unsafe { items(array, dimensions as usize) };
        std::array::from_fn(|index| sizes.get(index).map_or(0, |&size| size as u64))
    });
    WorkSize { global, local }
}
