//! Links the layer as a shared library that exports its entry points and nothing else.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

/// Those of a loader layer, and those for the shim, the library and the Python package.
const EXPORTS: &str = include_str!("exported-symbols.txt");

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    let (names, folder) = (Vec::from_iter(EXPORTS.lines()), env::var("OUT_DIR")?);
    let file = |name: &str, text: String| {
        let path = Path::new(&folder).join(name);
        fs::write(&path, text).map(|()| path.display().to_string())
    };
    let definitions = || file("exports.def", format!("EXPORTS\n{EXPORTS}"));
    let undefined = format!("-Wl,--undefined={}", names.join(",--undefined="));
    let arguments = match [
        &*env::var("CARGO_CFG_TARGET_OS")?,
        &*env::var("CARGO_CFG_TARGET_ENV")?,
    ] {
        ["linux", _] => {
            let map = format!("{{ global: {}; local: *; }};", names.join("; "));
            vec![
                "-shared".into(),
                "-Wl,-soname,libtracy_opencl_layer.so,-z,nodelete,-z,defs".into(),
                undefined,
                "-Xlinker".into(),
                format!("--version-script={}", file("exports.map", map)?),
            ]
        }
        ["windows", "msvc"] => vec!["/DLL".into(), format!("/DEF:{}", definitions()?)],
        ["windows", _] => vec!["-shared".into(), undefined, definitions()?],
        _ => Vec::new(),
    };
    for argument in arguments {
        println!("cargo::rustc-link-arg-bin=libtracy_opencl_layer={argument}");
    }
    Ok(())
}
