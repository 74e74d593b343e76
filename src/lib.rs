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
//! | `tracy` | Profile through `tracy-client` 0.19, for viewers on this machine |
//! | `tracy-0-18` | Profile through `tracy-client` 0.18 instead, as `profiling` and `wgpu-profiler` do |
//! | `tracy-remote`, `tracy-0-18-remote` | In the place of those two: listen on every interface. **Anyone who can reach the port can then read the program's code** |
//! | `only-localhost` | Listen on 127.0.0.1 only, whatever else is on. `tracy` and `tracy-0-18` include it |
//! | `ondemand` | Record only while a viewer is connected |
//! | `broadcast` | Announce the program to the viewers that can reach it |
//! | `ocl` | Take the `ocl` crate's contexts, queues and events too |
//! | `flush-on-exit` | At exit, wait until a viewer has everything |
//!
//! `capi`, which builds the C library, and the features that begin with `_` are not for other crates.

#![warn(missing_docs)]

mod api;
mod error;
mod statistics;

pub use api::{OpenCLCtx, OpenCLCtxScope, statistics};
pub use error::Error;
pub use statistics::Statistics;

#[doc(hidden)]
pub use api::{Launch as __Launch, Queue as __Queue, Site as __Site};

#[cfg(feature = "_engine")]
mod context;
#[cfg(feature = "_engine")]
mod device;
#[cfg(feature = "_engine")]
mod engine;
#[cfg(feature = "_engine")]
mod gpu_ctx;
#[cfg(feature = "_engine")]
mod launcher;
#[cfg(feature = "_engine")]
mod query_ring;
#[cfg(feature = "_engine")]
mod queue_zone;

#[cfg(feature = "capi")]
mod ffi;
