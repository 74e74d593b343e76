//! Where the kit finds and keeps things.

use std::{
    env,
    fs::{self, File},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use rustix::fs::{FlockOperation, flock};

/// The root of the repository that the kit was built in.
pub fn workspace_root() -> &'static Path {
    let kit = Path::new(env!("CARGO_MANIFEST_DIR"));
    kit.ancestors().nth(2).unwrap_or(kit)
}

/// Cargo's target directory.
pub fn target_dir() -> PathBuf {
    workspace_root().join(env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

/// A directory that lasts from run to run, and that one test at a time holds.
pub struct CacheDir {
    pub path: PathBuf,
    _lock: File,
}

impl CacheDir {
    pub fn lock(name: &str) -> Result<Self> {
        let path = target_dir().join("testkit").join(name);
        fs::create_dir_all(&path).with_context(|| format!("cannot create {}", path.display()))?;
        let lock = File::create(path.join("lock"))?;
        flock(&lock, FlockOperation::LockExclusive)?;
        Ok(Self { path, _lock: lock })
    }
}
