//! With profiling on, zones go to the engine, on `tracy-client`'s client and the program's loader.

#[cfg_attr(not(target_os = "android"), path = "opencl3_loader.rs")]
#[cfg_attr(target_os = "android", path = "android_loader.rs")]
mod loader;
#[path = "rust_client.rs"]
mod rust_client;

use live::{Location, Source};
use once_cell::sync::OnceCell;
use os::locks::guarded;

use super::handles::{cl_command_queue, cl_context, cl_device_id, cl_event};
use crate::Error;
pub use crate::context::statistics;
use crate::context::{self, OpenZone};
use crate::gpu_ctx::GpuCtx;
pub use crate::query_ring::Deferred;
use crate::queue_zone;

/// The place of one `zone!` in the source.
#[doc(hidden)]
pub struct Site {
    name: &'static str,
    /// Returns its own path, which is that of the enclosing function and one more part.
    nested_function: fn() -> &'static str,
    file: &'static str,
    line: u32,
    color: u32,
    location: OnceCell<&'static Location>,
}

impl Site {
    pub const fn new(
        name: &'static str,
        nested_function: fn() -> &'static str,
        file: &'static str,
        line: u32,
        color: u32,
    ) -> Self {
        Self {
            name,
            nested_function,
            file,
            line,
            color,
            location: OnceCell::new(),
        }
    }

    fn location_named(&self, context: &context::Context, name: &str) -> &'static Location {
        let nested = (self.nested_function)();
        let function = nested.strip_suffix("::here").unwrap_or(nested);
        context.location(Source {
            name,
            function,
            file: self.file,
            line: self.line,
            color: self.color,
        })
    }
}

/// `None` in a forked child, where nothing is done.
pub struct Context(Option<context::Context>);

impl Context {
    pub unsafe fn new(context: cl_context, device: cl_device_id) -> Result<Self, Error> {
        if os::is_forked() {
            return Ok(Self(None));
        }
        let client = (rust_client::table().address(), rust_client::start);
        // SAFETY: the functions are the loader's, and the caller vouches for the handles.
        let context =
            unsafe { context::Context::new(client, loader::functions()?, context, device) }?;
        rust_client::start_client();
        Ok(Self(Some(context)))
    }

    pub fn set_name(&self, name: &str) {
        self.0
            .as_ref()
            .inspect(|context| context.with(|gpu| gpu.set_name(name)));
    }

    pub fn collect(&self) {
        self.0
            .as_ref()
            .inspect(|context| context.with(GpuCtx::collect));
    }

    #[inline(always)]
    pub fn is_wanted(&self) -> bool {
        self.0.as_ref().is_some_and(|context| context.is_wanted())
    }

    /// # Safety
    /// `queue` must be null or live.
    pub unsafe fn begin(
        &self,
        site: &'static Site,
        name: Option<&str>,
        queue: cl_command_queue,
        call_stack: u32,
    ) -> (Scope, Option<Deferred>) {
        let Some(context) = &self.0 else {
            return (Scope::IDLE, None);
        };
        let (zone, deferred) = guarded(|| {
            let location = match name {
                Some(name) => site.location_named(context, name),
                None => site
                    .location
                    .get_or_init(|| site.location_named(context, site.name)),
            };
            // SAFETY: the caller vouches for the queue.
            unsafe { context.begin(location, queue, call_stack) }
        });
        (Scope(zone), deferred)
    }

    /// # Safety
    /// `queue` must be live.
    pub unsafe fn mark(&self, scope: &Scope, queue: cl_command_queue) {
        if let (Some(context), Some(zone)) = (&self.0, &scope.0) {
            // SAFETY: the caller vouches for the queue.
            guarded(|| unsafe { queue_zone::cover(context, zone, queue) });
        }
    }
}

/// Its methods are inlined, so that an idle zone is a test and a branch in the program's own code.
pub struct Scope(Option<OpenZone>);

impl Scope {
    pub const IDLE: Self = Self(None);

    #[inline]
    pub unsafe fn set_event(&self, event: cl_event) {
        if let Some(zone) = &self.0 {
            // SAFETY: the caller vouches for the handle.
            unsafe { zone.set_event(event) };
        }
    }

    #[inline]
    pub fn end(&mut self) {
        if let Some(zone) = &self.0 {
            zone.end();
        }
    }
}
