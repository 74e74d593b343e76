//! Built and linked for macOS, with zig. Nothing here can run it.

use crate::support::{built_for, exported_symbols, symbols, with_tools};

const TARGET: &str = "aarch64-apple-darwin";

#[test]
fn the_c_library_links_and_exports_its_abi() {
    with_tools("macos", "make library");
    let library = built_for(TARGET).join("c/0.15/libtracy_opencl.dylib");
    // zig's linker ignores rustc's list of what to export, and exports more.
    let exported = symbols(&library, &["-gU"]);
    for name in exported_symbols() {
        assert!(exported.contains(&format!("_{name}")), "{name}");
    }

    // OpenCL is a framework of the system, which zig lacks.
    let link = format!(
        "mkdir -p $CARGO_TARGET_DIR/apple && ln -sfn /usr/include/CL $CARGO_TARGET_DIR/apple/CL
         $CC_aarch64_apple_darwin -Wall -Werror -DTRACY_ENABLE -Iinclude -I$CARGO_TARGET_DIR/apple \
             examples/pipeline.c '{0}' -Wl,-undefined,dynamic_lookup -o '{0}.example'",
        library.display()
    );
    with_tools("macos", &link);
    let unresolved = symbols(&library.with_extension("dylib.example"), &["-u"]);
    assert!(unresolved.contains(&"_tracy_opencl_create".into()));
    assert!(!unresolved.iter().any(|name| name.contains("___tracy")));
}

#[test]
fn a_rust_program_links_with_its_client() {
    with_tools(
        "macos",
        "cargo build --locked --example pipeline --features tracy,ondemand",
    );
    let defined = symbols(&built_for(TARGET).join("debug/examples/pipeline"), &["-U"]);
    assert!(defined.contains(&"____tracy_emit_gpu_time_serial".into()));
}
