//! Destructors of thread-local data, without the dynamic linker's lock.
//!
//! The C library takes that lock to register one. Its holder may be a constructor that waits for this very thread.

use std::ffi::c_void;
use std::sync::OnceLock;

pub type Destructor = unsafe extern "C" fn(*mut c_void);

struct Entry {
    destructor: Destructor,
    object: *mut c_void,
    earlier: *mut Entry,
}

fn key() -> Option<libc::pthread_key_t> {
    static KEY: OnceLock<Option<libc::pthread_key_t>> = OnceLock::new();
    let mut key = 0;
    *KEY.get_or_init(|| {
        // SAFETY: the call only fills `key`.
        (unsafe { libc::pthread_key_create(&mut key, Some(run_all)) } == 0).then_some(key)
    })
}

/// Calls `destructor` as this thread ends, but not at `exit`.
///
/// # Safety
/// It must then be sound to call it with `object`, and this module be loaded for good.
pub unsafe fn register(destructor: Destructor, object: *mut c_void) {
    let Some(key) = key() else { return };
    // SAFETY: the key exists, and its value is null or an entry.
    unsafe {
        let earlier = libc::pthread_getspecific(key).cast();
        let entry = Box::new(Entry {
            destructor,
            object,
            earlier,
        });
        libc::pthread_setspecific(key, Box::into_raw(entry).cast());
    }
}

/// What these register in turn has the system call this again.
unsafe extern "C" fn run_all(newest: *mut c_void) {
    let mut next = newest.cast::<Entry>();
    while !next.is_null() {
        // SAFETY: each entry is from `register`, and is in one list.
        unsafe {
            let entry = Box::from_raw(next);
            (entry.destructor)(entry.object);
            next = entry.earlier;
        }
    }
}

/// Defines two functions that take the place of the system's in the calling module alone, for Rust's thread-local
/// data and for that of Tracy's client. That module must never be unloaded.
#[macro_export]
macro_rules! replace_thread_exit {
    () => {
        $crate::replace_thread_exit!(__cxa_thread_atexit_impl);
        $crate::replace_thread_exit!(__cxa_thread_atexit);
    };
    ($name:ident) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(
            destructor: $crate::thread_exit::Destructor,
            object: *mut std::ffi::c_void,
            _module: *mut std::ffi::c_void,
        ) -> std::ffi::c_int {
            // SAFETY: the caller asks for just that, and the module is never unloaded.
            unsafe { $crate::thread_exit::register(destructor, object) };
            0
        }
    };
}
