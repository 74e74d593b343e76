//! ThreadSanitizer sees the layer copy memory but not its locks, so it would report races and fail a healthy program.

use std::ffi::{c_char, c_int};
use std::sync::OnceLock;

use crate::unix::modules::Module;

type Switch = extern "C" fn(file: *const c_char, line: c_int);

/// Each of them covers writes too.
static SWITCHES: OnceLock<[Switch; 2]> = OnceLock::new();

crate::on_load!(find);

/// It takes the dynamic linker's lock, which a constructor has already.
extern "C" fn find() {
    // SAFETY: both functions have that type, and a missing one is null.
    let find = |name| unsafe {
        std::mem::transmute::<*const (), Option<Switch>>(Module(libc::RTLD_DEFAULT).symbol(name))
    };
    if let [Some(_), Some(off), Some(on)] = [
        "__tsan_init",
        "AnnotateIgnoreReadsBegin",
        "AnnotateIgnoreReadsEnd",
    ]
    .map(find)
    {
        let _ = SWITCHES.set([off, on]);
    }
}

pub fn is_present() -> bool {
    SWITCHES.get().is_some()
}

/// `work` must not unwind.
#[inline(always)]
pub fn exempting<T>(work: impl FnOnce() -> T) -> T {
    switch(0);
    let result = work();
    switch(1);
    result
}

fn switch(index: usize) {
    SWITCHES.get().inspect(|both| both[index](c"".as_ptr(), 0));
}
