//! What goes to Tracy besides device zones: CPU zones, messages, plots and memory.
//!
//! The bundled client is never torn down, so any thread may call these at any time.

use std::ffi::CStr;
use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering::Relaxed, Ordering::SeqCst};

use tracy_opencl::__layer::{self as engine, Client, Location, sys, truncated};
use tracy_opencl_outputs::Settings;

const MAX_TEXT: usize = 65_000;
const ERROR_COLOR: u32 = 0xe0_20_20;
static IS_CLOSED: AtomicBool = AtomicBool::new(false);
static IN_FLIGHT: &CStr = c"OpenCL commands in flight";
static BYTES_MOVED: &CStr = c"OpenCL bytes moved";

/// Proof that the client has been started.
#[derive(Debug)]
pub struct Live {
    pub address: SocketAddr,
    in_flight: AtomicI64,
    bytes_moved: AtomicI64,
}

impl Live {
    pub fn start(settings: &Settings) -> Result<(Self, Client), tracy_opencl::Error> {
        let listener = engine::listen(settings.listen, settings.port..=u16::MAX)?;
        let address = listener
            .local_addr()
            .unwrap_or((settings.listen, settings.port).into());
        let (in_flight, bytes_moved) = Default::default();
        Ok((
            Self {
                address,
                in_flight,
                bytes_moved,
            },
            engine::start(listener)?,
        ))
    }

    /// Sends nothing new from now on, so that threads that go on cannot keep the viewer waiting.
    pub fn close(&self) {
        IS_CLOSED.store(true, SeqCst);
    }

    /// `None` with no viewer.
    #[inline]
    pub fn begin_zone(&self, location: &'static Location) -> Option<CpuZone> {
        if IS_CLOSED.load(Relaxed) {
            return None;
        }
        // SAFETY: the client runs, and a `Location` starts with Tracy's structure and lives for good.
        let zone = unsafe { sys::___tracy_emit_zone_begin(std::ptr::from_ref(location).cast(), 1) };
        (zone.active != 0).then(|| CpuZone {
            zone,
            viewer: engine::connections(),
        })
    }

    /// Text for the viewer's information window. Every viewer gets it.
    pub fn describe(&self, text: &str) {
        let text = truncated(text, MAX_TEXT);
        // SAFETY: Tracy copies the bytes before it returns.
        unsafe { sys::___tracy_emit_message_appinfo(text.as_ptr().cast(), text.len()) }
    }

    /// Tells a new viewer how to draw the plots.
    pub fn configure_plots(&self) {
        const NUMBER: i32 = 0;
        const MEMORY: i32 = 1;
        // SAFETY: the names are static.
        unsafe {
            sys::___tracy_emit_plot_config(IN_FLIGHT.as_ptr(), NUMBER, 1, 1, 0);
            sys::___tracy_emit_plot_config(BYTES_MOVED.as_ptr(), MEMORY, 1, 1, 0);
        }
    }

    #[inline]
    pub fn in_flight(&self) -> i64 {
        self.in_flight.load(Relaxed)
    }

    #[inline]
    pub fn add_in_flight(&self, commands: i64) -> i64 {
        self.in_flight.fetch_add(commands, Relaxed) + commands
    }

    #[inline]
    pub fn plot_in_flight(&self, commands: i64) {
        // SAFETY: the name is static.
        unsafe { sys::___tracy_emit_plot_int(IN_FLIGHT.as_ptr(), commands) }
    }

    pub fn add_bytes_moved(&self, bytes: u64) {
        if IS_CLOSED.load(Relaxed) {
            return;
        }
        let total = self
            .bytes_moved
            .fetch_add(bytes as i64, Relaxed)
            .wrapping_add(bytes as i64);
        // SAFETY: the name is static.
        unsafe { sys::___tracy_emit_plot_int(BYTES_MOVED.as_ptr(), total) }
    }

    pub fn allocated(&self, address: usize, size: usize) {
        if !IS_CLOSED.load(Relaxed) {
            memory::allocated(address as _, size);
        }
    }

    pub fn freed(&self, address: usize) {
        if !IS_CLOSED.load(Relaxed) {
            memory::freed(address as _);
        }
    }
}

/// Must end on the thread that began it.
#[derive(Debug)]
pub struct CpuZone {
    zone: sys::___tracy_c_zone_context,
    /// Tracy 0.13 does not itself drop what belongs to an earlier viewer's zone.
    viewer: u64,
}

impl CpuZone {
    #[inline]
    pub fn end(self, text: &str, count: Option<u64>, has_failed: bool) {
        if self.viewer != engine::connections() {
            return;
        }
        let text = truncated(text, MAX_TEXT);
        // SAFETY: the zone is this thread's innermost, and Tracy copies the text.
        unsafe {
            if !text.is_empty() {
                sys::___tracy_emit_zone_text(self.zone, text.as_ptr().cast(), text.len());
            }
            if let Some(count) = count {
                sys::___tracy_emit_zone_value(self.zone, count);
            }
            if has_failed {
                sys::___tracy_emit_zone_color(self.zone, ERROR_COLOR);
            }
            sys::___tracy_emit_zone_end(self.zone);
        }
    }
}

/// Up to 0.13 these calls have a further argument.
mod memory {
    use std::ffi::{CStr, c_void};

    use super::sys;

    static POOL: &CStr = c"OpenCL device memory";

    pub fn allocated(address: *const c_void, size: usize) {
        // SAFETY: the address is only a key, and the name is static.
        unsafe {
            #[cfg(feature = "tracy-0-13-1")]
            sys::___tracy_emit_memory_alloc_named(address, size, 0, POOL.as_ptr());
            #[cfg(not(feature = "tracy-0-13-1"))]
            sys::___tracy_emit_memory_alloc_named(address, size, POOL.as_ptr());
        }
    }

    pub fn freed(address: *const c_void) {
        // SAFETY: as above.
        unsafe {
            #[cfg(feature = "tracy-0-13-1")]
            sys::___tracy_emit_memory_free_named(address, 0, POOL.as_ptr());
            #[cfg(not(feature = "tracy-0-13-1"))]
            sys::___tracy_emit_memory_free_named(address, POOL.as_ptr());
        }
    }
}
