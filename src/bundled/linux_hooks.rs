//! Stand-ins for three C library calls of the bundled client, put in place by the linker's `--wrap`.
//!
//! They give every version of the client what its C API lacks: a socket of our choosing, a count of
//! connections, and a shutdown that frees nothing while other threads still use it.

use std::ffi::{c_int, c_void};
use std::net::TcpListener;
use std::os::fd::AsRawFd;
use std::sync::Mutex;
use std::sync::atomic::{AtomicI32, AtomicU64, Ordering::SeqCst};
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender, bounded};
use once_cell::sync::Lazy;

use crate::locks::lock;

/// An on-demand client drops a viewer that takes nothing for this long, which bounds its queue.
const STALL_LIMIT: libc::timeval = libc::timeval {
    tv_sec: 10,
    tv_usec: 0,
};

static LISTENER: Mutex<Option<TcpListener>> = Mutex::new(None);
static WORKER: AtomicU64 = AtomicU64::new(0);
pub static CONNECTIONS: AtomicU64 = AtomicU64::new(0);
static VIEWER_SOCKET: AtomicI32 = AtomicI32::new(-1);
static WORKER_ENDED: Lazy<(Sender<()>, Receiver<()>)> = Lazy::new(|| bounded(1));

/// The client takes it when its worker gets to run. Viewers queue on it until then.
pub fn offer(listener: TcpListener) {
    *lock(&LISTENER) = Some(listener);
}

pub fn note_worker_ended() {
    let _ = WORKER_ENDED.0.try_send(());
}

#[inline]
pub fn connections() -> u64 {
    CONNECTIONS.load(SeqCst)
}

pub fn wait_for_worker(limit: Duration) -> bool {
    WORKER_ENDED.1.recv_timeout(limit).is_ok()
}

/// Whether bytes are on their way to an on-demand client's viewer, or were within `time`.
pub fn has_sent_within(time: Duration) -> bool {
    let socket = VIEWER_SOCKET.load(SeqCst);
    // SAFETY: both calls only fill what they are given, and fail on anything but a TCP socket.
    unsafe {
        let (mut info, mut unsent): (libc::tcp_info, c_int) = std::mem::zeroed();
        let (to, mut size) = ((&raw mut info).cast(), size_of_val(&info) as _);
        libc::getsockopt(socket, libc::IPPROTO_TCP, libc::TCP_INFO, to, &mut size) == 0
            && libc::ioctl(socket, libc::TIOCOUTQ, &mut unsent) == 0
            && (unsent > 0 || u128::from(info.tcpi_last_data_sent) < time.as_millis())
    }
}

/// Swaps the client's socket for the one on offer.
#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_bind(
    socket: c_int,
    address: *const libc::sockaddr,
    len: libc::socklen_t,
) -> c_int {
    // SAFETY: the arguments are those of a call to `bind`, and the listener is open.
    unsafe {
        let is_clients = c_int::from((*address).sa_family) != libc::AF_UNIX;
        match lock(&LISTENER).take_if(|_| is_clients) {
            Some(listener) => {
                WORKER.store(libc::pthread_self() as u64, SeqCst);
                libc::dup3(listener.as_raw_fd(), socket, libc::O_CLOEXEC).min(0)
            }
            None => libc::syscall(libc::SYS_bind, socket, address, len) as c_int,
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_accept(
    listener: c_int,
    peer: *mut libc::sockaddr,
    len: *mut libc::socklen_t,
) -> c_int {
    // SAFETY: the arguments are those of a call to `accept`.
    let socket = unsafe { libc::accept4(listener, peer, len, libc::SOCK_CLOEXEC) };
    if socket >= 0 && super::IS_ON_DEMAND {
        CONNECTIONS.fetch_add(1, SeqCst);
        VIEWER_SOCKET.store(socket, SeqCst);
        let (limit, size) = (
            std::ptr::from_ref(&STALL_LIMIT).cast(),
            size_of_val(&STALL_LIMIT) as _,
        );
        // SAFETY: the option takes a `timeval`.
        unsafe { libc::setsockopt(socket, libc::SOL_SOCKET, libc::SO_SNDTIMEO, limit, size) };
    }
    socket
}

/// Once the client's shutdown has joined its worker, the viewer has everything. It goes no further.
#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_pthread_join(
    thread: libc::pthread_t,
    result: *mut *mut c_void,
) -> c_int {
    // SAFETY: the arguments are those of a call to `pthread_join`, and no deadline means none.
    let status = unsafe { libc::pthread_timedjoin_np(thread, result, std::ptr::null()) };
    if thread == WORKER.load(SeqCst) {
        note_worker_ended();
        loop {
            std::thread::park();
        }
    }
    status
}
