//! Starts and finishes the Tracy client that the C library and the layer carry.

use std::io::ErrorKind;
use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener};
use std::num::NonZeroU32;
use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

pub use ::client::VIEWER;
use ::client::{COUNTS_TSC_TICKS, IS_ON_DEMAND};

use crate::client::{Client, Viewers};
use crate::settings::{configured_buffer, setting};
use crate::shedding::Shedding;

const DEFAULT_PORTS: RangeInclusive<u16> = 8086..=8105;
const FINISH_POLL: Duration = Duration::from_millis(1);

/// Listens on the first of `ports` that is free.
pub fn listen(address: IpAddr, ports: RangeInclusive<u16>) -> Result<TcpListener, String> {
    let mut failure = std::io::Error::from(ErrorKind::AddrInUse);
    for port in ports.clone() {
        match TcpListener::bind((address, port)) {
            Ok(listener) => return Ok(listener),
            Err(error) if error.kind() == ErrorKind::AddrInUse => {}
            // Windows says so of a port that is reserved.
            Err(error) if error.kind() == ErrorKind::PermissionDenied => failure = error,
            Err(error) => {
                failure = error;
                break;
            }
        }
    }
    let first = SocketAddr::new(address, *ports.start());
    let further = match ports.len() {
        0 | 1 => "",
        _ => " or the ports above it",
    };
    Err(format!(
        "cannot listen for a viewer on {first}{further}: {failure}"
    ))
}

/// Starts the client as `TRACY_OPENCL_LISTEN`, `TRACY_PORT` and `TRACY_OPENCL_VIEWER_BUFFER` say.
pub fn start_as_configured(leak_checker: os::LeakChecker) -> Result<Client, String> {
    let address = setting("TRACY_OPENCL_LISTEN", "an IP address")?;
    let port = setting::<std::num::NonZeroU16>("TRACY_PORT", "a port")?;
    let ports = port.map_or(DEFAULT_PORTS, |port| port.get()..=port.get());
    let listener = listen(address.unwrap_or(Ipv4Addr::LOCALHOST.into()), ports)?;
    start(listener, configured_buffer()?, leak_checker)
}

/// Starts the client on `listener`. Call it once. `buffer` megabytes may wait for a viewer.
pub fn start(
    listener: TcpListener,
    buffer: Option<NonZeroU32>,
    leak_checker: os::LeakChecker,
) -> Result<Client, String> {
    // SAFETY: the caller has not started it before.
    let start = || unsafe { ::client::start(listener) };
    if COUNTS_TSC_TICKS {
        os::matching_tracy_rate(|| leak_checker.exempting(start));
    } else {
        leak_checker.exempting(start);
    }
    let viewers = match IS_ON_DEMAND {
        true => Viewers::Accepted(&::client::CONNECTIONS),
        false => Viewers::One,
    };
    let shedding = Shedding::new(Some(::client::queue_gauge), buffer);
    // SAFETY: these are the functions of the one client that is linked in.
    unsafe { Client::new(&::client::table(), viewers, shedding) }
}

/// Waits until a connected viewer has everything, or with `TRACY_NO_EXIT` until one has had it.
/// Returns false if `limit` passed first. Other threads may go on calling the client.
pub fn finish(limit: Duration) -> bool {
    finish_unless(limit, |_| false)
}

/// As [`finish`], for a viewer that will never say that it has everything. It is taken to have
/// when nothing has been on its way to it for `quiet`.
#[cfg(any(target_os = "linux", windows))]
pub fn finish_when_quiet(quiet: Duration, limit: Duration) -> bool {
    finish_unless(limit, |waited| {
        waited >= quiet && !::client::viewer_socket().has_sent_within(quiet)
    })
}

fn finish_unless(limit: Duration, is_enough: impl Fn(Duration) -> bool) -> bool {
    // SAFETY: the client was started.
    let (began, has_finished) = (Instant::now(), unsafe { ::client::finish() });
    while !has_finished() && !is_enough(began.elapsed()) {
        if began.elapsed() >= limit {
            return false;
        }
        std::thread::sleep(FINISH_POLL);
    }
    true
}
