//! OpenCL device zones for the [Tracy](https://github.com/wolfpld/tracy) profiler.
//!
//! A zone shows its command's START to END beside the CPU zones, and links back to the code that
//! submitted it. Queues need `CL_QUEUE_PROFILING_ENABLE`.
//!
//! ```no_run
//! # use opencl3::{command_queue::CommandQueue, context::Context, device::Device, kernel::ExecuteKernel};
//! # fn blur(context: &Context, device: &Device, queue: &CommandQueue, launch: &mut ExecuteKernel)
//! # -> Result<(), Box<dyn std::error::Error>> {
//! let gpu = tracy_opencl::OpenCLCtx::new(context, device)?;
//! {
//!     let mut zone = tracy_opencl::zone!(gpu, "blur");
//!     let event = unsafe { launch.enqueue_nd_range(queue)? };
//!     zone.set_event(&event);
//! }
//! queue.finish()?;
//! gpu.collect();
//! # Ok(()) }
//! ```
//!
//! # Features
//!
//! With none, the same code compiles to nothing, and no Tracy client is built.
//!
//! | Feature | Effect |
//! |---|---|
//! | `tracy` | Profile through `tracy-client` 0.19 |
//! | `tracy-0-18` | Profile through `tracy-client` 0.18 instead, as `profiling` and `wgpu-profiler` do |
//! | `ondemand` | Record only while a viewer is connected |
//! | `only-localhost` | Listen on 127.0.0.1 only. **Without it, anyone who can reach the port can connect** |
//! | `broadcast` | Announce the program on the local network |
//! | `flush-on-exit` | At exit, wait until a viewer has everything |
//!
//! `capi` and the features that begin with `_` build the C library and the loader layer. They are
//! not for other crates.

#![cfg_attr(not(feature = "_bundled"), warn(missing_docs))]
#![cfg_attr(
    not(feature = "capi"),
    allow(dead_code, reason = "parts of the engine serve C and the layer alone")
)]

mod api;
mod error;
mod statistics;

pub use api::{OpenCLCtx, OpenCLCtxScope, statistics};
pub use error::Error;
pub use statistics::Statistics;

#[doc(hidden)]
pub use api::Site as __Site;

#[cfg(feature = "_engine")]
mod aside;
#[cfg(feature = "_engine")]
mod client;
#[cfg(feature = "_engine")]
mod clock;
#[cfg(feature = "_engine")]
mod collector;
#[cfg(feature = "_engine")]
mod detached;
#[cfg(feature = "_engine")]
mod device;
#[cfg(feature = "_engine")]
mod diagnostics;
#[cfg(feature = "_engine")]
mod driver;
#[cfg(feature = "_engine")]
mod engine;
#[cfg(feature = "_engine")]
mod gpu_ctx;
#[cfg(feature = "_engine")]
mod lane;
#[cfg(feature = "_engine")]
mod locations;
#[cfg(feature = "_engine")]
mod locks;
#[cfg(feature = "_engine")]
mod os;
#[cfg(feature = "_engine")]
mod placement;
#[cfg(feature = "_engine")]
mod poll;
#[cfg(feature = "_engine")]
mod probe;
#[cfg(feature = "_engine")]
mod query_ring;
#[cfg(feature = "_engine")]
mod record;
#[cfg(feature = "_engine")]
mod row;
#[cfg(feature = "_engine")]
mod rows;
#[cfg(feature = "_engine")]
mod threads;
#[cfg(feature = "_engine")]
mod time;

#[cfg(feature = "_bundled")]
mod bundled;
#[cfg(feature = "capi")]
mod ffi;
#[cfg(feature = "capi")]
mod host;

/// The engine as the loader layer uses it. It changes without notice.
#[cfg(feature = "_bundled")]
#[doc(hidden)]
pub mod __layer {
    pub use crate::bundled::{VIEWER, connections, finish, finish_when_quiet, listen, start, sys};
    pub use crate::client::{Client, Connection};
    pub use crate::collector::{exit_for_program, has_program_ended};
    pub use crate::device::{Command, Device, Observer, Outcome};
    pub use crate::diagnostics::{Cause, print};
    pub use crate::driver::{Driver, Event, GetInfo, Handle, info, list, text};
    pub use crate::engine::{Engine, guarded};
    pub use crate::error::StatusName;
    pub use crate::gpu_ctx::GpuCtx;
    pub use crate::lane::Zone;
    pub use crate::locations::{Location, Source, truncated};
    pub use crate::locks::{lock, lock_patiently, try_lock};
    pub use crate::os::{keep_loaded, now, with_signals_blocked};
    pub use crate::record::{Record, Work};
    pub use crate::time::{HostTime, Span};
}
