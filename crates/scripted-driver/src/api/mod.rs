//! OpenCL's objects and their entry points.

/// Defines entry points that count their calls. A body ends in a `ClResult`. With `-> created` its
/// value is a handle or an address, and the entry point has a last argument for the status.
macro_rules! entry_points {
    () => {};
    (fn $name:ident($($arg:ident: $type:ty),* $(,)?) -> created $body:block $($rest:tt)*) => {
        pub extern "C" fn $name($($arg: $type,)* status: crate::c_args::Out<i32>) -> usize {
            crate::entry::Entry::$name.count_call();
            let call = || -> crate::ClResult<usize> { $body };
            crate::c_args::created(call(), status)
        }
        entry_points!($($rest)*);
    };
    (fn $name:ident($($arg:ident: $type:ty),* $(,)?) -> info($reply:ident) $body:block $($rest:tt)*) => {
        entry_points! {
            fn $name($($arg: $type,)* room: usize, value: crate::c_args::Out<u8>, size: crate::c_args::Out<usize>) {
                let $reply = crate::c_args::Reply(room, value, size);
                $body
            }
            $($rest)*
        }
    };
    (fn $name:ident($($arg:ident: $type:ty),* $(,)?) -> command($events:ident) $body:block $($rest:tt)*) => {
        entry_points! {
            fn $name($($arg: $type,)* count: u32, list: crate::api::EventList, event: crate::api::EventOut) {
                let $events = crate::api::Events { count, list, event };
                $body
            }
            $($rest)*
        }
    };
    (fn $name:ident($($arg:ident: $type:ty),* $(,)?) $body:block $($rest:tt)*) => {
        pub extern "C" fn $name($($arg: $type),*) -> i32 {
            crate::entry::Entry::$name.count_call();
            let call = || -> crate::ClResult { $body };
            call().err().unwrap_or(opencl_sys::CL_SUCCESS)
        }
        entry_points!($($rest)*);
    };
}

mod buffer;
mod context;
mod device;
mod enqueue;
mod event;
mod kernel;
mod platform;
mod program;
mod queue;
mod shared_memory;

pub use {
    buffer::*, context::*, device::*, enqueue::*, event::*, kernel::*, platform::*, program::*,
    queue::*, shared_memory::*,
};
