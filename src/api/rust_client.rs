//! The table of Tracy functions for Rust programs: those of `tracy-client`'s client.

use std::ffi::c_char;

// Asking for the older series wins, so that a library's `tracy` need not bring in a second client.
#[cfg(not(feature = "_client-0-18"))]
use tracy_client as tracy;
#[cfg(feature = "_client-0-18")]
use tracy_client_0_18 as tracy;

use live::client::Client;
use tables::{TracyCLClient, common_client_functions, untyped};

use crate::engine::Started;

#[cfg_attr(
    any(target_os = "linux", target_os = "android"),
    path = "linked_client.rs"
)]
#[cfg_attr(any(target_os = "macos", windows), path = "declared_client.rs")]
mod build;

pub fn table() -> TracyCLClient {
    macro_rules! linked {
        ($symbol:ident) => {
            untyped(tracy::sys::$symbol as *const ())
        };
    }
    let emit_message_c = untyped(message as *const ());
    TracyCLClient {
        // Any crate in the program may have switched `ondemand` on.
        only_on_demand: build::only_on_demand(),
        emit_zone_text_fmt: build::emit_zone_text_fmt(),
        emit_message_c,
        ..common_client_functions!(linked)
    }
    .with_own_flags()
}

/// Does nothing if it runs already.
pub fn start_client() {
    tracy::Client::start();
}

pub fn start() -> Result<Started, String> {
    if cfg!(all(
        any(feature = "tracy-remote", feature = "tracy-0-18-remote"),
        feature = "only-localhost"
    )) {
        os::say(
            "remote viewers cannot connect, since a crate has switched on `tracy`, `tracy-0-18` or \
             `only-localhost`; `cargo tree -e features -i tracy-opencl` shows which",
        );
    }
    os::matching_tracy_rate(start_client);
    let table = table();
    if table.only_on_demand.is_some() && table.emit_zone_text_fmt.is_none() {
        return Err(build::TOO_OLD.into());
    }
    // SAFETY: these are the functions of the one client that is linked in.
    Ok((unsafe { Client::from_table(&table) }?, || {}))
}

/// Goes through `tracy-client`, since the C function differs between the versions that it may use.
unsafe extern "C" fn message(text: *const c_char, len: usize, rgb: u32, _: i32) {
    // SAFETY: `Client::warn` passes the bytes of a `str`.
    let text =
        unsafe { std::str::from_utf8_unchecked(std::slice::from_raw_parts(text.cast(), len)) };
    tracy::Client::start().color_message(text, rgb << 8, 0);
}
