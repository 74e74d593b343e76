//! The functions of `ScriptedDriver` in `include/scripted_driver.h`.

use crate::api::{Event, Queue};
use crate::c_args::{In, Out};
use crate::handle::Handle;
use crate::script::Script;
use crate::{audit, clock, command, settings};
use opencl_sys::{CL_INVALID_VALUE, CL_SUCCESS, cl_int};

#[repr(C)]
pub struct Controls {
    configure: extern "C" fn(In<u8>) -> cl_int,
    script: extern "C" fn(Handle<Queue>, In<u8>) -> cl_int,
    release: extern "C" fn(u32) -> u32,
    step_clock: extern "C" fn(u64, i64),
    host_now: extern "C" fn() -> u64,
    device_time: extern "C" fn(u64) -> u64,
    true_times: extern "C" fn(Handle<Event>, Out<u64>) -> cl_int,
    count: extern "C" fn(In<u8>) -> i64,
    queue_count: extern "C" fn(Handle<Queue>, In<u8>) -> i64,
}

pub extern "C" fn controls() -> &'static Controls {
    &Controls {
        configure,
        script,
        release,
        step_clock,
        host_now,
        device_time,
        true_times,
        count,
        queue_count,
    }
}

/// Bad text is a fault, so that a test which ignores the result still fails.
fn with_text<T>(text: In<u8>, read: impl FnOnce(&str) -> Result<T, String>) -> Option<T> {
    let result = text
        .text()
        .map_err(|_| "the text is null".into())
        .and_then(|text| read(&text));
    result
        .inspect_err(|cause| audit::fault(format_args!("{cause}")))
        .ok()
}

fn find_count(name: In<u8>, counts: &[(impl AsRef<str>, u64)]) -> i64 {
    let find = |name: &str| {
        let found = counts.iter().find(|(known, _)| known.as_ref() == name);
        found
            .map(|(_, count)| *count as i64)
            .ok_or_else(|| format!("{name:?}: no such count"))
    };
    with_text(name, find).unwrap_or(-1)
}

extern "C" fn configure(text: In<u8>) -> cl_int {
    with_text(text, settings::configure).map_or(CL_INVALID_VALUE, |()| CL_SUCCESS)
}

extern "C" fn script(queue: Handle<Queue>, text: In<u8>) -> cl_int {
    with_text(text, |text| Script::set_next(queue.address(), text))
        .map_or(CL_INVALID_VALUE, |()| CL_SUCCESS)
}

extern "C" fn release(number: u32) -> u32 {
    command::release_held(number) as u32
}

extern "C" fn step_clock(at_host: u64, by: i64) {
    clock::step(at_host, by);
}

extern "C" fn host_now() -> u64 {
    clock::host_now()
}

extern "C" fn device_time(host: u64) -> u64 {
    clock::device_time(host)
}

extern "C" fn true_times(event: Handle<Event>, times: Out<u64>) -> cl_int {
    event
        .get()
        .map(|event| times.set_all(&event.true_times()))
        .err()
        .unwrap_or(CL_SUCCESS)
}

extern "C" fn count(name: In<u8>) -> i64 {
    find_count(name, &audit::counts())
}

extern "C" fn queue_count(queue: Handle<Queue>, name: In<u8>) -> i64 {
    queue
        .get()
        .map_or(-1, |queue| find_count(name, &queue.counts.named()))
}
