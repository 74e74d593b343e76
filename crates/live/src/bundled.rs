//! The Tracy client that the C library and the layer carry, for programs that have none.

use std::io::ErrorKind;
use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener};
use std::num::NonZeroU32;
use std::ops::RangeInclusive;
use std::time::Duration;

use tables::{TracyCLClient, TracyCLFunction, common_client_functions, untyped};

use crate::client::{Client, Viewers};
use crate::shedding::{DEFAULT_MEGABYTES, Shedding};

#[cfg(feature = "bundled-0-13")]
mod version {
    pub use tracy_client_sys_0_28 as sys;
    pub const VIEWER: &std::ffi::CStr = c"0.13.1";
}

#[cfg(all(feature = "bundled-0-14", not(feature = "bundled-0-13")))]
mod version {
    pub use tracy_client_sys_0_30 as sys;
    pub const VIEWER: &std::ffi::CStr = c"0.14";
}

#[cfg(not(any(feature = "bundled-0-14", feature = "bundled-0-13")))]
mod version {
    pub use tracy_client_sys as sys;
    pub const VIEWER: &std::ffi::CStr = c"0.15";
}

pub use version::VIEWER;
use version::sys;

const DEFAULT_PORTS: RangeInclusive<u16> = 8086..=8105;
const IS_ON_DEMAND: bool = cfg!(feature = "bundled-on-demand");

pub(crate) fn table() -> TracyCLClient {
    macro_rules! linked {
        ($symbol:ident) => {
            untyped(sys::$symbol as *const ())
        };
    }
    TracyCLClient {
        #[cfg(feature = "bundled-0-13")]
        emit_message_c: linked!(___tracy_emit_messageC),
        #[cfg(not(feature = "bundled-0-13"))]
        emit_log_string: linked!(___tracy_emit_logString),
        flags: u32::from(IS_ON_DEMAND) * tables::TRACY_OPENCL_MODULE_ON_DEMAND,
        ..common_client_functions!(linked)
    }
}

pub(crate) fn zone_begin_with_stack() -> TracyCLFunction {
    untyped(sys::___tracy_emit_zone_begin_callstack as *const ())
}

/// Listens on the first of `ports` that is free.
pub fn listen(address: IpAddr, ports: RangeInclusive<u16>) -> Result<TcpListener, String> {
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
    Err(format!(
        "cannot listen for a viewer on {first}{further}: {failure}"
    ))
}

fn setting<T: std::str::FromStr>(name: &str, kind: &str) -> Result<Option<T>, String> {
    let value = std::env::var_os(name).filter(|value| !value.is_empty());
    let value = value.as_ref().map(|value| value.to_string_lossy());
    let refuse = |value| format!("{name} is {value:?}, which is not {kind}");
    value
        .map(|value| value.trim().parse().map_err(|_| refuse(value)))
        .transpose()
}

/// Starts the client as `TRACY_OPENCL_LISTEN`, `TRACY_PORT` and `TRACY_OPENCL_VIEWER_BUFFER` say.
pub fn start_as_configured(leak_checker: os::LeakChecker) -> Result<Client, String> {
    let address = setting("TRACY_OPENCL_LISTEN", "an IP address")?;
    let port = setting::<std::num::NonZeroU16>("TRACY_PORT", "a port")?;
    let ports = port.map_or(DEFAULT_PORTS, |port| port.get()..=port.get());
    let buffer = setting("TRACY_OPENCL_VIEWER_BUFFER", "a number of megabytes")?;
    start(
        listen(address.unwrap_or(Ipv4Addr::LOCALHOST.into()), ports)?,
        buffer,
        leak_checker,
    )
}

/// Starts the client on `listener`. Call it once. On demand, `buffer` megabytes may wait for a viewer.
pub fn start(
    listener: TcpListener,
    buffer: Option<NonZeroU32>,
    leak_checker: os::LeakChecker,
) -> Result<Client, String> {
    // SAFETY: the client is built with a manual lifetime, and has not been started.
    let start = || os::with_signals_blocked(|| unsafe { sys::___tracy_startup_profiler() });
    os::client::offer(listener, IS_ON_DEMAND);
    // Later versions read the host clock itself; see `scripts/build.sh`.
    if cfg!(feature = "bundled-0-13") {
        os::matching_tracy_rate(|| leak_checker.exempting(start));
    } else {
        leak_checker.exempting(start);
    }
    let viewers = if IS_ON_DEMAND {
        Viewers::Accepted(&os::client::CONNECTIONS)
    } else {
        Viewers::One
    };
    // SAFETY: these are the functions of the one client that is linked in.
    let mut client = unsafe { Client::with_viewers(&table(), viewers) }?;
    if IS_ON_DEMAND {
        client.shedding = Shedding::new(
            os::client::queue_gauge,
            buffer.map_or(DEFAULT_MEGABYTES, NonZeroU32::get),
        );
    }
    Ok(client)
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
    let has_started = os::background::at_exit(Duration::ZERO, move || {
        shut_down();
        os::client::note_worker_ended();
    });
    if !has_started {
        os::say("the trace may end early, since no thread could start at exit");
        return false;
    }
    os::client::wait_for_worker(limit)
}

/// As [`finish`], for a viewer that will never say that it has everything. It is taken to have
/// when nothing has been on its way to it for `quiet`.
pub fn finish_when_quiet(quiet: Duration, limit: Duration) -> bool {
    let began = std::time::Instant::now();
    let mut is_done = finish(quiet);
    while !is_done && began.elapsed() < limit {
        is_done = !os::client::has_sent_within(quiet) || os::client::wait_for_worker(quiet / 10);
    }
    is_done
}
