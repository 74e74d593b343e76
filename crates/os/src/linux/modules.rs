//! The modules of a process. Whatever asks the dynamic linker takes its lock, whose holder may be a
//! constructor that waits for one of ours. So none of ours may be held.

use std::ffi::{CStr, c_void};
use std::io::ErrorKind;
use std::mem::zeroed;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};

/// Stops `dlclose` from unmapping the module that holds `code`.
pub fn keep_loaded(code: *const c_void) {
    // SAFETY: `dladdr` takes any address and fills `module`; `RTLD_NOLOAD` runs no new code.
    unsafe {
        let mut module: libc::Dl_info = zeroed();
        if libc::dladdr(std::ptr::without_provenance(code.addr()), &mut module) != 0 {
            let flags = libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE;
            if libc::dlopen(module.dli_fname, flags).is_null() {
                // The main program is not found by name. Leave no error for the program to find.
                libc::dlerror();
            }
        }
    }
}

/// Returns false if any copy of this library in this process has claimed `address` before.
///
/// Static copies share no symbol, so they meet at the name of an abstract socket, which receives
/// nothing. Every release must form that name in the same way.
pub fn claim(address: usize) -> bool {
    // SAFETY: `getauxval` has no preconditions.
    let stack = unsafe { libc::getauxval(libc::AT_RANDOM) } as usize;
    // The stack's address tells equal pids of two containers apart. Hashing keeps both private.
    let mixed =
        (address as u64 ^ (stack as u64).rotate_left(32)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let name = format!("tracy-opencl/{}/{:08x}", std::process::id(), mixed >> 32);
    match SocketAddr::from_abstract_name(name).and_then(|name| UnixDatagram::bind_addr(&name)) {
        Ok(socket) => {
            let _ = socket.shutdown(std::net::Shutdown::Both);
            std::mem::forget(socket);
            true
        }
        Err(error) => error.kind() != ErrorKind::AddrInUse,
    }
}

/// LeakSanitizer's switches, where the program has it.
#[derive(Clone, Copy)]
pub struct LeakChecker([Option<extern "C" fn()>; 2]);

impl LeakChecker {
    pub fn find() -> Self {
        // SAFETY: both functions take and return nothing, and a missing one is null.
        let find = |name: &CStr| unsafe {
            let address = libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr());
            if address.is_null() {
                libc::dlerror();
            }
            std::mem::transmute::<*mut c_void, Option<extern "C" fn()>>(address)
        };
        Self([c"__lsan_disable", c"__lsan_enable"].map(find))
    }

    /// Runs `work`, whose allocations last for good but are pointed to only from memory that the
    /// checker does not search. It would report them, and fail a healthy program.
    pub fn exempting(self, work: impl FnOnce()) {
        self.0[0].inspect(|disable| disable());
        work();
        self.0[1].inspect(|enable| enable());
    }
}
