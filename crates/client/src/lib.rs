//! The Tracy client that the C library and the layer carry, for programs that have none.
//!
//! `client.cpp` builds it with stand-ins for some of its calls, which `sockets` and `files` answer.
//! C functions carry no data, so their state is static.

mod files;
mod sockets;

use std::ffi::{CStr, c_char};
use std::net::TcpListener;
use std::sync::atomic::Ordering::Relaxed;

use tables::{TracyCLClient, TracyCLFunction, common_client_functions};

pub use files::{serve, serve_no_files};
pub use sockets::{CONNECTIONS, viewer_socket};

pub const IS_ON_DEMAND: bool = cfg!(feature = "on-demand");
/// Later versions read the host clock itself.
pub const COUNTS_TSC_TICKS: bool = cfg!(feature = "tracy-0-13");
/// The version of the viewer that it needs.
pub const VIEWER: &CStr = if cfg!(feature = "tracy-0-13") {
    c"0.13.1"
} else if cfg!(feature = "tracy-0-14") {
    c"0.14"
} else {
    c"0.15"
};

/// As in `client.cpp`.
#[repr(C)]
struct Hooks {
    listener: extern "C" fn() -> isize,
    accept: extern "C" fn() -> isize,
    receive: unsafe extern "C" fn(isize, *mut u8, usize) -> isize,
    send: unsafe extern "C" fn(isize, *const u8, usize) -> isize,
    open: unsafe extern "C" fn(*const c_char, *const c_char) -> *mut libc::FILE,
}

unsafe extern "C" {
    fn tracy_opencl_client_start(hooks: &Hooks);
    fn tracy_opencl_client_finish();
    fn tracy_opencl_client_has_finished() -> bool;
    safe fn tracy_opencl_client_times_idle() -> u64;
    safe fn tracy_opencl_client_bytes_taken() -> u64;
}

macro_rules! linked {
    ($symbol:ident) => {{
        unsafe extern "C" {
            fn $symbol();
        }
        Some($symbol as unsafe extern "C" fn())
    }};
}

/// Its functions may be called once it is [started](start).
pub fn table() -> TracyCLClient {
    TracyCLClient {
        #[cfg(feature = "tracy-0-13")]
        emit_message_c: linked!(___tracy_emit_messageC),
        #[cfg(not(feature = "tracy-0-13"))]
        emit_log_string: linked!(___tracy_emit_logString),
        flags: u32::from(IS_ON_DEMAND) * tables::TRACY_OPENCL_MODULE_ON_DEMAND,
        ..common_client_functions!(linked)
    }
}

pub fn zone_begin_with_stack() -> TracyCLFunction {
    linked!(___tracy_emit_zone_begin_callstack)
}

/// Viewers queue on `listener` until the client's worker gets to run.
///
/// # Safety
/// Call it once in a process.
pub unsafe fn start(listener: TcpListener) {
    sockets::offer(listener);
    let hooks = Hooks {
        listener: sockets::listener,
        accept: sockets::accept,
        receive: sockets::receive,
        send: sockets::send,
        open: files::open,
    };
    // SAFETY: the client is built with a manual lifetime, and has not been started.
    os::with_signals_blocked(|| unsafe { tracy_opencl_client_start(&hooks) });
}

/// Has the client send what is left, and returns a function that tells whether it is done.
/// Other threads may go on calling the client.
///
/// # Safety
/// It must have been started.
pub unsafe fn finish() -> impl Fn() -> bool {
    // SAFETY: the caller vouches for that.
    unsafe {
        tracy_opencl_client_finish();
        || tracy_opencl_client_has_finished()
    }
}

/// How often the queue has been found empty, and how many bytes the client has taken since its first viewer came.
pub fn queue_gauge() -> (u64, u64) {
    (
        tracy_opencl_client_times_idle() + CONNECTIONS.load(Relaxed),
        tracy_opencl_client_bytes_taken() - sockets::TAKEN_BEFORE_VIEWER.load(Relaxed),
    )
}
