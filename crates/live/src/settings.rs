//! Settings from the environment.

use std::num::NonZeroU32;

pub fn setting<T: std::str::FromStr>(name: &str, kind: &str) -> Result<Option<T>, String> {
    let value = std::env::var_os(name).filter(|value| !value.is_empty());
    let value = value.as_ref().map(|value| value.to_string_lossy());
    let refuse = |value| format!("{name} is {value:?}, which is not {kind}");
    value
        .map(|value| value.trim().parse().map_err(|_| refuse(value)))
        .transpose()
}

/// How many megabytes may wait for a viewer.
pub fn configured_buffer() -> Result<Option<NonZeroU32>, String> {
    setting("TRACY_OPENCL_VIEWER_BUFFER", "a number of megabytes")
}
