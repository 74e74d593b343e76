//! Where Windows would find a DLL, without running any of its code.

use std::path::{Path, PathBuf};

pub const LOADER: &str = "OpenCL.dll";
pub const HOW_TO_GET_LOADER: &str = "install or update your device's driver, which brings it";
pub const HOW_THE_LAYER_IS_LOST: &str = "it ran OpenCL in a process that lacks OPENCL_LAYERS, that asked for elevation, or that \
    brings an OpenCL.dll which ignores layers: give that process's own program to `run`";

/// The OpenCL loader that `program` would get by its name.
pub fn loader_of(program: Option<&Path>) -> Option<PathBuf> {
    let beside = program.map(|program| program.with_file_name(LOADER));
    beside
        .filter(|path| path.is_file())
        .or_else(|| on_library_path(LOADER))
}

pub fn on_library_path(name: &str) -> Option<PathBuf> {
    let [root, path] =
        ["SystemRoot", "PATH"].map(|name| std::env::var_os(name).unwrap_or_default());
    let folders = [Path::new(&root).join("System32")]
        .into_iter()
        .chain(std::env::split_paths(&path));
    folders
        .map(|folder| folder.join(name))
        .find(|path| path.is_file())
}
