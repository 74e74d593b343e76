//! What was built and installed with this launcher.

use std::env::consts::{DLL_SUFFIX, EXE_SUFFIX};
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use record::text::escape_path;
use tables::layer::FILE_STEM;

/// The launcher's real path, with links resolved.
pub fn launcher() -> Result<PathBuf> {
    std::env::current_exe().context("cannot find the launcher's own path")
}

/// The layer, in an installed tree or beside the launcher, where cargo and pip put it.
pub fn layer() -> Result<PathBuf> {
    let (bin, name) = (
        launcher()?.with_file_name(""),
        format!("{FILE_STEM}{DLL_SUFFIX}"),
    );
    let prefix = bin.parent().unwrap_or(&bin);
    let installed = prefix.join("lib").join("tracy-opencl").join(&name);
    let expected = escape_path(&installed);
    let candidates = [
        bin.join(format!("{FILE_STEM}{EXE_SUFFIX}")),
        installed,
        bin.join(name),
    ];
    let Some(layer) = candidates.into_iter().find(|path| path.is_file()) else {
        bail!("the layer is missing: expected {expected}; install tracy-opencl again");
    };
    let (separator, separator_name) = if cfg!(windows) {
        (';', "semicolon")
    } else {
        (':', "colon")
    };
    ensure!(
        !layer.to_string_lossy().contains(separator),
        "OPENCL_LAYERS cannot name {}, since a {separator_name} separates layers: install under another path",
        escape_path(&layer)
    );
    Ok(layer)
}
