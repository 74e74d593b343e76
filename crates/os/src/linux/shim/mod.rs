//! The files of `shim.c`, which LD_PRELOAD puts into each process of a run.
//!
//! The dynamic linker complains in every process that cannot load the shim, and a process may outlive its run.
//! So the files are best where they last, and where everyone who can read the layer can read them.

use std::ffi::CString;
use std::fs::{self, DirBuilder};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, symlink};
use std::path::{Path, PathBuf};

use super::files::cache_folder;
use crate::unix::modules::Module;

const FOLDER: &str = "shim";

/// Each with what the dynamic linker may put for `${PLATFORM}` in a process of its kind.
const LIBRARIES: [(&str, &[u8], &[&str]); 2] = [
    (
        "64.so",
        include_bytes!(concat!(env!("OUT_DIR"), "/shim64.so")),
        &["x86_64", "haswell", "xeon_phi", ""],
    ),
    (
        "32.so",
        include_bytes!(concat!(env!("OUT_DIR"), "/shim32.so")),
        &["i686"],
    ),
];

/// A shared AddressSanitizer ends a program whose first library's name lacks `libasan.so`, for fear that it
/// replaces a function. A static one ends it if a mapped file's name has that. A link satisfies both.
fn link_in(folder: &Path, platform: &str) -> PathBuf {
    folder.join(format!("for{platform}-before-libasan.so"))
}

/// Loads the shim into this process, and returns its entry for LD_PRELOAD. The error is the cause, for a message.
///
/// It takes the one that was installed with the `layer`, or else keeps one in the user's cache or temporary folder.
pub fn load(layer: &Path) -> Result<Option<PathBuf>, String> {
    if !cfg!(target_arch = "x86_64") {
        return Err("a loader can be diverted only on x86-64".into());
    }
    let in_cache = || {
        let cache = cache_folder().filter(|cache| make_own_folder(cache))?;
        keep_in(&cache.join("tracy-opencl"))
    };
    let found = open(&layer.with_file_name(FOLDER))
        .or_else(in_cache)
        .or_else(|| keep_in(&std::env::temp_dir().join(format!("tracy-opencl-{}", user()))));
    found.map(Some).ok_or_else(|| {
        "the shim cannot be loaded from the cache folder or the temporary folder: set XDG_CACHE_HOME to a folder of \
         yours that allows programs to run, and has no space or colon in its path"
            .into()
    })
}

fn keep_in(place: &Path) -> Option<PathBuf> {
    // Each release keeps its own.
    let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(LIBRARIES);
    let folder = place.join(format!("{FOLDER}-{hash:016x}"));
    (make_own_folder(place) && make_own_folder(&folder)).then_some(())?;
    write(&folder).ok().and_then(|()| open(&folder))
}

/// Whoever owns the folder chooses what code runs in the program.
fn make_own_folder(folder: &Path) -> bool {
    let _ = DirBuilder::new().mode(0o755).create(folder);
    fs::symlink_metadata(folder).is_ok_and(|its| [user(), 0].contains(&its.uid()))
}

fn user() -> u32 {
    // SAFETY: `geteuid` has no preconditions.
    unsafe { libc::geteuid() }
}

fn open(folder: &Path) -> Option<PathBuf> {
    // A script may take the token for a variable of its own, so it is left out where no 32-bit program can run.
    let has_32_bits = Path::new("/lib/ld-linux.so.2").exists();
    let entry = link_in(folder, if has_32_bits { "${PLATFORM}" } else { "" });
    let name = entry.as_os_str().as_encoded_bytes();
    let is_one_path = entry.is_absolute() && !name.iter().any(|byte| b" :".contains(byte));
    // A copy of the installation may have turned the links into files.
    (is_one_path && link_in(folder, "").is_symlink()).then_some(())?;
    Module::open(&CString::new(name).ok()?, libc::RTLD_GLOBAL).map(|_| entry)
}

/// Writes what is missing or damaged. Other processes may be using the folder, or writing it too.
pub fn write(folder: &Path) -> io::Result<()> {
    for (name, bytes, platforms) in LIBRARIES.into_iter().filter(|its| !its.1.is_empty()) {
        let file = folder.join(name);
        if !fs::read(&file).is_ok_and(|found| found == bytes) {
            fs::create_dir_all(folder)?;
            let partial = file.with_extension(format!("{}-{}", std::process::id(), crate::now().0));
            let written = (fs::File::options().write(true).create_new(true).mode(0o644))
                .open(&partial)
                .and_then(|its| crate::write_file(&its, bytes))
                .and_then(|()| fs::rename(&partial, &file));
            written.inspect_err(|_| _ = fs::remove_file(&partial))?;
        }
        for link in platforms.iter().map(|platform| link_in(folder, platform)) {
            symlink(name, &link).or_else(|error| link.is_symlink().then_some(()).ok_or(error))?;
        }
    }
    Ok(())
}
