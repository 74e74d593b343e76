//! Everything that is particular to the operating system.
//!
//! Each `pub use` below is the interface for one part of the product, and `system` is the folder
//! that provides it. The other modules are built on that, and serve every system.

#[cfg(not(any(
    target_os = "linux",
    target_os = "android",
    target_os = "macos",
    all(windows, target_pointer_width = "64")
)))]
compile_error!(
    "tracy-opencl profiles on Linux, 64-bit Windows, macOS and Android; build without its `tracy` feature here"
);

pub mod background;
#[cfg(any(
    target_os = "linux",
    target_os = "android",
    all(windows, feature = "layer")
))]
mod call_depth;
#[cfg(feature = "layer")]
pub mod diversion;
#[cfg(feature = "layer")]
mod loaded_module;
#[cfg(feature = "layer")]
mod loader_kind;
pub mod locks;
#[cfg(any(target_os = "linux", windows))]
mod mapped;
mod message;
mod run_start;
#[cfg(feature = "launch")]
mod stop;
#[cfg(feature = "symbols")]
mod symbol;
#[cfg_attr(any(target_os = "linux", target_os = "android"), path = "linux/mod.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod system;
pub mod threads;
#[cfg(unix)]
mod unix;
mod wakeup;

// The library.
pub use message::say;
pub use system::{
    LeakChecker, LentSocket, Module, claim, is_forked, is_too_late, keep_loaded,
    matching_tracy_rate, now, on_exit, on_fork_in_child, printing_can_fail, tries_to_print,
    watch_for_fork, with_signals_blocked, write_stderr,
};
pub use wakeup::Wakeup;

// The bundled client.
pub use system::stream_of;

// `report` and `compare`.
pub use run_start::RunStart;
pub use system::{
    hostname, is_locked, is_stream, lock_unless_taken, open_stream, private_folder, rename_over,
    text_from_bytes, write_file,
};

// The layer and `run`.
#[cfg(feature = "layer")]
pub use loader_kind::LoaderKind;
#[cfg(any(target_os = "linux", target_os = "android", windows))]
pub use system::tracing::*;
