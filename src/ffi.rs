//! The C ABI. `include/TracyOpenCLAbi.h` is generated from this file.
//!
//! Structures that begin with `size` may grow at their end; nothing else about them may change.

#![allow(clippy::missing_safety_doc, reason = "the header is the only caller")]

mod creation;
mod handle;

use std::ffi::{c_char, c_void};
use std::ptr::null_mut;
use std::sync::Once;
use std::sync::atomic::{AtomicPtr, Ordering::Acquire, Ordering::Release};

use live::client::{SendBegin, ZoneBeginCallStack};
use live::{Location, Source, bundled};
use os::locks::guarded;
use tables::{TracyCLClient, TracyCLLoader, sized};

use crate::context::{self, Context, OpenZone};
use crate::gpu_ctx::GpuCtx;
use crate::query_ring::{Deferred, Lock};
use crate::{launcher, queue_zone};
use handle::borrowed;

/// A zone's place in the source. The library copies it, and remembers the copy in `cache`.
#[repr(C)]
pub struct TracyCLLocation {
    pub name: *const c_char,
    pub function: *const c_char,
    pub file: *const c_char,
    pub line: u32,
    pub color: u32,
    /// Null at first.
    pub cache: *mut c_void,
}

/// An open zone. `opaque[0]` is zero where there is nothing to do for it.
#[repr(C)]
pub struct TracyCLOpenZone {
    pub opaque: [u64; 6],
}

/// Tracy's `___tracy_gpu_zone_begin_callstack_data`.
#[repr(C)]
pub struct TracyCLBegin {
    pub location: u64,
    pub depth: i32,
    pub query: u16,
    pub row: u8,
}

/// A call that the header makes in the program's own frame, so that the call stack starts there.
#[repr(C)]
pub struct TracyCLDeferred {
    /// Unless it is null, call it with `begin`, and then `tracy_opencl_sent`, before anything else.
    pub send: Option<extern "C" fn(TracyCLBegin)>,
    pub begin: TracyCLBegin,
    pub opaque: [u64; 4],
}

/// What `tracy_opencl_statistic` counts, over all contexts.
#[repr(C)]
#[allow(
    non_camel_case_types,
    clippy::enum_variant_names,
    reason = "these are the C names"
)]
pub enum TracyCLStatistic {
    /// Zones on the timeline with their device times.
    TRACY_OPENCL_SHOWN = 0,
    /// Those of them that are on an overlap row.
    TRACY_OPENCL_SPILLED = 1,
    /// Zones that had neither an event nor a child.
    TRACY_OPENCL_NO_EVENT = 2,
    /// Commands on a queue without `CL_QUEUE_PROFILING_ENABLE`.
    TRACY_OPENCL_NO_PROFILING = 3,
    /// Commands that failed.
    TRACY_OPENCL_FAILED = 4,
    /// Commands for which the driver gave no times, or impossible ones.
    TRACY_OPENCL_BAD_TIMES = 5,
    /// Commands that were given up before they finished.
    TRACY_OPENCL_UNFINISHED = 6,
    /// Zones that are not on the timeline at all.
    TRACY_OPENCL_DROPPED = 7,
    /// Uses of a name past the limit on distinct names.
    TRACY_OPENCL_RENAMED = 8,
}

/// Tells of the program's client as the program loads, for `tracy-opencl run --join`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tracy_opencl_offer_client(client: *const TracyCLClient) {
    // SAFETY: the header passes its own table.
    guarded(|| launcher::offer_client(&unsafe { sized(client) }));
}

/// Returns null, and says why on stderr, if the context cannot be profiled.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tracy_opencl_create(
    client: *const TracyCLClient,
    loader: *const TracyCLLoader,
    context: *mut c_void,
    device: *mut c_void,
) -> *mut c_void {
    let create = || {
        // SAFETY: the header passes its own tables, and the program live or null handles.
        let (client, loader) = unsafe { (sized(client), sized(loader)) };
        if loader.get_platform_info.is_none() {
            static ONCE: Once = Once::new();
            ONCE.call_once(|| {
                os::say("no zones, since this program was built with the headers of an older release; rebuild it")
            });
            return None;
        }
        // SAFETY: as above.
        let created = unsafe { creation::create_context(&client, &loader, context, device) };
        let created = created.map_err(|error| os::say!("no zones on this context: {error}"));
        handle::new(created.ok()?, client.address().is_some())
    };
    guarded(|| if os::is_forked() { None } else { create() }).unwrap_or(null_mut())
}

/// Shows the zones that have finished and counts the rest, without waiting for them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tracy_opencl_destroy(context: *mut c_void) {
    if !os::is_forked() {
        // SAFETY: the program gives up its context.
        guarded(|| unsafe { handle::destroy(context) });
    }
}

/// The name is copied. It ends after `size` bytes, or at a NUL before that.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tracy_opencl_set_name(
    context: *mut c_void,
    name: *const c_char,
    size: usize,
) {
    // SAFETY: the context is null or ours, and `name` is null or has `size` bytes or a NUL.
    unsafe {
        borrowed(context).inspect(|context| context.with(|gpu| gpu.set_name(&text(name, size))))
    };
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn tracy_opencl_collect(context: *mut c_void) {
    // SAFETY: the context is null or ours.
    unsafe {
        handle::check(context);
        borrowed(context).inspect(|context| context.with(GpuCtx::collect));
    }
}

/// With a `name`, the zone is called that, and `location` need not be static.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tracy_opencl_zone_begin(
    zone: *mut TracyCLOpenZone,
    context: *mut c_void,
    location: *mut TracyCLLocation,
    name: *const c_char,
    name_size: usize,
) {
    // SAFETY: the header passes its own zone and location, and the context is null or ours.
    unsafe { open(zone, context, null_mut(), location, (name, name_size), 0) };
}

/// As `tracy_opencl_zone_begin`, with a call stack, and fills `deferred`. The zone is for that `queue` alone, unless it is null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tracy_opencl_zone_open(
    zone: *mut TracyCLOpenZone,
    context: *mut c_void,
    queue: *mut c_void,
    location: *mut TracyCLLocation,
    name: *const c_char,
    name_size: usize,
    call_stack_depth: i32,
    deferred: *mut TracyCLDeferred,
) {
    // SAFETY: as there. `TracyCLBegin` has the layout of `ZoneBeginCallStack`, and the lock fits in its place.
    unsafe {
        (*deferred).send = None;
        let depth = call_stack_depth.max(0) as u32;
        let call = open(zone, context, queue, location, (name, name_size), depth);
        if let Some((send, begin, lock)) = call {
            (&raw mut (*deferred).send).cast::<SendBegin>().write(send);
            (&raw mut (*deferred).begin)
                .cast::<ZoneBeginCallStack>()
                .write(begin);
            (&raw mut (*deferred).opaque).cast::<Lock>().write(lock);
        }
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn tracy_opencl_sent(deferred: *mut TracyCLDeferred) {
    // SAFETY: `tracy_opencl_zone_open` has put a lock there, on this thread.
    unsafe { (&raw mut (*deferred).opaque).cast::<Lock>().drop_in_place() }
}

/// Follows `tracy_opencl_zone_open` where that has opened the zone, with the same context and queue.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tracy_opencl_queue_zone_begin(
    zone: *mut TracyCLOpenZone,
    context: *mut c_void,
    queue: *mut c_void,
) {
    // SAFETY: the header passes its own zone, and the program a live queue.
    guarded(|| unsafe {
        if let (Some(context), Some(zone)) = (borrowed(context), opened(zone)) {
            queue_zone::cover(context, zone, queue);
        }
    });
}

/// Ending a zone again does nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tracy_opencl_queue_zone_end(zone: *mut TracyCLOpenZone) {
    // SAFETY: `tracy_opencl_zone_open` filled the zone.
    unsafe { tracy_opencl_zone_end(zone) }
}

/// The zone takes its own reference to the event. Null is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tracy_opencl_zone_set_event(
    zone: *const TracyCLOpenZone,
    event: *mut c_void,
) {
    // SAFETY: `tracy_opencl_zone_begin` filled the zone, and the event is null or live.
    unsafe { opened(zone).inspect(|zone| zone.set_event(event)) };
}

/// Ending a zone again does nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tracy_opencl_zone_end(zone: *mut TracyCLOpenZone) {
    // SAFETY: `tracy_opencl_zone_begin` filled the zone.
    unsafe {
        opened(zone).inspect(|zone| zone.end());
        (*zone).opaque[0] = 0;
    }
}

/// `which` is a `TracyCLStatistic`. One that this release does not know reads as zero.
#[unsafe(no_mangle)]
pub extern "C" fn tracy_opencl_statistic(which: u32) -> u64 {
    use TracyCLStatistic::*;
    let counts = context::statistics();
    let by_name = [
        (TRACY_OPENCL_SHOWN, counts.shown),
        (TRACY_OPENCL_SPILLED, counts.spilled),
        (TRACY_OPENCL_NO_EVENT, counts.no_event),
        (TRACY_OPENCL_NO_PROFILING, counts.no_profiling),
        (TRACY_OPENCL_FAILED, counts.failed),
        (TRACY_OPENCL_BAD_TIMES, counts.bad_times),
        (TRACY_OPENCL_UNFINISHED, counts.unfinished),
        (TRACY_OPENCL_DROPPED, counts.dropped),
        (TRACY_OPENCL_RENAMED, counts.renamed),
    ];
    by_name
        .into_iter()
        .find_map(|(name, count)| (name as u32 == which).then_some(count))
        .unwrap_or(0)
}

/// The version of Tracy's viewer that the bundled client needs, such as "0.15".
/// A program with its own client needs that client's version instead.
#[unsafe(no_mangle)]
pub extern "C" fn tracy_opencl_viewer_version() -> *const c_char {
    bundled::VIEWER.as_ptr()
}

const _: () = assert!(size_of::<OpenZone>() <= size_of::<TracyCLOpenZone>());
const _: () = assert!(size_of::<Lock>() <= size_of::<[u64; 4]>());

unsafe fn open(
    zone: *mut TracyCLOpenZone,
    context: *mut c_void,
    queue: *mut c_void,
    location: *mut TracyCLLocation,
    (name, name_size): (*const c_char, usize),
    call_stack: u32,
) -> Option<Deferred> {
    // SAFETY: as in `tracy_opencl_zone_begin`.
    guarded(|| unsafe {
        (*zone).opaque[0] = 0;
        let context = borrowed(context).filter(|context| context.is_wanted())?;
        let location = match name.is_null() {
            true => cached(context, location),
            false => copied(context, location, &text(name, name_size)),
        };
        let (begun, deferred) = context.begin(location, queue, call_stack);
        zone.cast::<OpenZone>().write(begun?);
        deferred
    })
}

unsafe fn opened<'a>(zone: *const TracyCLOpenZone) -> Option<&'a OpenZone> {
    // SAFETY: a zone whose first word is set holds an `OpenZone`.
    unsafe { ((*zone).opaque[0] != 0).then(|| &*zone.cast::<OpenZone>()) }
}

unsafe fn cached(context: &Context, location: *mut TracyCLLocation) -> &'static Location {
    // SAFETY: the location is the header's. Only this function touches `cache`, and atomically.
    unsafe {
        let cache = AtomicPtr::from_ptr(&raw mut (*location).cache);
        if let Some(known) = cache.load(Acquire).cast::<Location>().as_ref() {
            return known;
        }
        let copy = copied(context, location, &text((*location).name, usize::MAX));
        cache.store(std::ptr::from_ref(copy).cast_mut().cast(), Release);
        copy
    }
}

unsafe fn copied(
    context: &Context,
    location: *const TracyCLLocation,
    name: &str,
) -> &'static Location {
    // SAFETY: the location is readable, and its strings are null or terminated.
    unsafe {
        context.location(Source {
            name,
            function: &text((*location).function, usize::MAX),
            file: &text((*location).file, usize::MAX),
            line: (*location).line,
            color: (*location).color,
        })
    }
}

unsafe fn text<'a>(string: *const c_char, size: usize) -> std::borrow::Cow<'a, str> {
    if string.is_null() {
        return "".into();
    }
    // SAFETY: the string has `size` bytes, or a NUL before that.
    String::from_utf8_lossy(unsafe {
        std::slice::from_raw_parts(string.cast(), libc::strnlen(string, size))
    })
}
