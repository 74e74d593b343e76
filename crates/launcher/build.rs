//! Links the layer as a shared library that exports its entry points and nothing else.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

/// Those of a loader layer, a driver's first, and those for the library and the Python package.
const EXPORTS: &str = include_str!("exported-symbols.txt");

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var("CARGO_CFG_TARGET_OS")? != "linux" {
        return Ok(());
    }
    let names = Vec::from_iter(EXPORTS.lines());
    let exports = Path::new(&env::var("OUT_DIR")?).join("exports.map");
    fs::write(
        &exports,
        format!("{{ global: {}; local: *; }};", names.join("; ")),
    )?;
    let arguments = [
        "-shared".into(),
        "-Wl,-soname,libtracy_opencl_layer.so,-z,nodelete,-z,defs".into(),
        format!("-Wl,--undefined={}", names.join(",--undefined=")),
        "-Xlinker".into(),
        format!("--version-script={}", exports.display()),
    ];
    for argument in arguments {
        println!("cargo::rustc-link-arg-bin=libtracy_opencl_layer={argument}");
    }
    Ok(())
}
