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
                format!("-L{}", with_static_cpp_library(&folder)?),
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

/// A folder where the linker finds libstdc++ as an archive, if the compiler has one.
///
/// The layer may be loaded before a driver or a plugin that brings a newer shared one, and a process can have only one.
fn with_static_cpp_library(out: &str) -> Result<String, Box<dyn Error>> {
    let folder = format!("{out}/static");
    fs::create_dir_all(&folder)?;
    let mut compiler = cc::Build::new().cpp(true).try_get_compiler()?.to_command();
    let archive = String::from_utf8(
        compiler
            .arg("-print-file-name=libstdc++.a")
            .output()?
            .stdout,
    )?;
    if Path::new(archive.trim()).is_file() {
        fs::copy(archive.trim(), format!("{folder}/libstdc++.a"))?;
    }
    Ok(folder)
}
