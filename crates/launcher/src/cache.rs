//! The user's cache folder, where we keep what takes long to measure.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::path::PathBuf;

/// The file for the `topic` of whatever `key` tells apart. Its folder may not exist.
pub fn file(topic: &str, key: impl Hash) -> Option<PathBuf> {
    let variable =
        |name| Some(PathBuf::from(std::env::var_os(name)?)).filter(|its| its.is_absolute());
    let cache = variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")))?;
    let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(key);
    Some(cache.join(format!("tracy-opencl/{topic}-{hash:016x}.json")))
}
