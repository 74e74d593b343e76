//! Built and linked for Android. Nothing here can run it.
//!
//! With no NDK at hand, Tracy's client is compiled against musl's headers, and the system's own
//! functions are left for the device to supply.

use crate::support::{built_for, exported_symbols, symbols, with_tools};

const TARGET: &str = "aarch64-linux-android";

#[test]
fn the_c_library_links_and_exports_its_abi_alone() {
    with_tools("android", "make library");
    let library = built_for(TARGET).join("c/0.15/libtracy_opencl.so");
    assert_eq!(symbols(&library, &["-DU"]), exported_symbols());
    let unresolved = symbols(&library, &["-Du"]);
    assert!(
        !unresolved.iter().any(|name| name.contains("tracy")),
        "{unresolved:?}"
    );
}

#[test]
fn the_crate_builds_with_its_client() {
    with_tools(
        "android",
        "cargo rustc --locked --lib --features tracy --crate-type dylib",
    );
    let library = built_for(TARGET).join("debug/libtracy_opencl.so");
    assert!(symbols(&library, &["-U"]).contains(&"___tracy_emit_gpu_time_serial".into()));
}
