//! Which frame is the user's own.

use std::path::Path;

use crate::frame::Frame;

const RUNTIMES: [&str; 18] = [
    "libOpenCL",
    "libpython",
    "python3",
    "libc.so",
    "libc-2",
    "libm.so",
    "libm-2",
    "libstdc++",
    "libpthread",
    "libffi",
    "ld-linux",
    "OpenCL.dll",
    "opencl.dll",
    "ntdll.dll",
    "kernel32.dll",
    "KERNEL32.DLL",
    "ucrtbase.dll",
    "msvcrt.dll",
];
const WRAPPER_FILES: [&str; 16] = [
    "/opencl.hpp",
    "/cl2.hpp",
    "/cl.hpp",
    "/boost/compute/",
    "/include/c++/",
    "/rustc/",
    "/rustlib/",
    "/opencl3-",
    "/cl3-",
    "/ocl-0",
    "/ocl-core-",
    "/pyopencl/",
    "/ctypes/",
    "<pyopencl",
    "<generated",
    "<frozen",
];
const WRAPPER_NAMESPACES: [&str; 9] = [
    "cl::",
    "boost::compute::",
    "std::",
    "core::",
    "alloc::",
    "opencl3::",
    "cl3::",
    "ocl::",
    "ocl_core::",
];
const INSTALLED_IN: [&str; 6] = [
    "/usr/lib",
    "/usr/bin/",
    "/usr/include/",
    "/usr/local/lib",
    "/usr/local/include/",
    "/lib",
];
/// `<string>` is code that a package has generated, or that of `python -c`.
const PACKAGE_FOLDERS: [&str; 8] = [
    "<string>",
    "/site-packages/",
    "/dist-packages/",
    "/lib/python3",
    "/lib64/python3",
    ":/Windows/",
    "/registry/src/",
    "/git/checkouts/",
];

/// The site is the innermost frame of the first kind that there is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    Own,
    OwnWithoutLine,
    Installed,
    Wrapper,
}

impl Origin {
    /// A Python frame has no `module`.
    pub fn of(frame: &Frame, module: Option<&Path>) -> Self {
        let module_path = module.map(Path::to_string_lossy).unwrap_or_default();
        // Windows has either slash.
        let paths = [&*frame.file, &module_path].map(|path| path.replace('\\', "/"));
        let has_any = |parts: &[&str]| {
            let has_part = |path: &str| parts.iter().any(|part| path.contains(part));
            paths.iter().any(|path| has_part(path))
        };
        // A template's name begins with its result's type.
        let mut parts = frame.function.trim_start_matches('<').split(['<', '(']);
        let name = parts.next().unwrap_or_default();
        let name = match name.rsplit_once(' ') {
            Some((_, name)) if !frame.function.starts_with('<') => name,
            _ => name,
        };
        let is_in_wrapper = frame.line == 0 && starts_with_any(name, &WRAPPER_NAMESPACES);
        // What pip writes to start an installed program.
        let folder = Path::new(&*frame.file).parent().and_then(Path::file_name);
        let is_entry_point =
            module.is_none() && folder == Some("bin".as_ref()) && &*frame.function == "<module>";
        if module.is_some_and(is_runtime)
            || is_entry_point
            || has_any(&WRAPPER_FILES)
            || is_in_wrapper
            || name == "_start"
        {
            Self::Wrapper
        } else if has_any(&PACKAGE_FOLDERS)
            || paths.iter().any(|its| starts_with_any(its, &INSTALLED_IN))
        {
            Self::Installed
        } else if frame.line == 0 {
            Self::OwnWithoutLine
        } else {
            Self::Own
        }
    }
}

pub fn among(frames: &[Origin]) -> usize {
    let best = (0..frames.len()).min_by_key(|&index| frames[index]);
    best.unwrap_or(0)
}

pub fn is_runtime(module: &Path) -> bool {
    let name = module.file_name().unwrap_or_default();
    starts_with_any(&name.to_string_lossy(), &RUNTIMES)
}

fn starts_with_any(text: &str, starts: &[&str]) -> bool {
    starts.iter().any(|start| text.starts_with(start))
}
