//! What was built and installed with this launcher.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use record::text::escape_path;

/// The Tracy version that the layer's client speaks.
pub const VIEWER: &str = match option_env!("TRACY_OPENCL_VIEWER") {
    Some(version) => version,
    None => "0.15",
};

const LAYER: &str = "libtracy_opencl_layer.so";

/// The launcher's real path, with links resolved.
pub fn launcher() -> Result<PathBuf> {
    std::env::current_exe().context("cannot find the launcher's own path")
}

/// The layer, in an installed tree or in a cargo target folder.
pub fn layer() -> Result<PathBuf> {
    let bin = launcher()?.with_file_name("");
    let installed = bin
        .parent()
        .unwrap_or(&bin)
        .join("lib/tracy-opencl")
        .join(LAYER);
    let layer = [&installed, &bin.join(LAYER)]
        .into_iter()
        .find(|path| path.is_file())
        .cloned();
    let layer = layer.with_context(|| {
        format!(
            "the layer is missing: expected {}; install tracy-opencl again",
            escape_path(&installed)
        )
    })?;
    ensure!(
        !layer.to_string_lossy().contains(':'),
        "OPENCL_LAYERS cannot name {}, since a colon separates layers: install under another path",
        escape_path(&layer)
    );
    Ok(layer)
}
