//! The C ABI. `include/TracyOpenCLAbi.h` is generated from this file.
//!
//! Structures that begin with `size` may grow at their end; nothing else about them may change.

#![allow(clippy::missing_safety_doc, reason = "the header is the only caller")]

mod tables;

use std::ffi::{CStr, c_char, c_void};
use std::sync::atomic::{AtomicPtr, Ordering};

use live::{Location, Source, bundled};
use os::locks::guarded;

use crate::engine::{self, Context, with_zone};
use crate::gpu_ctx::GpuCtx;
use crate::query_ring::Zone;

/// Any function. Each field that holds one is named after it.
pub type TracyCLFunction = Option<unsafe extern "C" fn()>;

/// The module that creates the context was compiled with `TRACY_ON_DEMAND`.
pub const TRACY_OPENCL_MODULE_ON_DEMAND: u32 = 1;

/// The program's own Tracy client. The functions are null where it has none.
#[repr(C)]
#[derive(Default)]
pub struct TracyCLClient {
    pub size: u32,
    pub flags: u32,
    pub emit_gpu_new_context_serial: TracyCLFunction,
    pub emit_gpu_context_name_serial: TracyCLFunction,
    pub emit_gpu_zone_begin_serial: TracyCLFunction,
    pub emit_gpu_zone_begin_callstack_serial: TracyCLFunction,
    pub emit_gpu_zone_end_serial: TracyCLFunction,
    pub emit_gpu_time_serial: TracyCLFunction,
    pub emit_gpu_time_sync_serial: TracyCLFunction,
    pub connected: TracyCLFunction,
    /// From Tracy 0.14.
    pub emit_log_string: TracyCLFunction,
    /// Up to Tracy 0.13.
    pub emit_message_c: TracyCLFunction,
    /// From Tracy 0.14.
    pub emit_zone_text_fmt: TracyCLFunction,
    /// Only with `TRACY_MANUAL_LIFETIME`.
    pub profiler_started: TracyCLFunction,
    /// Any function that only an on-demand client has. It is never called.
    pub only_on_demand: TracyCLFunction,
    /// Returns `GetProfiler().ConnectionId()` as a `uint64_t`. Only C++ can supply it.
    pub connection_id: TracyCLFunction,
}

/// The OpenCL functions, as the program reaches them. Those from `create_user_event` on may be null.
#[repr(C)]
#[derive(Default)]
pub struct TracyCLLoader {
    pub size: u32,
    pub get_platform_ids: TracyCLFunction,
    pub get_device_info: TracyCLFunction,
    pub get_context_info: TracyCLFunction,
    pub retain_context: TracyCLFunction,
    pub release_context: TracyCLFunction,
    pub create_command_queue: TracyCLFunction,
    pub release_command_queue: TracyCLFunction,
    pub flush: TracyCLFunction,
    pub create_buffer: TracyCLFunction,
    pub release_mem_object: TracyCLFunction,
    pub enqueue_write_buffer: TracyCLFunction,
    pub retain_event: TracyCLFunction,
    pub release_event: TracyCLFunction,
    pub get_event_info: TracyCLFunction,
    pub get_event_profiling_info: TracyCLFunction,
    pub create_user_event: TracyCLFunction,
    pub set_user_event_status: TracyCLFunction,
    pub enqueue_marker_with_wait_list: TracyCLFunction,
    pub get_platform_info: TracyCLFunction,
}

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
        let created =
            unsafe { tables::create_context(&sized(client), &sized(loader), context, device) };
        created
            .map_err(|error| os::say(format_args!("no zones on this context: {error}")))
            .ok()
    };
    let created = guarded(|| if os::is_forked() { None } else { create() });
    created.map_or(std::ptr::null_mut(), |created| {
        Box::into_raw(Box::new(created)).cast()
    })
}

/// Shows the zones that have finished and counts the rest, without waiting for them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tracy_opencl_destroy(context: *mut c_void) {
    if !context.is_null() && !os::is_forked() {
        // SAFETY: this is the reference that `tracy_opencl_create` handed out.
        guarded(|| drop(unsafe { Box::from_raw(context.cast::<Context>()) }));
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
        borrowed(context)
            .inspect(|context| context.with(|gpu| gpu.set_name(&sized_text(name, size))))
    };
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn tracy_opencl_collect(context: *mut c_void) {
    // SAFETY: the context is null or ours.
    unsafe { borrowed(context) }.inspect(|context| context.with(GpuCtx::collect));
}

/// With a `name`, the zone is called that, and `location` need not be static.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tracy_opencl_zone_begin(
    zone: *mut TracyCLOpenZone,
    context: *mut c_void,
    location: *mut TracyCLLocation,
    name: *const c_char,
    name_size: usize,
    call_stack_depth: i32,
) {
    // SAFETY: the header passes its own zone and location, and the context is null or ours.
    unsafe {
        (*zone).opaque[0] = 0;
        if let Some(context) = borrowed(context).filter(|context| context.is_wanted()) {
            begin(zone, context, location, (name, name_size), call_stack_depth);
        }
    }
}

/// The zone takes its own reference to the event. Null is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tracy_opencl_zone_set_event(
    zone: *const TracyCLOpenZone,
    event: *mut c_void,
) {
    // SAFETY: `tracy_opencl_zone_begin` filled the zone, and the event is null or live.
    unsafe { opened(zone).inspect(|zone| with_zone(zone, |zone| zone.set_event(event))) };
}

/// Ending a zone again does nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tracy_opencl_zone_end(zone: *mut TracyCLOpenZone) {
    // SAFETY: `tracy_opencl_zone_begin` filled the zone.
    unsafe {
        opened(zone).inspect(|zone| with_zone(zone, Zone::end));
        (*zone).opaque[0] = 0;
    }
}

/// `which` is a `TracyCLStatistic`. One that this release does not know reads as zero.
#[unsafe(no_mangle)]
pub extern "C" fn tracy_opencl_statistic(which: u32) -> u64 {
    use TracyCLStatistic::*;
    let counts = engine::statistics();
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

const _: () = assert!(size_of::<Zone>() <= size_of::<TracyCLOpenZone>());
const _: () = assert!(std::mem::offset_of!(Zone, ring) == 0);

#[inline(never)]
unsafe fn begin(
    zone: *mut TracyCLOpenZone,
    context: &Context,
    location: *mut TracyCLLocation,
    (name, name_size): (*const c_char, usize),
    call_stack_depth: i32,
) {
    // SAFETY: as in `tracy_opencl_zone_begin`. Only this function touches `cache`, and atomically.
    guarded(|| unsafe {
        let location = if name.is_null() {
            let cache = AtomicPtr::from_ptr(&raw mut (*location).cache);
            cache
                .load(Ordering::Acquire)
                .cast::<Location>()
                .as_ref()
                .unwrap_or_else(|| {
                    let copy = copied(context, location, &text((*location).name));
                    cache.store(
                        std::ptr::from_ref(copy).cast_mut().cast(),
                        Ordering::Release,
                    );
                    copy
                })
        } else {
            copied(context, location, &sized_text(name, name_size))
        };
        if let Some(begun) = context.begin(location, call_stack_depth.max(0) as u32) {
            zone.cast::<Zone>().write(begun);
        }
    });
}

#[inline]
unsafe fn opened<'a>(zone: *const TracyCLOpenZone) -> Option<&'a Zone> {
    // SAFETY: a zone whose first word is set holds a `Zone`.
    unsafe { ((*zone).opaque[0] != 0).then(|| &*zone.cast::<Zone>()) }
}

#[inline]
unsafe fn borrowed<'a>(context: *mut c_void) -> Option<&'a Context> {
    // SAFETY: the pointer is null, or came from `tracy_opencl_create`.
    unsafe { context.cast::<Context>().as_ref() }
}

unsafe fn copied(
    context: &Context,
    location: *const TracyCLLocation,
    name: &str,
) -> &'static Location {
    // SAFETY: the location is readable, and its strings are null or terminated.
    unsafe {
        let (function, file) = (&text((*location).function), &text((*location).file));
        context.gpu.tracy.location(Source {
            name,
            function,
            file,
            line: (*location).line,
            color: (*location).color,
        })
    }
}

unsafe fn text<'a>(string: *const c_char) -> std::borrow::Cow<'a, str> {
    if string.is_null() {
        return "".into();
    }
    // SAFETY: the string is terminated.
    unsafe { CStr::from_ptr(string) }.to_string_lossy()
}

unsafe fn sized_text<'a>(string: *const c_char, size: usize) -> std::borrow::Cow<'a, str> {
    if string.is_null() {
        return "".into();
    }
    // SAFETY: the string has `size` bytes, or a NUL before that.
    String::from_utf8_lossy(unsafe {
        std::slice::from_raw_parts(string.cast(), libc::strnlen(string, size))
    })
}

/// Reads a table that begins with its size. What an older header did not fill is null.
unsafe fn sized<T: Default>(table: *const T) -> T {
    let mut copy = T::default();
    if !table.is_null() {
        // SAFETY: the table has the size that it states, and its fields take any bytes.
        unsafe {
            let size = (table.cast::<u32>().read() as usize).min(size_of::<T>());
            table
                .cast::<u8>()
                .copy_to_nonoverlapping((&raw mut copy).cast(), size);
        }
    }
    copy
}
