//! How `tracy-client`'s client was built, as its bindings tell. These systems have no weak references.

use tables::{TracyCLFunction, untyped};

use super::tracy::sys;

pub const TOO_OLD: &str = "on this system, tracy-client must be 0.18.5 or later";

/// From 0.14, an on-demand client's zones hold their connection. An older one may be on demand too.
pub fn only_on_demand() -> TracyCLFunction {
    let has_connection = size_of::<sys::___tracy_c_zone_context>() > size_of::<u64>();
    untyped(sys::___tracy_connected as *const ())
        .filter(|_| has_connection || emit_zone_text_fmt().is_none())
}

#[allow(dead_code, non_upper_case_globals, unused_imports)]
pub fn emit_zone_text_fmt() -> TracyCLFunction {
    const ___tracy_emit_zone_text_fmt: usize = 0;
    {
        // Where the bindings have the function, it hides the constant.
        use sys::*;
        untyped(___tracy_emit_zone_text_fmt as *const ())
    }
}

#[cfg(windows)]
os::on_load!(offer);

#[cfg(windows)]
extern "C" fn offer() {
    unsafe extern "C" {
        fn atexit();
    }
    os::locks::guarded(|| {
        crate::launcher::offer_client(&tables::TracyCLClient {
            at_exit: Some(atexit),
            ..super::table()
        })
    });
}
