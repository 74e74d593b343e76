//! Enqueue calls: asks for an event where the program did not, and hands the command to the engine.

use std::ptr::{NonNull, from_ref, null_mut};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use opencl_sys::{CL_IMAGE_ELEMENT_SIZE, CL_KERNEL_FUNCTION_NAME};
use tracy_opencl::__layer::{
    Cause, Command, Engine, Event, Record, Work, Zone, guarded, info, lock, text,
};
use tracy_opencl_outputs::summary::CommandKind;

use crate::arguments::{EventOut, Ptr, Sizes};
use crate::call::Call;
use crate::hiding;
use crate::names::{CommandName, NAME_BITS};
use crate::objects::{self, Object};
use crate::recent::{self, QueueRef};
use crate::sampling::{Allowance, Choice, Launch};
use crate::threads::State;

/// Above this many commands in flight, a thread adds a point to their plot only once in an interval.
const PLOTTED_EXACTLY: i64 = 16;
const PLOT_INTERVAL: i64 = 100_000;

/// What a command does. Its pointers are read only once the driver has accepted them.
#[derive(Clone, Copy)]
pub enum Does {
    Kernel {
        kernel: Ptr,
        dimensions: u32,
        global: Sizes,
        local: Sizes,
    },
    NativeKernel,
    Moves(usize),
    /// Three sizes: bytes, rows and slices.
    MovesRect(Sizes),
    /// An image, and three sizes in its elements.
    MovesImage(Ptr, Sizes),
    Other,
}

/// What the engine hands back with a finished command.
#[derive(Clone, Copy, Debug)]
pub struct Tag {
    pub name: u32,
    pub is_first: bool,
    /// Present if the command belongs in the timeline.
    pub arrow: Option<u64>,
}

impl Tag {
    #[inline]
    fn pack(self) -> u64 {
        (self.arrow.unwrap_or(0) << 1 | u64::from(self.is_first)) << NAME_BITS
            | u64::from(self.name)
    }

    #[inline]
    pub fn unpack(tag: u64) -> Self {
        let (name, rest) = ((tag % (1 << NAME_BITS)) as u32, tag >> NAME_BITS);
        Self {
            name,
            is_first: rest & 1 == 1,
            arrow: Some(rest >> 1).filter(|&arrow| arrow != 0),
        }
    }
}

/// A command that the driver has accepted.
pub struct Enqueued {
    name: &'static CommandName,
    queue_number: u32,
    device: u32,
    choice: Choice,
    /// `Ok(true)` if the engine has it.
    handed_over: Result<bool, Cause>,
    is_blocking: bool,
    bytes: u64,
    does: Does,
    pub arrow: Option<u64>,
}

struct Plan {
    queue: QueueRef,
    name: &'static CommandName,
    choice: Choice,
    /// Why it cannot be timed, though it was chosen.
    obstacle: Option<Cause>,
    zone: Option<Zone>,
}

impl Plan {
    #[inline]
    fn wants_event(&self) -> bool {
        self.choice != Choice::Skipped && self.obstacle.is_none()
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
    // SAFETY: the caller vouches for the kernel.
    let named = guarded(|| queue.map(|queue| (queue, unsafe { name_of(call, does) })));
    if call.may_go_unclocked()
        && event_out.is_null()
        && let Some((queue, name)) = &named
        && let Some(allowance) = Allowance::spend_on(launch(call, queue.about.device.number, name))
    {
        call.is_unclocked = true;
        let result = driver(call, event_out);
        if call.has_succeeded() {
            allowance.count_launch();
        }
        return result;
    }
    let plan = guarded(|| named.map(|(queue, name)| plan(call, queue, name)));
    let mut own_event = null_mut();
    let asks_for_event = event_out.is_null() && plan.as_ref().is_some_and(Plan::wants_event);
    let result = driver(
        call,
        if asks_for_event {
            &raw mut own_event
        } else {
            event_out
        },
    );
    // SAFETY: the caller vouches for the pointers, and the driver has filled the event's place.
    guarded(|| unsafe { finish(call, plan, does, is_blocking, event_out, own_event) });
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
        recent::queue(handle as usize)
            .or_else(|| unsafe { hiding::adopt_queue(call, handle) }.map(QueueRef::new))
    })
}

/// # Safety
/// The handle must be what the program passed as a kernel, or what the driver returned as one.
pub unsafe fn kernel_name(call: &Call, kernel: Ptr) -> Option<&'static CommandName> {
    let get = call.below.clGetKernelInfo?;
    // SAFETY: the driver checks the handle, and writes no more than the size that it is given.
    let name =
        unsafe { text(|size, to, needed| get(kernel, CL_KERNEL_FUNCTION_NAME, size, to, needed)) };
    Some(CommandName::of(
        call.layer,
        &name.ok()?,
        CommandKind::Kernel,
    ))
}

#[inline]
unsafe fn name_of(call: &Call, does: Does) -> &'static CommandName {
    let layer = call.layer;
    let after_function = |kind| call.function.as_command(layer, kind);
    match does {
        Does::Kernel { kernel, .. } => {
            let known = recent::kernel(kernel as usize);
            // SAFETY: the caller vouches for the handle.
            known
                .or_else(|| unsafe { kernel_name(call, kernel) })
                .unwrap_or_else(|| after_function(CommandKind::Kernel))
        }
        Does::NativeKernel => after_function(CommandKind::Kernel),
        Does::Moves(_) | Does::MovesRect(_) | Does::MovesImage(..) => {
            after_function(CommandKind::Transfer)
        }
        Does::Other => after_function(CommandKind::Other),
    }
}

#[inline]
fn launch(call: &Call, device: u32, name: &CommandName) -> Launch {
    let (thread, function) = (from_ref(call.thread).addr(), from_ref(call.function).addr());
    (thread, function, (device, name.number))
}

#[inline]
fn plan(call: &Call, queue: QueueRef, name: &'static CommandName) -> Plan {
    let choice = match call.layer.settings.sample.get() {
        _ if !name.is_selected => Choice::Skipped,
        1 => Choice::Timed,
        sample => {
            let state = &mut *lock(&call.thread.state);
            let commands = state
                .tallies
                .commands
                .entry((queue.about.device.number, name.number));
            commands
                .or_default()
                .sampler
                .choose(sample.into(), &mut state.random)
        }
    };
    let obstacle = if !queue.about.has_profiling.load(Relaxed) {
        Some(Cause::NoProfiling)
    } else {
        Engine::is_stopped().then_some(Cause::NotRunning)
    };
    let mut plan = Plan {
        queue,
        name,
        choice,
        obstacle,
        zone: None,
    };
    if call.zone.is_some() && plan.wants_event() {
        plan.zone = plan.queue.context.begin(name.location, 0);
    }
    plan
}

unsafe fn finish(
    call: &mut Call,
    plan: Option<Plan>,
    does: Does,
    is_blocking: bool,
    event_out: EventOut,
    own_event: Ptr,
) {
    if !call.has_succeeded() {
        if let Some(Plan { zone, name, .. }) = plan {
            zone.inspect(|zone| zone.end_with(None));
            call.note = matches!(does, Does::Kernel { .. }).then(|| name.text.to_owned());
        }
        return;
    }
    // SAFETY: the place is null, or the driver has just filled it.
    let programs_event = unsafe { event_out.as_ref() }
        .copied()
        .and_then(NonNull::new);
    if let Some(event) = programs_event {
        let (handle, queue) = (
            event.as_ptr() as usize,
            plan.as_ref().map(|plan| Arc::clone(&plan.queue)),
        );
        objects::add(call.layer, handle, Object::Event(queue));
        call.outcome.made.get_or_insert(handle);
    }
    let Some(plan) = plan else {
        return;
    };
    let about = &plan.queue.about;
    let driver = about.device.timing.driver;
    // SAFETY: the driver has just made the event, for the program or for us.
    let event = plan.wants_event().then(|| unsafe {
        match programs_event {
            Some(event) => Event::retain(driver, event).ok(),
            None => NonNull::new(own_event).map(|event| Event::adopt(driver, event)),
        }
    });
    let mut enqueued = Enqueued {
        name: plan.name,
        queue_number: about.number,
        device: about.device.number,
        choice: plan.choice,
        handed_over: Ok(false),
        is_blocking,
        // SAFETY: the driver has accepted these arguments.
        bytes: unsafe { bytes(call, does) },
        does,
        arrow: None,
    };
    enqueued.handed_over = match event {
        Some(Some(event)) => hand_over(call, &plan, event, &mut enqueued.arrow),
        Some(None) => {
            plan.zone.inspect(|zone| zone.end_with(None));
            Err(Cause::BadTimes)
        }
        None => plan
            .obstacle
            .filter(|_| plan.choice != Choice::Skipped)
            .map_or(Ok(false), Err),
    };
    call.enqueued = Some(enqueued);
    if is_blocking {
        call.waited_for = Some(plan.queue);
    }
}

#[inline]
fn hand_over(
    call: &Call,
    plan: &Plan,
    event: Event,
    arrow: &mut Option<u64>,
) -> Result<bool, Cause> {
    static NEXT_ARROW: AtomicU64 = AtomicU64::new(1);
    if call.layer.timeline.is_some() && call.layer.is_writing(call.began) {
        *arrow = Some(NEXT_ARROW.fetch_add(1, Relaxed));
    }
    let tag = Tag {
        name: plan.name.number,
        is_first: plan.choice == Choice::First,
        arrow: *arrow,
    }
    .pack();
    let command = Record {
        location: plan.name.location,
        not_before: call.began,
        work: Work::Running(Command { event, tag }),
        call_ns: u32::try_from(call.returned - call.began).unwrap_or(u32::MAX),
        depth: 0,
        opens_zone: false,
    };
    // Counted first, since another thread may collect it at once.
    let live = call
        .layer
        .live
        .as_ref()
        .inspect(|live| _ = live.add_in_flight(1));
    if plan.queue.context.add_command(plan.zone, command) {
        return Ok(true);
    }
    live.inspect(|live| _ = live.add_in_flight(-1));
    Err(Cause::NotRunning)
}

unsafe fn bytes(call: &Call, does: Does) -> u64 {
    // SAFETY: the driver has accepted the region, which is three sizes, and the image.
    unsafe {
        let volume = |region| {
            sizes(region, 3)
                .iter()
                .copied()
                .reduce(usize::saturating_mul)
                .unwrap_or(0)
        };
        let element = |image| {
            call.below
                .clGetImageInfo
                .and_then(|get| info::<usize>(get, image, CL_IMAGE_ELEMENT_SIZE).ok())
        };
        (match does {
            Does::Moves(bytes) => bytes,
            Does::MovesRect(region) => volume(region),
            Does::MovesImage(image, region) => {
                volume(region).saturating_mul(element(image).unwrap_or(0))
            }
            Does::Kernel { .. } | Does::NativeKernel | Does::Other => 0,
        }) as u64
    }
}

/// A kernel's global and local sizes.
#[inline]
unsafe fn range<'a>(does: Does) -> Option<(&'a [usize], &'a [usize])> {
    let Does::Kernel {
        dimensions,
        global,
        local,
        ..
    } = does
    else {
        return None;
    };
    // SAFETY: the driver has accepted both arrays, each null or of that many sizes.
    unsafe {
        Some((
            sizes(global, dimensions as usize),
            sizes(local, dimensions as usize),
        ))
    }
}

/// Empty for a null array.
#[inline]
unsafe fn sizes<'a>(array: Sizes, count: usize) -> &'a [usize] {
    if array.is_null() {
        return &[];
    }
    // SAFETY: the array has `count` sizes.
    unsafe { std::slice::from_raw_parts(array, count) }
}

impl Enqueued {
    #[inline]
    pub fn count(&self, call: &Call, state: &mut State, duration_ns: u64) {
        let (layer, now) = (call.layer, call.returned);
        let commands = state
            .tallies
            .commands
            .entry((self.device, self.name.number))
            .or_default();
        let tally = commands.part(self.choice == Choice::First);
        tally.count += 1;
        tally.skipped += u64::from(self.choice == Choice::Skipped);
        tally.bytes = tally.bytes.saturating_add(self.bytes);
        if self.choice == Choice::Skipped
            && matches!(self.does, Does::Kernel { .. })
            && call.may_go_unclocked()
        {
            let launch = launch(call, self.device, self.name);
            let stand_in = (call.function.number_and_location().0, duration_ns);
            let earlier = commands.sampler.allow(launch, stand_in, &mut state.random);
            state.tallies.count_unclocked(launch.2, earlier);
        }
        if let Err(cause) = self.handed_over {
            state.tallies.count_untimed(cause);
        }
        if self.is_blocking {
            state.tallies.blocking_enqueues_ns += duration_ns;
        }
        if let Some(live) = &layer.live {
            if self.bytes > 0 {
                live.add_bytes_moved(self.bytes);
            }
            let in_flight = live.in_flight();
            let is_due = in_flight <= PLOTTED_EXACTLY || now - state.last_plotted > PLOT_INTERVAL;
            if self.handed_over == Ok(true) && is_due {
                state.last_plotted = now;
                live.plot_in_flight(in_flight);
            }
        }
    }

    /// Such as `blur, global 640x480, local 16x16, queue 1`.
    pub fn describe(&self, text: &mut String) {
        let mut digits = itoa::Buffer::new();
        if self.name.kind == CommandKind::Kernel {
            text.push_str(self.name.text);
            text.push_str(", ");
        }
        // SAFETY: the driver has accepted these arguments, and the call has not returned yet.
        if let Some((global, local)) = unsafe { range(self.does) } {
            describe_sizes(text, "global ", global);
            describe_sizes(text, "local ", local);
        }
        if self.bytes > 0 {
            text.push_str(digits.format(self.bytes));
            text.push_str(" bytes, ");
        }
        text.push_str("queue ");
        text.push_str(digits.format(self.queue_number));
    }
}

#[inline]
fn describe_sizes(text: &mut String, label: &str, sizes: &[usize]) {
    let Some((first, rest)) = sizes.split_first() else {
        return;
    };
    let mut digits = itoa::Buffer::new();
    text.push_str(label);
    text.push_str(digits.format(*first));
    for &size in rest {
        text.push('x');
        text.push_str(digits.format(size));
    }
    text.push_str(", ");
}
