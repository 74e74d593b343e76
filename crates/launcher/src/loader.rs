//! Tells how the layer gets into the OpenCL loader that a program would use. Nothing here changes that.

use std::path::{Path, PathBuf};
use std::{fmt, fs};

use os::launch::libraries::{self, LOADER};
use record::text::escape_path;
use settings::layer_list::{self, DRIVERS};

const SYSTEM_VENDORS: &str = "/etc/OpenCL/vendors";
const NVIDIA: &str = "libnvidia-opencl.so.1";

pub enum Way {
    /// There is no loader on the library path. The program may still bring its own.
    NoLoader,
    AsLayer(PathBuf),
    /// The loader takes the layer for a driver, which then diverts the loader's functions.
    AsDriver(PathBuf),
    /// The launcher loads the layer into each process, for this reason.
    Injected(PathBuf, &'static str),
    OutOfReach(PathBuf),
}

impl fmt::Display for Way {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let install = libraries::HOW_TO_GET_LOADER;
        let (loader, way) = match self {
            Self::NoLoader => return write!(out, "no {LOADER} on the library path: {install}"),
            Self::AsLayer(loader) => (loader, "honours layers".into()),
            Self::AsDriver(loader) => (
                loader,
                format!(
                    "ignores layers; the layer gets in through {DRIVERS}, and diverts its functions"
                ),
            ),
            Self::Injected(loader, reason) => (
                loader,
                format!(
                    "is diverted, since {reason}; `run` loads the layer into each process itself"
                ),
            ),
            Self::OutOfReach(loader) => (
                loader,
                format!(
                    "reads neither OPENCL_LAYERS nor {DRIVERS}, so nothing that uses it is traced: {install}"
                ),
            ),
        };
        write!(out, "{} {way}", escape_path(loader))
    }
}

impl Way {
    /// For `program`, or for any program that opens OpenCL at run time.
    pub fn for_program(program: Option<&Path>) -> Self {
        let Some(loader) = libraries::loader_of(program) else {
            return Self::NoLoader;
        };
        let layer = crate::install::layer().unwrap_or_default();
        if let Some(reason) = os::injection::reason(&layer) {
            return Self::Injected(loader, reason);
        }
        // Asking the loader would start every driver.
        let bytes = fs::read(&loader).unwrap_or_default();
        let mentions = |word: &str| memchr::memmem::find(&bytes, word.as_bytes()).is_some();
        if mentions("clInitLayer") {
            Self::AsLayer(loader)
        } else if mentions(DRIVERS) {
            Self::AsDriver(loader)
        } else {
            Self::OutOfReach(loader)
        }
    }
}

/// Advice for a machine that has NVIDIA's driver but tells no loader of it, as GPU containers often do.
pub fn unregistered_nvidia() -> Option<String> {
    libraries::on_library_path(NVIDIA)?;
    let vendors = std::env::var_os("OCL_ICD_VENDORS").filter(|place| !place.is_empty());
    let vendors = vendors.map_or(SYSTEM_VENDORS.into(), PathBuf::from);
    let registered = [layer_list::others_in(DRIVERS), drivers_at(&vendors)].concat();
    let is_nvidia = |driver: &PathBuf| driver.to_string_lossy().contains("libnvidia-opencl");
    (!registered.iter().any(is_nvidia)).then(|| {
        format!("{NVIDIA} is installed but no .icd file names it: mkdir -p {SYSTEM_VENDORS} && echo {NVIDIA} > {SYSTEM_VENDORS}/nvidia.icd")
    })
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
        Err(_) => return vec![place.to_owned()],
    };
    let driver_in = |file| Some(fs::read_to_string(file).ok()?.trim().into());
    files.iter().filter_map(driver_in).collect()
}
