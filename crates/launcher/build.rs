//! Links the layer as a shared library that exports its entry points and nothing else.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

const EXPORTS: [&str; 12] = [
    "clDeinitLayer",
    "clGetLayerInfo",
    "clInitLayer",
    "clInitLayerWithProperties",
    "tracy_opencl_layer_offer",
    // For the Python package.
    "tracy_opencl_layer_begin_profile",
    "tracy_opencl_layer_begin_zone",
    "tracy_opencl_layer_end_profile",
    "tracy_opencl_layer_end_zone",
    "tracy_opencl_layer_is_bypassed",
    "tracy_opencl_layer_location",
    "tracy_opencl_layer_take_profile",
];

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var("CARGO_CFG_TARGET_OS")? != "linux" {
        return Ok(());
    }
    let exports = Path::new(&env::var("OUT_DIR")?).join("exports.map");
    fs::write(
        &exports,
        format!("{{ global: {}; local: *; }};", EXPORTS.join("; ")),
    )?;
    let arguments = [
        "-shared".into(),
        "-Wl,-soname,libtracy_opencl_layer.so,-z,nodelete,-z,defs".into(),
        format!("-Wl,--undefined={}", EXPORTS.join(",--undefined=")),
        "-Xlinker".into(),
        format!("--version-script={}", exports.display()),
    ];
    for argument in arguments {
        println!("cargo::rustc-link-arg-bin=libtracy_opencl_layer={argument}");
    }
    Ok(())
}
