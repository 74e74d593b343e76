//! With profiling off, the crate and the header compile for any target.

use std::process::Command;

use crate::support::{in_checkout, run, with_tools};

#[test]
fn the_crate_compiles_for_webassembly_and_android() {
    for target in ["wasm32-unknown-unknown", "aarch64-linux-android"] {
        let check = format!("cargo check --locked --release -p tracy-opencl --target {target}");
        with_tools("unprofiled", &check);
    }
}

#[test]
fn the_header_compiles_with_no_system_at_all() {
    for language in ["c", "c++"] {
        for target in ["wasm32", "riscv32-none-elf", "x86_64-unknown-freebsd"] {
            run(Command::new("clang")
                .args(["-x", language, "-target", target, "-fsyntax-only"])
                .args(["-ffreestanding", "-nostdlibinc", "-Wall", "-Werror", "-I"])
                .args(["include", "tests/ports/programs/unprofiled.c"].map(in_checkout)));
        }
    }
}
