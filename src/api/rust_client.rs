//! The table of Tracy functions for Rust programs: those of `tracy-client`'s client.

use std::ffi::c_char;

// Asking for the older series wins, so that a library's `tracy` need not bring in a second client.
#[cfg(not(feature = "tracy-0-18"))]
use tracy_client as tracy;
#[cfg(feature = "tracy-0-18")]
use tracy_client_0_18 as tracy;

use crate::client::{Client, Messages, Viewers, linked_gpu_calls};
use crate::{Error, os};

pub fn start() -> Result<Client, Error> {
    os::matching_tracy_rate(tracy::Client::start);
    // Any crate in the program may have switched `ondemand` on, so ask the client itself.
    let viewers = match os::linked_client() {
        (false, _) => Viewers::One,
        (true, Some(format)) => Viewers::Guessed(format),
        (true, None) => {
            let reason = "on-demand Tracy 0.13 cannot tell one viewer from the next; update \
                          tracy-client to 0.18.5 or later, or switch `ondemand` off";
            return Err(Error::Client(reason.into()));
        }
    };
    let gpu = linked_gpu_calls!(tracy::sys);
    // SAFETY: these are the functions of the one client that is linked in.
    unsafe { Client::new(gpu, Messages::Colored(message), viewers, None) }
}

/// Goes through `tracy-client`, since the C function differs between the versions that it may use.
unsafe extern "C" fn message(text: *const c_char, len: usize, rgb: u32, _: i32) {
    // SAFETY: `Client::warn` passes the bytes of a `str`.
    let text =
        unsafe { std::str::from_utf8_unchecked(std::slice::from_raw_parts(text.cast(), len)) };
    tracy::Client::start().color_message(text, rgb << 8, 0);
}
