//! Where the kit finds and keeps things.

use std::{
    env,
    fs::{self, File},
    path::{Path, PathBuf},
    sync::LazyLock,
};

use anyhow::{Context, Result};
use rustix::fs::{FlockOperation, flock};

/// The checkout that `TESTKIT_PREBUILT` names, on a machine where the product cannot be built.
pub fn prebuilt_root() -> Option<&'static Path> {
    static ROOT: LazyLock<Option<PathBuf>> =
        LazyLock::new(|| env::var_os("TESTKIT_PREBUILT").map(PathBuf::from));
    ROOT.as_deref()
}

/// The root of the repository that the kit was built in, unless `TESTKIT_PREBUILT` names another.
pub fn workspace_root() -> &'static Path {
    let kit = Path::new(env!("CARGO_MANIFEST_DIR"));
    prebuilt_root().or(kit.ancestors().nth(2)).unwrap_or(kit)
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
