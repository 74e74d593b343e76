//! Keeps the bundled client away from the dynamic linker's lock.
//!
//! C++ takes that lock to register a thread-local's destructor, which the client does as it starts
//! and on a thread's first zone, while a lock of ours is held. It is never unloaded, so a key serves.

use std::ffi::{c_int, c_void};

type Destructor = unsafe extern "C" fn(*mut c_void);

/// The client has one such variable.
#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap___cxa_thread_atexit(
    destructor: Destructor,
    object: *mut c_void,
    _module: *mut c_void,
) -> c_int {
    static KEY: std::sync::OnceLock<(usize, Option<libc::pthread_key_t>)> =
        std::sync::OnceLock::new();
    let mut key = 0;
    // SAFETY: the destructor is called once with the object, at its thread's end, as C++ would.
    unsafe {
        let mut create =
            || (libc::pthread_key_create(&mut key, Some(destructor)) == 0).then_some(key);
        match *KEY.get_or_init(|| (destructor as usize, create())) {
            (known, Some(key)) if known == destructor as usize => {
                libc::pthread_setspecific(key, object)
            }
            _ => 0,
        }
    }
}
