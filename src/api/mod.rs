//! The Rust API. It is the same with profiling on and off; only `backend` differs.

#[cfg_attr(
    any(feature = "_client-0-19", feature = "_client-0-18"),
    path = "enabled.rs"
)]
#[cfg_attr(
    not(any(feature = "_client-0-19", feature = "_client-0-18")),
    path = "disabled.rs"
)]
mod backend;
mod handles;
mod macros;
#[cfg(any(target_os = "linux", target_os = "macos", windows))]
mod with_opencl3;

use std::fmt;
use std::marker::PhantomData;

pub use backend::Site;
pub use handles::{Launch, Queue};
use handles::{cl_context, cl_device_id, cl_event};

use crate::{Error, Statistics};

/// The zones of one OpenCL device. Any thread may open zones on it, and collect them.
///
/// Dropping it shows the zones that have finished and counts the rest, without waiting for them.
pub struct OpenCLCtx(backend::Context);

impl OpenCLCtx {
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

    /// As [`OpenCLCtx::new`], for the `ocl` crate.
    ///
    /// # Errors
    /// As there.
    #[cfg(feature = "ocl")]
    #[inline]
    pub fn from_ocl(context: &ocl::Context, device: ocl::Device) -> Result<Self, Error> {
        // SAFETY: the wrappers keep their handles alive.
        unsafe { Self::from_raw(context.as_ptr(), ocl::core::ClDeviceIdPtr::as_ptr(&device)) }
    }

    /// Names the context's rows in the viewer.
    #[inline]
    pub fn set_name(&self, name: &str) {
        self.0.set_name(name);
    }

    /// Sends the times of the zones that have finished. It never blocks.
    ///
    /// It is cheapest right after waiting for a queue. Zones show within a second without it too.
    /// In a tight loop it may leave the work to the next round, where a wait hides it.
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
        queue: Option<&dyn Queue>,
        call_stack: u32,
    ) -> (OpenCLCtxScope<'_>, Option<backend::Deferred>) {
        let queue = queue.map_or(std::ptr::null_mut(), Queue::__handle);
        // SAFETY: `Queue` promises that the handle is live.
        let (scope, deferred) = unsafe { self.0.begin(site, name, queue, call_stack) };
        (OpenCLCtxScope(scope, PhantomData), deferred)
    }

    #[doc(hidden)]
    #[inline(always)]
    pub fn __mark(&self, scope: &OpenCLCtxScope<'_>, queue: Option<&dyn Queue>) {
        if let Some(queue) = queue {
            // SAFETY: as above.
            unsafe { self.0.mark(&scope.0, queue.__handle()) }
        }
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
    /// As [`OpenCLCtxScope::set_event`], for the `ocl` crate. An empty event is ignored.
    #[cfg(feature = "ocl")]
    #[inline]
    pub fn set_ocl_event(&mut self, event: &ocl::Event) {
        self.__cover(event);
    }

    #[doc(hidden)]
    #[inline]
    pub fn __cover(&mut self, launch: &impl Launch) {
        // SAFETY: `Launch` promises that the handle is null or live.
        unsafe { self.set_raw_event(launch.event()) }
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
