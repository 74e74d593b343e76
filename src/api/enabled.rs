//! With profiling on, zones go to the engine, on `tracy-client`'s client and opencl3's loader.

#[path = "loader.rs"]
mod loader;
#[path = "rust_client.rs"]
mod rust_client;

use std::sync::OnceLock;

use live::{Location, Source, Tracy};
use opencl3::types::{cl_context, cl_device_id, cl_event};
use os::locks::guarded;

use crate::Error;
pub use crate::engine::statistics;
use crate::engine::{self, with_zone};
use crate::gpu_ctx::GpuCtx;
use crate::query_ring::Zone;

/// The place of one `zone!` in the source.
#[doc(hidden)]
pub struct Site {
    name: &'static str,
    /// Returns its own path, which is that of the enclosing function and one more part.
    nested_function: fn() -> &'static str,
    file: &'static str,
    line: u32,
    color: u32,
    location: OnceLock<&'static Location>,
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
            location: OnceLock::new(),
        }
    }

    fn location_named(&self, tracy: &Tracy, name: &str) -> &'static Location {
        let nested = (self.nested_function)();
        let function = nested.strip_suffix("::here").unwrap_or(nested);
        tracy.location(Source {
            name,
            function,
            file: self.file,
            line: self.line,
            color: self.color,
        })
    }
}

/// `None` in a forked child, where nothing is done.
pub struct Context(Option<engine::Context>);

impl Context {
    pub unsafe fn new(context: cl_context, device: cl_device_id) -> Result<Self, Error> {
        if os::is_forked() {
            return Ok(Self(None));
        }
        // SAFETY: the functions are the loader's, and the caller vouches for the handles.
        let context = unsafe {
            engine::Context::new(rust_client::start, loader::functions()?, context, device)
        }?;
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

    #[inline(always)]
    pub fn begin(&self, site: &'static Site, name: Option<&str>, call_stack: u32) -> Scope {
        match &self.0 {
            Some(context) => Scope(begin(context, site, name, call_stack)),
            None => Scope::IDLE,
        }
    }
}

#[inline(never)]
fn begin(
    context: &engine::Context,
    site: &'static Site,
    name: Option<&str>,
    call_stack: u32,
) -> Option<Zone> {
    guarded(|| {
        let tracy = context.gpu.tracy;
        let location = match name {
            Some(name) => site.location_named(tracy, name),
            None => site
                .location
                .get_or_init(|| site.location_named(tracy, site.name)),
        };
        context.begin(location, call_stack)
    })
}

pub struct Scope(Option<Zone>);

impl Scope {
    pub const IDLE: Self = Self(None);

    #[inline]
    pub unsafe fn set_event(&self, event: cl_event) {
        if let Some(zone) = &self.0 {
            // SAFETY: the caller vouches for the handle.
            unsafe { set_event(zone, event) };
        }
    }

    #[inline]
    pub fn end(&mut self) {
        if let Some(zone) = &self.0 {
            end(zone);
        }
    }
}

// Out of line, so that an idle zone is a test and a branch in the program's own code.
#[inline(never)]
unsafe fn set_event(zone: &Zone, event: cl_event) {
    // SAFETY: the caller vouches for the handle.
    with_zone(zone, |zone| unsafe { zone.set_event(event) });
}

#[inline(never)]
fn end(zone: &Zone) {
    with_zone(zone, Zone::end);
}
