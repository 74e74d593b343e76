//! The queues and events that the macros take.

#![allow(non_camel_case_types, reason = "they are OpenCL's names")]

use std::ffi::c_void;
use std::ptr::null_mut;

pub type cl_command_queue = *mut c_void;
pub type cl_context = *mut c_void;
pub type cl_device_id = *mut c_void;
pub type cl_event = *mut c_void;

/// # Safety
/// The handle must be live for as long as `self` is.
pub unsafe trait Queue {
    /// Its raw handle.
    fn __handle(&self) -> cl_command_queue;

    /// As a method, it finds the queue behind references and smart pointers.
    #[inline]
    fn __as_queue(&self) -> &dyn Queue
    where
        Self: Sized,
    {
        self
    }
}

/// What an enqueue call gives.
///
/// # Safety
/// The handle must be null, or live for as long as `self` is.
#[diagnostic::on_unimplemented(
    message = "`timed!` needs an event, or a `Result` or an `Option` of one, and this is a `{Self}`"
)]
pub unsafe trait Launch {
    /// Null where there is none.
    fn event(&self) -> cl_event;
}

macro_rules! handles {
    ($($(#[$only:meta])* $trait:ident::$method:ident -> $handle:ty, [$($generics:tt)*] $type:ty = $get:expr;)*) => {$(
        $(#[$only])*
        // SAFETY: a wrapper keeps its handle alive, and so does whatever holds a wrapper.
        unsafe impl<$($generics)*> $trait for $type {
            #[inline]
            fn $method(&self) -> $handle {
                let get: fn(&Self) -> $handle = $get;
                get(self)
            }
        }
    )*};
}
#[cfg(any(target_os = "linux", target_os = "macos", windows))]
pub(super) use handles;

handles! {
    Launch::event -> cl_event, [T: Launch] &T = |launch| T::event(launch);
    Launch::event -> cl_event, [T: Launch] Option<T> = |launch| launch.as_ref().map_or(null_mut(), T::event);
    Launch::event -> cl_event, [T: Launch, E] Result<T, E> = |launch| launch.as_ref().map_or(null_mut(), T::event);
    #[cfg(feature = "ocl")]
    Queue::__handle -> cl_command_queue, [] ocl::Queue = |queue| queue.as_core().as_ptr();
    #[cfg(feature = "ocl")]
    // SAFETY: the pointer is only read.
    Launch::event -> cl_event, [] ocl::Event = |event| unsafe { *event.as_ptr_ref() };
}
