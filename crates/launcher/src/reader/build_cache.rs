//! Which builds have missed the driver's cache. No driver tells, but a miss leaves a new file in the cache's folder.

use std::env;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use record::time::{HostTime, MILLISECOND};
use record::{CacheMiss, Call, Detail, DeviceIdentity};

const MAX_BUILDS: usize = 100_000;
const MAX_FILES: usize = 50_000;
/// Any compiler takes longer.
const SHORTEST_BUILD: i64 = 10 * MILLISECOND;
/// A file's time comes from a coarse clock.
const TOLERANCE: i64 = 12 * MILLISECOND;

struct Cache {
    platform: &'static str,
    /// The variable and the value that switch it off.
    switch: (&'static str, &'static str),
    /// The variable that moves it, and where it is otherwise: in the user's cache folder, or with `~/` at home.
    folder: (&'static str, &'static str),
    /// Whether a file of this name holds a compiled program.
    is_entry: fn(&str) -> bool,
}

const CACHES: [Cache; 3] = [
    Cache {
        platform: "Portable Computing Language",
        switch: ("POCL_KERNEL_CACHE", "0"),
        folder: ("POCL_CACHE_DIR", "pocl"),
        is_entry: |name| name == "program.bc",
    },
    Cache {
        platform: "NVIDIA CUDA",
        switch: ("CUDA_CACHE_DISABLE", "1"),
        folder: ("CUDA_CACHE_PATH", "~/.nv/ComputeCache"),
        is_entry: |name| name != "index",
    },
    Cache {
        platform: "Intel(R) OpenCL Graphics",
        switch: ("NEO_CACHE_PERSISTENT", "0"),
        folder: ("NEO_CACHE_DIR", "neo_compiler_cache"),
        is_entry: |name| name.ends_with(".cl_cache"),
    },
];

#[derive(Default)]
pub struct BuildCache {
    /// That of the first device with a queue.
    cache: Option<&'static Cache>,
    /// When each compilation began and ended.
    builds: Vec<(HostTime, HostTime)>,
}

impl BuildCache {
    pub fn add_device(&mut self, device: &DeviceIdentity) {
        self.cache = self
            .cache
            .or(CACHES.iter().find(|its| its.platform == device.platform));
    }

    #[inline]
    pub fn add_call(&mut self, call: &Call<'_>) {
        if matches!(
            call.detail,
            Detail::Builds(_) | Detail::BuildsWithIncludes(_)
        ) && call.returned - call.began >= SHORTEST_BUILD
            && self.builds.len() < MAX_BUILDS
        {
            self.builds.push((call.began, call.returned));
        }
    }

    /// Call it when the program has ended.
    pub fn tell_misses(&mut self, mut tell: impl FnMut(&CacheMiss<'_>)) -> Option<()> {
        let (cache, builds) = (self.cache?, std::mem::take(&mut self.builds));
        let (first, (variable, value)) = (builds.iter().map(|its| its.0).min()?, cache.switch);
        if env::var_os(variable).is_some_and(|given| given == value) {
            let cache = &format!("{variable}={value}");
            builds.iter().for_each(|&(began, _)| {
                tell(&CacheMiss {
                    began,
                    is_off: true,
                    cache,
                })
            });
            return None;
        }
        let folder = cache.folder()?;
        let mut written = cache.written_since(&folder, first - TOLERANCE);
        written.sort();
        for (began, ended) in builds {
            let next = written.partition_point(|&time| time < began + SHORTEST_BUILD - TOLERANCE);
            if written.get(next).is_some_and(|&time| time <= ended) {
                written.remove(next);
                tell(&CacheMiss {
                    began,
                    is_off: false,
                    cache: &folder.to_string_lossy(),
                });
            }
        }
        Some(())
    }
}

impl Cache {
    fn folder(&self) -> Option<PathBuf> {
        let variable = |name| {
            env::var_os(name)
                .filter(|value| !value.is_empty())
                .map(PathBuf::from)
        };
        let usual = || match self.folder.1.strip_prefix("~/") {
            Some(at_home) => Some(variable("HOME")?.join(at_home)),
            None => Some(os::cache_folder()?.join(self.folder.1)),
        };
        variable(self.folder.0).or_else(usual)
    }

    /// When each of its entries was written that is so new.
    fn written_since(&self, folder: &Path, since: HostTime) -> Vec<HostTime> {
        let (now, wall_now) = (os::now(), SystemTime::now());
        let time_of = |entry: &walkdir::DirEntry| {
            let age = wall_now
                .duration_since(entry.metadata().ok()?.modified().ok()?)
                .unwrap_or_default();
            Some(now - i64::try_from(age.as_nanos()).ok()?).filter(|&time| time >= since)
        };
        // A new entry makes its own folder new, but not those further out.
        let may_be_new = |entry: &walkdir::DirEntry| entry.depth() < 3 || time_of(entry).is_some();
        let entries = walkdir::WalkDir::new(folder)
            .max_depth(4)
            .into_iter()
            .filter_entry(may_be_new);
        let files = entries
            .take(MAX_FILES)
            .flatten()
            .filter(|its| its.file_type().is_file());
        files
            .filter(|its| (self.is_entry)(&its.file_name().to_string_lossy()))
            .filter_map(|its| time_of(&its))
            .collect()
    }
}
