//! A build with a callback may go on after its call has returned. It is timed until the callback.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::AcqRel};

use os::locks::{guarded, lock};
use record::time::HostTime;
use record::{Built, Record};

use crate::arguments::Ptr;
use crate::call::Call;
use crate::layer::Layer;

type Callback = unsafe extern "C" fn(Ptr, Ptr);

struct Build {
    layer: &'static Layer,
    function: &'static record::Function,
    callback: Callback,
    user_data: Ptr,
    zones: Option<&'static record::Nesting>,
    /// When its call began and returned.
    times: OnceLock<(HostTime, HostTime)>,
    stack: u32,
    /// The call has returned, or the callback has come.
    is_half_done: AtomicBool,
    is_told: AtomicBool,
}

/// `driver` passes on the call with the callback and the data that it is given.
///
/// # Safety
/// `callback` must be null, or one for a program and `user_data`.
pub unsafe fn build<R>(
    call: &mut Call,
    callback: Ptr,
    user_data: Ptr,
    driver: impl FnOnce(&mut Call, Ptr, Ptr) -> R,
) -> R {
    // SAFETY: the caller vouches for its type.
    let Some(callback) = (unsafe { std::mem::transmute::<Ptr, Option<Callback>>(callback) }) else {
        return driver(call, callback, user_data);
    };
    let (times, is_half_done, is_told) = Default::default();
    let build = Build {
        layer: call.layer,
        function: &call.function.about,
        callback,
        user_data,
        zones: guarded(|| call.thread.zones(None)).map(|zones| &**zones),
        times,
        stack: call.stack,
        is_half_done,
        is_told,
    };
    // No answer of a driver proves that it will not call back, so this is never freed.
    let build: &Build = Box::leak(Box::new(build));
    let address = std::ptr::from_ref(build) as Ptr;
    lock(&call.layer.builds).push(address as usize);
    let result = driver(call, on_built as Ptr, address);
    build.times.get_or_init(|| (call.began, call.returned));
    call.is_building = call.has_succeeded() && !build.is_half_done.swap(true, AcqRel);
    result
}

unsafe extern "C" fn on_built(program: Ptr, build: Ptr) {
    // SAFETY: the driver passes back what `build` gave it.
    let build = unsafe { &*build.cast::<Build>() };
    // A driver that calls back once for each device has then come here before.
    if !build.is_told.swap(true, AcqRel)
        && build.is_half_done.swap(true, AcqRel)
        && !os::is_forked()
    {
        let (function, (began, returned), ended) = (
            build.function,
            build.times.get().copied().unwrap_or_default(),
            os::now(),
        );
        guarded(|| {
            let thread = build.layer.threads.current();
            os::uninterrupted(|| {
                thread.emit(&Record::Built(&Built {
                    function,
                    began,
                    returned,
                    ended,
                    stack: build.stack,
                    zones: build.zones,
                }))
            });
            crate::threads::note_work();
        });
    }
    // SAFETY: these are the program's own callback and data.
    unsafe { (build.callback)(program, build.user_data) }
}
