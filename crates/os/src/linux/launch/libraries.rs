//! Asking glibc's dynamic linker where libraries are, without running any of their code.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::system::modules::path_of_module_at;

pub const LOADER: &str = "libOpenCL.so.1";
pub const HOW_TO_GET_LOADER: &str = "install ocl-icd 2.3 or later (apt install ocl-icd-libopencl1, dnf install ocl-icd, \
                                     or conda-forge's ocl-icd)";
pub const HOW_THE_LAYER_IS_LOST: &str = "it ran OpenCL without our variables: a script replaced OPENCL_LAYERS or \
    LD_PRELOAD, or it ran under sudo or env -i, in a container, or on another machine";

/// The OpenCL loader that `program` links, or else the one that it would open by name.
pub fn loader_of(program: Option<&Path>) -> Option<PathBuf> {
    let by_name = || {
        [LOADER, "libOpenCL.so"]
            .into_iter()
            .find_map(on_library_path)
    };
    program
        .and_then(|program| linked(program, LOADER))
        .or_else(by_name)
}

/// The library of that name that `program` links, directly or not.
fn linked(program: &Path, name: &str) -> Option<PathBuf> {
    // This is what `ldd` does, without the milliseconds that its shell takes.
    // SAFETY: `getauxval` has no preconditions.
    let linker = path_of_module_at(unsafe { libc::getauxval(libc::AT_BASE) } as *const _)?;
    let (program, mut list) = (std::path::absolute(program).ok()?, Command::new(&linker));
    let verified = Command::new(linker).arg("--verify").arg(&program).output();
    if !verified.ok()?.status.success() {
        return None;
    }
    list.arg(program).env("LD_TRACE_LOADED_OBJECTS", "1");
    listed(&mut list, name)
}

/// What `dlopen(name)` would open.
pub fn on_library_path(name: &str) -> Option<PathBuf> {
    let mut list = Command::new(std::env::current_exe().ok()?);
    list.env("LD_TRACE_LOADED_OBJECTS", "1")
        .env("LD_PRELOAD", name);
    listed(&mut list, name)
}

/// The path in a line such as `name => /path (0x7f…)`.
fn listed(command: &mut Command, name: &str) -> Option<PathBuf> {
    let output = command.stdin(Stdio::null()).output().ok()?;
    let path_in = |line: &[u8]| {
        let rest = line.trim_ascii().strip_prefix(name.as_bytes());
        let line = rest.filter(|rest| rest.starts_with(b" "))?;
        let path = &line[memchr::memmem::find(line, b"=> ")? + 3..];
        let path = &path[..memchr::memmem::rfind(path, b" (0x").unwrap_or(path.len())];
        Some(PathBuf::from(OsStr::from_bytes(path))).filter(|path| path.is_file())
    };
    let mut lines = output.stdout.split(|&byte| byte == b'\n');
    lines.find_map(path_in)
}
