//! The table of Tracy functions for Rust programs: those of `tracy-client`'s client.

use std::ffi::c_char;

// Asking for the older series wins, so that a library's `tracy` need not bring in a second client.
#[cfg(not(feature = "tracy-0-18"))]
use tracy_client as tracy;
#[cfg(feature = "tracy-0-18")]
use tracy_client_0_18 as tracy;

use live::client::{Client, Messages, Viewers, ZoneTextFormat};
use live::linked_gpu_calls;

use crate::engine::Started;

pub fn start() -> Result<Started, String> {
    os::matching_tracy_rate(tracy::Client::start);
    // Any crate in the program may have switched `ondemand` on, so ask the client itself.
    let viewers = match os::linked_client() {
        (false, _) => Viewers::One,
        // SAFETY: that is the function's type.
        (true, Some(format)) => Viewers::Guessed(unsafe {
            std::mem::transmute::<unsafe extern "C" fn(), ZoneTextFormat>(format)
        }),
        (true, None) => {
            let reason = "on-demand Tracy 0.13 cannot tell one viewer from the next; update \
                          tracy-client to 0.18.5 or later, or switch `ondemand` off";
            return Err(reason.into());
        }
    };
    let gpu = linked_gpu_calls!(tracy::sys);
    // SAFETY: these are the functions of the one client that is linked in.
    Ok((
        unsafe { Client::new(gpu, Messages::Colored(message), viewers, None) }?,
        || {},
    ))
}

/// Goes through `tracy-client`, since the C function differs between the versions that it may use.
unsafe extern "C" fn message(text: *const c_char, len: usize, rgb: u32, _: i32) {
    // SAFETY: `Client::warn` passes the bytes of a `str`.
    let text =
        unsafe { std::str::from_utf8_unchecked(std::slice::from_raw_parts(text.cast(), len)) };
    tracy::Client::start().color_message(text, rgb << 8, 0);
}
