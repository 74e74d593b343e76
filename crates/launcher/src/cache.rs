//! The user's cache folder, where we keep what takes long to measure.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::path::PathBuf;

/// The file for the `topic` of whatever `key` tells apart. Its folder may not exist.
pub fn file(topic: &str, key: impl Hash) -> Option<PathBuf> {
    let cache = os::cache_folder()?;
    let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(key);
    Some(cache.join(format!("tracy-opencl/{topic}-{hash:016x}.json")))
}
