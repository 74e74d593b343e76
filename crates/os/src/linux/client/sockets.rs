//! Stand-ins for the bundled client's socket calls.
//!
//! They give every version of the client what its C API lacks: a socket of our choosing, a count of
//! connections, and descriptors that stay out of the way of the program and its children.

use std::ffi::{c_int, c_void};
use std::net::TcpListener;
use std::os::fd::AsRawFd;
use std::ptr::null_mut;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU64, Ordering::SeqCst};
use std::time::{Duration, Instant};

use super::{queue, shutdown};
use crate::linux::files::say;
use crate::linux::process::on_fork_in_child;
use crate::locks::lock;

/// An on-demand client drops a viewer that takes nothing for this long.
const STALL_LIMIT: libc::timeval = libc::timeval {
    tv_sec: 10,
    tv_usec: 0,
};
/// A program that closes descriptors wholesale gets the lowest numbers again, and the client would
/// read and write the program's files. This one is still within the usual limit of 1024.
const FIRST_DESCRIPTOR: c_int = 900;
/// As long as the client waits for a viewer at a time.
const ACCEPT_PAUSE: Duration = Duration::from_millis(10);

static OFFER: Mutex<Option<TcpListener>> = Mutex::new(None);
static OFFERED: Socket = Socket::none();
static LISTENER: Socket = Socket::none();
static VIEWER: Socket = Socket::none();
static IS_ON_DEMAND: AtomicBool = AtomicBool::new(false);
/// How many viewers an on-demand client has accepted.
pub static CONNECTIONS: AtomicU64 = AtomicU64::new(0);

/// A socket that its owner may have closed since, and whose number may be another file's by now.
struct Socket {
    number: AtomicI32,
    inode: AtomicU64,
}

impl Socket {
    const fn none() -> Self {
        Self {
            number: AtomicI32::new(-1),
            inode: AtomicU64::new(0),
        }
    }

    fn set(&self, number: c_int) {
        self.inode.store(socket_inode(number).unwrap_or(0), SeqCst);
        self.number.store(number, SeqCst);
    }

    fn if_open(&self) -> Option<c_int> {
        let number = self.number.load(SeqCst);
        (socket_inode(number)? == self.inode.load(SeqCst)).then_some(number)
    }
}

fn socket_inode(number: c_int) -> Option<u64> {
    // SAFETY: `fstat` takes any number, and only fills `file`.
    unsafe {
        let mut file: libc::stat = std::mem::zeroed();
        (libc::fstat(number, &mut file) == 0 && file.st_mode & libc::S_IFMT == libc::S_IFSOCK)
            .then_some(file.st_ino)
    }
}

/// The client takes it when its worker gets to run. Viewers queue on it until then.
pub fn offer(listener: TcpListener, is_on_demand: bool) {
    IS_ON_DEMAND.store(is_on_demand, SeqCst);
    OFFERED.set(listener.as_raw_fd());
    *lock(&OFFER) = Some(listener);
    on_fork_in_child(close_in_child);
}

/// A child that outlives its parent would keep the port taken, and the viewer waiting.
extern "C" fn close_in_child() {
    let sockets = [&OFFERED, &LISTENER, &VIEWER].into_iter();
    for number in sockets.filter_map(Socket::if_open) {
        // SAFETY: the descriptor is the client's, which does not run in a child.
        unsafe { libc::close(number) };
    }
}

/// Whether bytes are on their way to the viewer, or were within `time`.
pub fn has_sent_within(time: Duration) -> bool {
    // SAFETY: both calls only fill what they are given.
    VIEWER.if_open().is_some_and(|socket| unsafe {
        let (mut info, mut unsent): (libc::tcp_info, c_int) = std::mem::zeroed();
        let (to, mut size) = ((&raw mut info).cast(), size_of_val(&info) as _);
        libc::getsockopt(socket, libc::IPPROTO_TCP, libc::TCP_INFO, to, &mut size) == 0
            && libc::ioctl(socket, libc::TIOCOUTQ, &mut unsent) == 0
            && (unsent > 0 || u128::from(info.tcpi_last_data_sent) < time.as_millis())
    })
}

/// Gives a new socket a high number, where the limit allows. An error passes through.
fn out_of_the_way(socket: c_int) -> c_int {
    if socket < 0 {
        return socket;
    }
    // SAFETY: nothing else has the socket's number yet.
    unsafe {
        let moved = libc::fcntl(socket, libc::F_DUPFD_CLOEXEC, FIRST_DESCRIPTOR);
        if moved >= 0 {
            libc::close(socket);
        }
        moved.max(socket)
    }
}

#[unsafe(no_mangle)]
extern "C" fn __wrap_socket(domain: c_int, kind: c_int, protocol: c_int) -> c_int {
    // SAFETY: the call takes plain values.
    out_of_the_way(unsafe { libc::syscall(libc::SYS_socket, domain, kind, protocol) } as c_int)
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
        match lock(&OFFER).take_if(|_| is_clients) {
            Some(listener) => {
                shutdown::note_worker();
                let status = libc::dup3(listener.as_raw_fd(), socket, libc::O_CLOEXEC).min(0);
                LISTENER.set(socket);
                status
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
    if LISTENER.if_open() != Some(listener) {
        tell_of_closing();
        std::thread::sleep(ACCEPT_PAUSE);
        return -1;
    }
    // SAFETY: the arguments are those of a call to `accept`.
    let socket = out_of_the_way(unsafe { libc::accept4(listener, peer, len, libc::SOCK_CLOEXEC) });
    VIEWER.set(socket);
    if socket >= 0 && IS_ON_DEMAND.load(SeqCst) {
        queue::note_viewer(CONNECTIONS.fetch_add(1, SeqCst) == 0);
        let (limit, size) = (
            std::ptr::from_ref(&STALL_LIMIT).cast(),
            size_of_val(&STALL_LIMIT) as _,
        );
        // SAFETY: the option takes a `timeval`.
        unsafe { libc::setsockopt(socket, libc::SOL_SOCKET, libc::SO_SNDTIMEO, limit, size) };
    }
    socket
}

/// The client would try a closed descriptor for ever. It is told that the viewer has left.
#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_recv(
    socket: c_int,
    to: *mut c_void,
    len: usize,
    flags: c_int,
) -> isize {
    // SAFETY: the arguments are those of a call to `recv`.
    let received = unsafe { libc::recvfrom(socket, to, len, flags, null_mut(), null_mut()) };
    if received < 0 && socket_inode(socket).is_none() {
        tell_of_closing();
        return 0;
    }
    received
}

/// A send that ran into the limit may have got a few bytes out, and the client would try again.
#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_send(
    socket: c_int,
    from: *const c_void,
    len: usize,
    flags: c_int,
) -> isize {
    /// A link that is still of use takes more than this in that time.
    const TRICKLE: usize = 64 * 1024;
    let (began, limit) = (
        Instant::now(),
        Duration::from_secs(STALL_LIMIT.tv_sec as u64),
    );
    // SAFETY: the arguments are those of a call to `send`.
    let sent = unsafe { libc::sendto(socket, from, len, flags, std::ptr::null(), 0) };
    if sent < len.min(TRICKLE) as isize
        && IS_ON_DEMAND.load(SeqCst)
        && began.elapsed() >= limit.mul_f32(0.9)
    {
        say(format_args!(
            "the viewer has taken next to nothing for {limit:?}, and is dropped; its trace ends there, and another may connect"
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
