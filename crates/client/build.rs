//! Compiles `src/client.cpp` around the source in `tracy-client-sys`.
//!
//! That crate would compile it too, but takes settings only from the user's environment.

use std::env;
use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const SYS_VERSION: &str = if cfg!(feature = "tracy-0-13") {
    "0.28.0"
} else if cfg!(feature = "tracy-0-14") {
    "0.30.1"
} else {
    "0.31.0"
};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=src/client.cpp");
    if env::var_os("DOCS_RS").is_some() {
        return Ok(());
    }
    let mut build = cc::Build::new();
    if cfg!(feature = "on-demand") {
        build.define("TRACY_ON_DEMAND", None);
    }
    if !cfg!(feature = "sources") {
        build.define("TRACY_NO_CODE_TRANSFER", None);
    }
    // Elsewhere the source sees to that. The flag would drop the destructors of thread-locals too.
    if env::var("CARGO_CFG_TARGET_VENDOR")? == "apple" {
        build.flag("-fno-c++-static-destructors");
    }
    build
        .cpp(true)
        .std("c++14")
        .file("src/client.cpp")
        .include(tracy_source()?)
        // Its symbols end up local, so its calls to itself may be inlined.
        .flag_if_supported("-fno-semantic-interposition")
        // The libstdc++ that comes with glibc 2.17 has no such operator.
        .flag_if_supported("-fno-sized-deallocation")
        .warnings(false)
        .cargo_warnings(env::var_os("CC_ENABLE_DEBUG_OUTPUT").is_some())
        .try_compile("tracy_opencl_client")?;
    if env::var("CARGO_CFG_TARGET_OS")? == "windows" {
        for library in ["advapi32", "dbghelp", "secur32", "user32", "ws2_32"] {
            println!("cargo::rustc-link-lib={library}");
        }
    }
    Ok(())
}

/// Cargo has fetched it. Asking through a project of its own needs no other crate to be resolved.
fn tracy_source() -> Result<PathBuf, Box<dyn Error>> {
    let manifest = Path::new(&env::var("OUT_DIR")?).join("Cargo.toml");
    let project = format!(
        "workspace = {{}}\n\
         package = {{ name = 'finder', edition = '2021' }}\n\
         lib.path = 'none.rs'\n\
         dependencies.tracy-client-sys = {{ version = '={SYS_VERSION}', default-features = false }}\n"
    );
    fs::write(&manifest, project)?;
    let answer = Command::new(env::var("CARGO")?)
        .args(["metadata", "--offline", "--format-version=1"])
        .args(["--filter-platform", &env::var("HOST")?, "--manifest-path"])
        .arg(&manifest)
        .stderr(std::process::Stdio::inherit())
        .output()?;
    let lost = format!("cargo did not find tracy-client-sys {SYS_VERSION}");
    let metadata: serde_json::Value = serde_json::from_slice(&answer.stdout).or(Err(&*lost))?;
    let mut packages = metadata["packages"].as_array().into_iter().flatten();
    let sys = packages.find(|package| package["name"] == "tracy-client-sys");
    let path = sys.and_then(|sys| sys["manifest_path"].as_str());
    Ok(Path::new(path.ok_or(lost)?).with_file_name("tracy"))
}
