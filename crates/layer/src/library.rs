//! Serves our library, where the program links it: takes its zones, and keeps its own calls out of the trace.

use std::ffi::{CStr, c_char};
use std::ptr::NonNull;

use os::locks::{guarded, while_busy};
use os::termination;
use record::{Magnitude, Opening, Record, Selection, Source, WorkSize};
use tables::layer::{LAYER_QUERY, LOADER_QUERY, Location};
use tables::{TracyCLLoader, loader_functions, untyped};
use timing::driver::Event;

use crate::arguments::{Below, Ptr};
use crate::call::{Call, Recorded};
use crate::layer::Layer;
use crate::life;
use crate::objects::{Object, find};
use crate::queues::Tag;
use crate::threads::{self, Thread};

/// Answers a `clGetDeviceInfo` call if it is the library's question, and leaves no record of it.
///
/// # Safety
/// `to` must be null or have `size` bytes.
pub unsafe fn answer(call: &mut Call, name: u32, size: usize, to: Ptr) -> Option<i32> {
    unsafe fn fill<T>(table: T, size: usize, to: Ptr) {
        // SAFETY: as above.
        unsafe { to.copy_from_nonoverlapping((&raw const table).cast(), size.min(size_of::<T>())) }
    }
    // SAFETY: the caller vouches for the place.
    unsafe {
        match name {
            _ if to.is_null() => return None,
            LAYER_QUERY => fill(layer_table(call.layer), size, to),
            LOADER_QUERY => fill(loader_table(call.below), size, to),
            _ => return None,
        }
    }
    call.recorded = Recorded::Never;
    Some(opencl_sys::CL_SUCCESS)
}

fn layer_table(layer: &Layer) -> tables::layer::Layer {
    let joined = layer.view.filter(|view| view.is_joined);
    tables::layer::Layer {
        size: size_of::<tables::layer::Layer>() as u32,
        joins: (layer.settings.join && layer.view.is_some()).into(),
        joined_client: joined.map_or(0, |view| view.tracy.client.address()),
        tell_of_second_trace: Some(tell_of_second_trace),
        begin_zone: Some(begin_zone),
        set_event: Some(set_event),
        end_zone: Some(end_zone),
    }
}

fn loader_table(below: Below) -> TracyCLLoader {
    macro_rules! next {
        ($name:ident) => {
            below.$name.and_then(|its| untyped(its as *const ()))
        };
    }
    loader_functions!(next)
}

/// Like an OpenCL call, `work` is not stopped halfway by a signal. It stays on the thread's own stack, which Tracy may walk.
pub fn serve<T: Default>(work: impl FnOnce(&'static Layer, &'static Thread, bool) -> T) -> T {
    guarded(|| {
        let Some(layer) = life::running_layer().filter(|_| !life::is_interrupted()) else {
            return T::default();
        };
        let (thread, depth) = (layer.threads.current(), termination::enter_call());
        let result = while_busy(|| guarded(|| work(layer, thread, depth > 0)));
        threads::note_work();
        termination::leave_call(depth);
        result
    })
}

extern "C" fn tell_of_second_trace() {
    serve(|layer, _, _| layer.tell_of_second_trace());
}

pub unsafe extern "C" fn begin_zone(
    location: &'static Location,
    queue: Ptr,
    call_stack: u32,
) -> u64 {
    serve(|layer, thread, _| {
        let names = layer.threads.zone_names;
        // SAFETY: the library's locations last, and their strings are null or terminated.
        let source = names.source(std::ptr::from_ref(location).addr(), || unsafe {
            read(location)
        });
        let queue = (!queue.is_null())
            .then(|| layer.objects.queue(queue as usize))
            .flatten();
        let id = layer.threads.new_id(thread);
        let zone = Opening {
            id,
            source,
            began: os::now(),
            call_stack,
            queue: queue.map(|queue| queue.about.number),
        };
        if thread.open_zone(&zone) { id } else { 0 }
    })
}

unsafe fn read(location: &'static Location) -> Source<'static> {
    let text = |text: *const c_char| {
        let text = NonNull::new(text.cast_mut())?;
        // SAFETY: the caller vouches for the strings.
        unsafe { CStr::from_ptr(text.as_ptr()) }.to_str().ok()
    };
    let function = text(location.function).unwrap_or_default();
    Source {
        name: text(location.name).unwrap_or(function),
        function,
        file: text(location.file).unwrap_or_default(),
        line: location.line,
        color: location.color,
    }
}

/// A zone covers its thread's commands anyway. One from before it, or of another thread, is timed again for it.
unsafe extern "C" fn set_event(zone: u64, event: Ptr) {
    serve(|layer, current, _| {
        let submitted = find!(layer.objects, event, Object::Event(Some(its)) => its.clone())?;
        let (queue, owner) = (&submitted.queue, layer.threads.with_zone(current, zone)?);
        let (state, names) = (owner.state(), layer.threads.zone_names);
        let lacking = state.zones.lacking(names, zone, submitted.zones);
        let is_own = std::ptr::eq(owner, submitted.thread);
        let is_shown = is_own && (state.zones).holds(zone, queue.about.number, submitted.number);
        drop(state);
        if queue.obstacle().is_some() || (lacking.is_none() && (is_shown || !layer.has_viewer())) {
            return None;
        }
        if let Some((_, counted)) = lacking {
            find!(layer.objects, event, Object::Event(Some(its)) => its.zones = Some(counted));
        }
        // SAFETY: the program holds a reference, and the event is of that queue's driver.
        let event =
            unsafe { Event::retain(queue.device.timing.driver, NonNull::new(event)?) }.ok()?;
        let id = layer.threads.new_id(current);
        owner.emit(&Record::Given {
            zone,
            command: id,
            queue: &queue.about,
        });
        let tag = Tag {
            id,
            name: submitted.name.clone(),
            selection: Selection::Timed,
            magnitude: Magnitude::default(),
            weight: 1,
            zones: lacking.map(|(zones, _)| &**zones),
            bytes: 0,
            work: WorkSize::default(),
            stack: 0,
        };
        let again = queue.for_timing_again();
        again.submit(Ok(event), tag, submitted.enqueued, 0);
        Some(())
    });
}

pub extern "C" fn end_zone(zone: u64) {
    serve(|layer, current, is_inside_call| {
        let owner = layer.threads.with_zone(current, zone)?;
        owner.end_zone(zone, is_inside_call || !std::ptr::eq(owner, current));
        Some(())
    });
}
