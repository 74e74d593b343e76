//! The Rust API. It is the same with profiling on and off; only `backend` differs.

#[cfg_attr(any(feature = "tracy", feature = "tracy-0-18"), path = "enabled.rs")]
#[cfg_attr(
    not(any(feature = "tracy", feature = "tracy-0-18")),
    path = "disabled.rs"
)]
mod backend;

use std::fmt;
use std::marker::PhantomData;

use opencl3::context::Context;
use opencl3::device::Device;
use opencl3::event::Event;
use opencl3::types::{cl_context, cl_device_id, cl_event};

pub use backend::Site;

use crate::{Error, Statistics};

/// The zones of one OpenCL device. Any thread may open zones on it, and collect them.
///
/// Dropping it shows the zones that have finished and counts the rest, without waiting for them.
pub struct OpenCLCtx(backend::Context);

impl OpenCLCtx {
    /// Starts Tracy's client if nobody has. The context is named after its device.
    ///
    /// # Errors
    /// If the device is not in the context or refuses profiling queues; see [`Error`].
    #[inline]
    pub fn new(context: &Context, device: &Device) -> Result<Self, Error> {
        // SAFETY: the wrappers keep their handles alive.
        unsafe { Self::from_raw(context.get(), device.id()) }
    }

    /// As [`OpenCLCtx::new`], for other OpenCL crates. It takes its own reference to the context.
    ///
    /// # Errors
    /// Also if a handle is null.
    ///
    /// # Safety
    /// Each handle must be null or live.
    #[inline]
    pub unsafe fn from_raw(context: cl_context, device: cl_device_id) -> Result<Self, Error> {
        // SAFETY: the caller vouches for the handles.
        unsafe { backend::Context::new(context, device) }.map(Self)
    }

    /// Names the context's rows in the viewer.
    #[inline]
    pub fn set_name(&self, name: &str) {
        self.0.set_name(name);
    }

    /// Sends the times of the zones that have finished. It never blocks.
    ///
    /// It is cheapest right after waiting for a queue. Zones show within a second without it too.
    #[inline]
    pub fn collect(&self) {
        self.0.collect();
    }

    /// Asked first, so that no run-time name is built for a zone that nobody would see.
    #[doc(hidden)]
    #[inline(always)]
    pub fn __if_wanted(&self, active: bool) -> Result<&Self, OpenCLCtxScope<'_>> {
        if active && self.0.is_wanted() {
            Ok(self)
        } else {
            Err(OpenCLCtxScope(backend::Scope::IDLE, PhantomData))
        }
    }

    #[doc(hidden)]
    #[inline(always)]
    pub fn __zone(
        &self,
        site: &'static Site,
        name: Option<&str>,
        call_stack: u32,
    ) -> OpenCLCtxScope<'_> {
        OpenCLCtxScope(self.0.begin(site, name, call_stack), PhantomData)
    }
}

impl fmt::Debug for OpenCLCtx {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("OpenCLCtx").finish_non_exhaustive()
    }
}

/// An open zone, from [`zone!`](crate::zone). It ends when it is dropped.
#[must_use = "the zone ends when this is dropped"]
pub struct OpenCLCtxScope<'a>(backend::Scope, PhantomData<&'a OpenCLCtx>);

impl OpenCLCtxScope<'_> {
    /// Makes the zone cover this event's command. With several, it runs from the earliest START to
    /// the latest END. The event may be dropped at once.
    #[inline]
    pub fn set_event(&mut self, event: &Event) {
        // SAFETY: the wrapper keeps its handle alive.
        unsafe { self.set_raw_event(event.get()) }
    }

    /// As [`OpenCLCtxScope::set_event`], for other OpenCL crates. Null is ignored.
    ///
    /// # Safety
    /// `event` must be null or live.
    #[inline]
    pub unsafe fn set_raw_event(&mut self, event: cl_event) {
        // SAFETY: the caller vouches for the handle.
        unsafe { self.0.set_event(event) }
    }
}

// Also with profiling off, so that the same programs pass the borrow checker.
impl Drop for OpenCLCtxScope<'_> {
    #[inline]
    fn drop(&mut self) {
        self.0.end();
    }
}

impl fmt::Debug for OpenCLCtxScope<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("OpenCLCtxScope").finish_non_exhaustive()
    }
}

/// What has become of the process's zones so far. All zero with profiling off.
#[inline]
#[must_use]
pub fn statistics() -> Statistics {
    backend::statistics()
}

/// Opens a zone on an [`OpenCLCtx`], and returns its [`OpenCLCtxScope`].
///
/// The name is a literal, or any `&str`, which is evaluated only if the zone is recorded.
/// Options may follow, in this order:
/// `color = 0xRRGGBB` (a constant), `callstack = depth`, `active = bool`.
///
/// ```no_run
/// # fn f(gpu: &tracy_opencl::OpenCLCtx, pass: u32) {
/// let outer = tracy_opencl::zone!(gpu, "frame", color = 0x3080ff, callstack = 8);
/// let inner = tracy_opencl::zone!(gpu, &format!("pass {pass}"), active = pass < 4);
/// # }
/// ```
#[macro_export]
macro_rules! zone {
    ($context:expr, $name:literal $(, $option:ident = $value:expr)* $(,)?) => {
        $crate::__zone!($context, $name, ::core::option::Option::None, $($option = $value,)*)
    };
    ($context:expr, $name:expr $(, $option:ident = $value:expr)* $(,)?) => {
        $crate::__zone!($context, "", ::core::option::Option::Some($name), $($option = $value,)*)
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __zone {
    (
        $context:expr, $literal:expr, $name:expr,
        $(color = $color:expr,)? $(callstack = $depth:expr,)? $(active = $active:expr,)?
    ) => {
        match $context.__if_wanted($crate::__or!($($active,)? true)) {
            ::core::result::Result::Ok(context) => context.__zone(
                {
                    fn here() -> &'static str {
                        ::core::any::type_name_of_val(&here)
                    }
                    static SITE: $crate::__Site =
                        $crate::__Site::new($literal, here, ::core::file!(), ::core::line!(), $crate::__or!($($color,)? 0));
                    &SITE
                },
                $name,
                $crate::__or!($($depth,)? 0),
            ),
            ::core::result::Result::Err(idle) => idle,
        }
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __or {
    ($first:expr $(, $default:expr)?) => {
        $first
    };
}
