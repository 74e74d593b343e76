//! The product's own artifacts, built as users build them, once for each test process.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use crate::paths::prebuilt_root;
use crate::{Compile, System, Tracy, run_tool, target_dir, workspace_root};

/// The C library, as `make library` builds it.
#[derive(Clone, Debug)]
pub struct Library {
    /// Holds `libtracy_opencl.so` and `libtracy_opencl.a`.
    pub folder: PathBuf,
}

impl Library {
    /// With the bundled client of `tracy`.
    pub fn build(tracy: Tracy, on_demand: bool) -> Self {
        let tracy = series(tracy);
        let switch = format!("ON_DEMAND={}", u8::from(on_demand));
        make(&["library", &format!("TRACY={tracy}"), &switch]);
        let suffix = if on_demand { "-on-demand" } else { "" };
        Self {
            folder: System::current()
                .output()
                .join(format!("c/{tracy}{suffix}")),
        }
    }

    /// Enables zones, and links the shared library and OpenCL.
    pub fn link(&self, program: Compile) -> Compile {
        let (include, folder) = (workspace_root().join("include"), self.folder.display());
        program
            .args(["-DTRACY_ENABLE", &format!("-I{}", include.display())])
            .args([format!("-L{folder}"), format!("-Wl,-rpath,{folder}")])
            .args(["-ltracy_opencl", "-lOpenCL", "-pthread"])
    }

    /// Runs a program that was linked with it.
    pub fn command(&self, program: &Path) -> Command {
        let mut command = System::current().command(program);
        // Windows has no run path.
        if let Ok(path) = std::env::var("WINEPATH") {
            command.env("WINEPATH", format!("{};{path}", self.folder.display()));
        }
        command
    }
}

/// The `tracy-opencl` program, with its layer beside it, as `make launcher` builds them.
pub fn launcher(tracy: Tracy) -> PathBuf {
    let tracy = series(tracy);
    make(&["launcher", &format!("TRACY={tracy}")]);
    let system = System::current();
    system
        .output()
        .join(format!("launcher/{tracy}/tracy-opencl{}", system.suffix()))
}

/// The scripted driver, to be named in `OCL_ICD_VENDORS`.
pub fn scripted_driver() -> PathBuf {
    make(&["scripted-driver"]);
    target_dir().join("release/libtracy_opencl_scripted_driver.so")
}

/// The Makefile has one name for the releases of 0.14, which share a protocol.
fn series(tracy: Tracy) -> String {
    match tracy {
        Tracy::V0_14_0 | Tracy::V0_14_1 => "0.14".into(),
        _ => tracy.to_string(),
    }
}

fn make(arguments: &[&str]) {
    static MADE: Mutex<Option<HashSet<String>>> = Mutex::new(None);
    let mut made = MADE.lock().expect("an earlier build failed");
    if prebuilt_root().is_none() && made.get_or_insert_default().insert(arguments.join(" ")) {
        run_tool(System::current().tool("make").args(arguments)).unwrap();
    }
}
