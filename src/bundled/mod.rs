//! The Tracy client that the C library and the layer carry, for programs that have none.
//!
//! `scripts/seal.sh` puts the submodules' `__wrap_` functions in place of calls that the client makes.

mod linux_files;
mod linux_shutdown;
mod linux_sockets;
mod linux_thread_id;

use std::io::ErrorKind;
use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener};
use std::ops::RangeInclusive;
use std::time::Duration;

use crate::client::{Client, Messages, Viewers, linked_gpu_calls};
use crate::{Error, aside, diagnostics, os};

#[cfg(feature = "_bundled-0-13")]
mod version {
    pub use tracy_client_sys_0_28 as sys;
    pub const VIEWER: &std::ffi::CStr = c"0.13.1";
    pub const MESSAGES: super::Messages = super::Messages::Colored(sys::___tracy_emit_messageC);
}

#[cfg(all(feature = "_bundled-0-14", not(feature = "_bundled-0-13")))]
mod version {
    pub use tracy_client_sys_0_30 as sys;
    pub const VIEWER: &std::ffi::CStr = c"0.14";
    pub const MESSAGES: super::Messages = super::Messages::Log(sys::___tracy_emit_logString);
}

#[cfg(not(any(feature = "_bundled-0-14", feature = "_bundled-0-13")))]
mod version {
    pub use tracy_client_sys as sys;
    pub const VIEWER: &std::ffi::CStr = c"0.15";
    pub const MESSAGES: super::Messages = super::Messages::Log(sys::___tracy_emit_logString);
}

pub use linux_sockets::connections;
pub use version::{VIEWER, sys};

const DEFAULT_PORTS: RangeInclusive<u16> = 8086..=8105;
const IS_ON_DEMAND: bool = cfg!(feature = "_bundled-on-demand");

/// Listens on the first of `ports` that is free.
pub fn listen(address: IpAddr, ports: RangeInclusive<u16>) -> Result<TcpListener, Error> {
    let mut failure = std::io::Error::from(ErrorKind::AddrInUse);
    for port in ports.clone() {
        match TcpListener::bind((address, port)) {
            Ok(listener) => return Ok(listener),
            Err(error) if error.kind() == ErrorKind::AddrInUse => {}
            Err(error) => {
                failure = error;
                break;
            }
        }
    }
    let first = SocketAddr::new(address, *ports.start());
    let further = if ports.len() > 1 {
        " or the ports above it"
    } else {
        ""
    };
    Err(Error::Client(format!(
        "cannot listen for a viewer on {first}{further}: {failure}"
    )))
}

/// Listens where `TRACY_OPENCL_LISTEN` and `TRACY_PORT` say.
pub fn listen_as_configured() -> Result<TcpListener, Error> {
    fn setting<T: std::str::FromStr>(name: &str, kind: &str) -> Result<Option<T>, Error> {
        let value = std::env::var_os(name).filter(|value| !value.is_empty());
        let value = value.as_ref().map(|value| value.to_string_lossy());
        let refuse = |value| Error::Client(format!("{name} is {value:?}, which is not {kind}"));
        value
            .map(|value| value.trim().parse().map_err(|_| refuse(value)))
            .transpose()
    }
    let address = setting("TRACY_OPENCL_LISTEN", "an IP address")?;
    let port = setting::<std::num::NonZeroU16>("TRACY_PORT", "a port")?;
    let ports = port.map_or(DEFAULT_PORTS, |port| port.get()..=port.get());
    listen(address.unwrap_or(Ipv4Addr::LOCALHOST.into()), ports)
}

/// Starts the client on `listener`. Call it once.
pub fn start(listener: TcpListener) -> Result<Client, Error> {
    // SAFETY: the client is built with a manual lifetime, and has not been started.
    let start = || os::with_signals_blocked(|| unsafe { sys::___tracy_startup_profiler() });
    linux_sockets::offer(listener);
    // Later versions read the host clock itself; see `scripts/build.sh`.
    if cfg!(feature = "_bundled-0-13") {
        os::matching_tracy_rate(|| os::exempt_from_leak_check(start));
    } else {
        os::exempt_from_leak_check(start);
    }
    let viewers = if IS_ON_DEMAND {
        Viewers::Accepted(&linux_sockets::CONNECTIONS)
    } else {
        Viewers::One
    };
    let gpu = linked_gpu_calls!(sys);
    // SAFETY: these are the functions of the one client that is linked in.
    unsafe { Client::new(gpu, version::MESSAGES, viewers, None) }
}

/// Waits until a connected viewer has everything, or with `TRACY_NO_EXIT` until one has had it.
/// Returns false if `limit` passed first. Other threads may go on calling the client.
pub fn finish(limit: Duration) -> bool {
    // SAFETY: the client was started, and the hooks stop this call before it frees anything in use.
    let shut_down = || unsafe {
        // The viewer opens on the last whole frames. With none, it shows only Tracy's own start.
        sys::___tracy_emit_frame_mark(std::ptr::null());
        sys::___tracy_shutdown_profiler();
    };
    if aside::run(move || {
        shut_down();
        linux_shutdown::note_worker_ended();
    })
    .is_none()
    {
        diagnostics::print("the trace may end early, since no thread could start at exit");
        return false;
    }
    linux_shutdown::wait_for_worker(limit)
}

/// As [`finish`], for a viewer that will never say that it has everything. It is taken to have
/// when nothing has been on its way to it for `quiet`.
pub fn finish_when_quiet(quiet: Duration, limit: Duration) -> bool {
    let began = std::time::Instant::now();
    let mut is_done = finish(quiet);
    while !is_done && began.elapsed() < limit {
        is_done =
            !linux_sockets::has_sent_within(quiet) || linux_shutdown::wait_for_worker(quiet / 10);
    }
    is_done
}
