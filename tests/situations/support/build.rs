//! Compiles each group's C program once.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::{env, fs, process};

use tracy_opencl_testkit::{Compile, Library, System, Tracy, workspace_root};

pub fn source(file: &str) -> PathBuf {
    workspace_root().join("tests/situations").join(file)
}

pub fn library(on_demand: bool) -> Library {
    Library::build(Tracy::default(), on_demand)
}

/// `SITUATIONS_NO_ASAN` is for drivers that cannot load under AddressSanitizer.
pub fn program(group: &str, on_demand: bool, sanitized: bool) -> PathBuf {
    static BUILT: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
    let system = System::current();
    let sanitized = sanitized && env::var_os("SITUATIONS_NO_ASAN").is_none();
    let variant = [(on_demand, "-on-demand"), (sanitized, "-asan")];
    let variant = variant.map(|(is_on, suffix)| if is_on { suffix } else { "" });
    let folder = system.output().join("situations");
    let path = folder.join(format!("{group}{}{}", variant.concat(), system.suffix()));
    let mut built = BUILT.lock().unwrap_or_else(PoisonError::into_inner);
    if !built.contains(&path) {
        let compile = Compile::new(source(&format!("{group}.c")))
            .args(["support/fixture.c", "support/ledger.c"].map(source))
            .args(["-std=c11", "-g", "-O1", "-I"])
            .args([workspace_root().join("crates/scripted-driver/include")])
            .args(
                ["-ldl", "-Wl,--export-dynamic-symbol=in_constructor"]
                    .iter()
                    .filter(|_| system != System::Windows),
            )
            .args(sanitized.then_some("-fsanitize=address"));
        let binary = library(on_demand).link(compile).build().unwrap();
        // Another run of the tests may be executing the old file.
        let fresh = path.with_extension(process::id().to_string());
        fs::create_dir_all(&folder).unwrap();
        let mut copy = process::Command::new("cp");
        tracy_opencl_testkit::run_tool(copy.arg(binary.path()).arg(&fresh)).unwrap();
        fs::rename(&fresh, &path).unwrap();
        built.insert(path.clone());
    }
    path
}
