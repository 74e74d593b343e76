//! Stand-ins for the client's socket calls.
//!
//! They give every version of the client what its C API lacks: a socket of our choosing, a count of
//! connections, and descriptors that stay out of the way of the program and its children.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::{Duration, Instant};

use os::{LentSocket, say};

use crate::{IS_ON_DEMAND, tracy_opencl_client_bytes_taken};

/// An on-demand client drops a viewer that takes nothing for this long.
const STALL_LIMIT: Duration = Duration::from_secs(10);
/// A link that is still of use takes more than this in that time.
const TRICKLE: usize = 64 * 1024;
/// As long as the client waits for a viewer at a time.
const ACCEPT_PAUSE: Duration = Duration::from_millis(10);

static LISTENER: LentSocket = LentSocket::none();
static VIEWER: LentSocket = LentSocket::none();
/// How many viewers the client has accepted.
pub static CONNECTIONS: AtomicU64 = AtomicU64::new(0);
pub static TAKEN_BEFORE_VIEWER: AtomicU64 = AtomicU64::new(0);

pub fn viewer_socket() -> &'static LentSocket {
    &VIEWER
}

pub fn offer(listener: TcpListener) {
    LISTENER.lend(listener);
    os::on_fork_in_child(close_in_child);
}

/// A child that outlives its parent would keep the port taken, and the viewer waiting.
extern "C" fn close_in_child() {
    // SAFETY: they are the client's, which does not run in a child.
    unsafe {
        LISTENER.close();
        VIEWER.close();
    }
}

pub extern "C" fn listener() -> isize {
    LISTENER.if_open().unwrap_or(-1)
}

pub extern "C" fn accept() -> isize {
    let Some(listener) = LISTENER.if_open() else {
        tell_of_closing();
        std::thread::sleep(ACCEPT_PAUSE);
        return -1;
    };
    // SAFETY: the socket is open.
    let Ok((viewer, _)) = unsafe { LentSocket::borrow::<TcpListener>(listener) }.accept() else {
        return -1;
    };
    if IS_ON_DEMAND {
        let _ = viewer.set_write_timeout(Some(STALL_LIMIT));
    }
    if CONNECTIONS.fetch_add(1, SeqCst) == 0 {
        TAKEN_BEFORE_VIEWER.store(tracy_opencl_client_bytes_taken(), SeqCst);
    }
    VIEWER.lend(viewer)
}

/// The client would try a closed descriptor for ever. It is told that the viewer has left.
pub unsafe extern "C" fn receive(socket: isize, to: *mut u8, size: usize) -> isize {
    // SAFETY: the arguments are those of a call to `recv`.
    let received = unsafe {
        LentSocket::borrow::<TcpStream>(socket).read(std::slice::from_raw_parts_mut(to, size))
    };
    match received {
        Ok(received) => {
            // A new viewer must be sent the current state even if the program is idle.
            os::background::WORK.notify();
            received as isize
        }
        Err(_) if VIEWER.if_open().is_some() => -1,
        Err(_) => {
            tell_of_closing();
            0
        }
    }
}

/// A send that ran into the limit may have got a few bytes out, and the client would try again.
pub unsafe extern "C" fn send(socket: isize, from: *const u8, size: usize) -> isize {
    let began = Instant::now();
    // SAFETY: the arguments are those of a call to `send`.
    let sent = VIEWER.sending(|| unsafe {
        LentSocket::borrow::<TcpStream>(socket).write(std::slice::from_raw_parts(from, size))
    });
    let sent = sent.map_or(-1, |sent| sent as isize);
    if sent < size.min(TRICKLE) as isize
        && IS_ON_DEMAND
        && began.elapsed() >= STALL_LIMIT.mul_f32(0.9)
    {
        say(format_args!(
            "the viewer has taken next to nothing for {STALL_LIMIT:?}, and is dropped; its trace ends there, and another may connect"
        ));
        return -1;
    }
    sent
}

fn tell_of_closing() {
    static ONCE: std::sync::Once = std::sync::Once::new();
    ONCE.call_once(|| {
        say("the program has closed Tracy's sockets, so no viewer sees the rest");
    });
}
