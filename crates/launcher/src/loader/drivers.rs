//! The drivers that loaders find, through `.icd` files and variables.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use itertools::Itertools;
use os::launch::libraries;

use super::mentions;

const SYSTEM_VENDORS: &str = "/etc/OpenCL/vendors";
const VENDORS: &str = "OCL_ICD_VENDORS";
const FILENAMES: &str = "OCL_ICD_FILENAMES";
const NVIDIA: &str = "libnvidia-opencl.so.1";

/// Makes the drivers that `original` would have found visible to its replacement.
///
/// ocl-icd 2.3.1 does not read `OCL_ICD_FILENAMES`, and the CUDA toolkit's loader does not read `OCL_ICD_VENDORS`.
pub fn keep_reachable(command: &mut Command, original: &Path, folder: &Path) -> io::Result<()> {
    let (mut drivers, vendors) = (named_drivers(), variable(VENDORS));
    if drivers.is_empty() && vendors.is_none() {
        // Both read the system's folder, but ocl-icd would reorder the platforms.
        let order = variable("OCL_ICD_PLATFORM_SORT").unwrap_or("none".into());
        command.env("OCL_ICD_PLATFORM_SORT", order);
        return Ok(());
    }
    if vendors.is_none() || !mentions(original, &[VENDORS]) {
        drivers.extend(drivers_at(Path::new(SYSTEM_VENDORS)));
    }
    drivers.extend(vendors.iter().flat_map(|vendors| drivers_at(vendors)));

    let merged = folder.join("vendors");
    fs::create_dir(&merged)?;
    // ocl-icd would list a driver's platforms once for each of its names.
    for (index, driver) in drivers.iter().unique_by(|its| file_of(its)).enumerate() {
        let line = [driver.as_os_str().as_encoded_bytes(), b"\n"].concat();
        fs::write(merged.join(format!("{index}.icd")), line)?;
    }
    command.env(VENDORS, merged);
    Ok(())
}

/// Advice for a machine that has NVIDIA's driver but tells no loader of it, as GPU containers often do.
pub fn unregistered_nvidia() -> Option<String> {
    libraries::on_library_path(NVIDIA)?;
    let vendors = variable(VENDORS).unwrap_or(SYSTEM_VENDORS.into());
    let registered = [named_drivers(), drivers_at(&vendors)].concat();
    let is_nvidia = |driver: &PathBuf| driver.to_string_lossy().contains("libnvidia-opencl");
    (!registered.iter().any(is_nvidia)).then(|| {
        format!("{NVIDIA} is installed but no .icd file names it: mkdir -p {SYSTEM_VENDORS} && echo {NVIDIA} > {SYSTEM_VENDORS}/nvidia.icd")
    })
}

fn file_of(driver: &Path) -> PathBuf {
    let is_bare_name = driver.parent() == Some(Path::new(""));
    let bare_name = driver.to_str().filter(|_| is_bare_name);
    let found = bare_name.and_then(libraries::on_library_path);
    let path = found.unwrap_or_else(|| driver.to_owned());
    fs::canonicalize(&path).unwrap_or(path)
}

fn variable(name: &str) -> Option<PathBuf> {
    let value = std::env::var_os(name)?;
    (!value.is_empty()).then(|| value.into())
}

fn named_drivers() -> Vec<PathBuf> {
    let list = variable(FILENAMES).unwrap_or_default();
    std::env::split_paths(&list)
        .filter(|driver| !driver.as_os_str().is_empty())
        .collect()
}

/// `place` is what ocl-icd takes in `OCL_ICD_VENDORS`: a folder of `.icd` files, one such file, or a driver.
fn drivers_at(place: &Path) -> Vec<PathBuf> {
    let is_icd = |path: &Path| path.extension().is_some_and(|extension| extension == "icd");
    let files = match fs::read_dir(place) {
        Ok(entries) => {
            let paths = entries.flatten().map(|entry| entry.path());
            paths.filter(|path| is_icd(path)).collect()
        }
        Err(_) if is_icd(place) => vec![Path::new(SYSTEM_VENDORS).join(place), place.to_owned()],
        Err(_) if place == Path::new(SYSTEM_VENDORS) => Vec::new(),
        Err(_) => return vec![place.to_owned()],
    };
    let driver_in = |file| Some(fs::read_to_string(file).ok()?.trim().into());
    files.iter().filter_map(driver_in).collect()
}
