//! Asking glibc's dynamic linker where libraries are, without running any of their code.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::system::modules::path_of_module_at;

/// The library of that name that `program` links, directly or not, given this `LD_LIBRARY_PATH` or else the current one.
pub fn linked(program: &Path, name: &str, library_path: Option<&OsStr>) -> Option<PathBuf> {
    // This is what `ldd` does, without the milliseconds that its shell takes.
    // SAFETY: `getauxval` has no preconditions.
    let linker = path_of_module_at(unsafe { libc::getauxval(libc::AT_BASE) } as *const _)?;
    let (program, mut list) = (std::path::absolute(program).ok()?, Command::new(&linker));
    let verified = Command::new(linker).arg("--verify").arg(&program).output();
    if !verified.ok()?.status.success() {
        return None;
    }
    list.arg(program)
        .env("LD_TRACE_LOADED_OBJECTS", "1")
        .envs(library_path.map(|path| ("LD_LIBRARY_PATH", path)));
    listed(&mut list, name).into_iter().next()
}

/// What `dlopen(name)` would open.
pub fn on_library_path(name: &str) -> Option<PathBuf> {
    let mut list = Command::new(std::env::current_exe().ok()?);
    list.env("LD_TRACE_LOADED_OBJECTS", "1")
        .env("LD_PRELOAD", name);
    listed(&mut list, name).into_iter().next()
}

/// Every library of that name that a program of our architecture can use, in the linker's order.
pub fn all(name: &str) -> Vec<PathBuf> {
    let library_path = std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let multiarch = format!("/usr/lib/{}-linux-gnu", std::env::consts::ARCH);
    let in_folder = |folder: PathBuf| std::path::absolute(folder.join(name)).ok();
    let ours = architecture(Path::new("/proc/self/exe"));
    std::env::split_paths(&library_path)
        .filter_map(in_folder)
        .chain(listed(Command::new("/sbin/ldconfig").arg("-p"), name))
        .chain([&multiarch, "/usr/lib64", "/usr/lib"].map(|folder| Path::new(folder).join(name)))
        .filter(|library| architecture(library) == ours)
        .collect()
}

/// An ELF header's class and machine.
fn architecture(file: &Path) -> Option<[u8; 3]> {
    let mut header = [0; 20];
    std::io::Read::read_exact(&mut std::fs::File::open(file).ok()?, &mut header).ok()?;
    Some([header[4], header[18], header[19]])
}

/// The paths in lines such as `name => /path (0x7f…)` and `name (libc6,x86-64) => /path`.
fn listed(command: &mut Command, name: &str) -> Vec<PathBuf> {
    let Ok(output) = command.stdin(Stdio::null()).output() else {
        return Vec::new();
    };
    let path_in = |line: &[u8]| {
        let rest = line.trim_ascii().strip_prefix(name.as_bytes());
        let line = rest.filter(|rest| rest.starts_with(b" "))?;
        let path = &line[memchr::memmem::find(line, b"=> ")? + 3..];
        let path = &path[..memchr::memmem::rfind(path, b" (0x").unwrap_or(path.len())];
        Some(PathBuf::from(OsStr::from_bytes(path))).filter(|path| path.is_file())
    };
    let lines = output.stdout.split(|&byte| byte == b'\n');
    lines.filter_map(path_in).collect()
}
