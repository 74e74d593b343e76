//! How the layer gets into the OpenCL loader of a program.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use os::LoaderKind;
use os::launch::libraries::{self, HOW_TO_GET_LOADER, LOADER};
use record::text::escape_path;
use settings::{Settings, layer_list};

use crate::subprocess::set_variables;

const SYSTEM_VENDORS: &str = "/etc/OpenCL/vendors";
const NVIDIA: &str = "libnvidia-opencl.so.1";

pub struct WayIn<'a> {
    layer: &'a Path,
    /// `None` for any program that opens OpenCL at run time.
    program: Option<&'a Path>,
    /// Its entry for LD_PRELOAD, or why a system that needs it has none.
    pub shim: Result<Option<PathBuf>, String>,
}

impl<'a> WayIn<'a> {
    pub fn new(layer: &'a Path, program: Option<&'a Path>) -> Self {
        let shim = os::shim::load(layer);
        Self {
            layer,
            program,
            shim,
        }
    }

    /// Makes `command` load the layer with these settings.
    pub fn open(&self, command: &mut Command, settings: &Settings) {
        set_variables(command, &settings.to_variables());
        set_variables(command, &layer_list::with_layer(self.layer));
        if let Ok(Some(shim)) = &self.shim {
            set_variables(command, &layer_list::with_shim(shim));
        }
        if os::injection::reason(self.layer, self.program).is_some() {
            os::injection::follow_children(self.layer);
        }
    }

    /// Which way the program's loader is reached, or why it is not.
    pub fn describe(&self) -> Result<String, String> {
        let Some(file) = libraries::loader_of(self.program) else {
            return Err(format!(
                "there is no {LOADER} on the library path: {HOW_TO_GET_LOADER}"
            ));
        };
        let loader = escape_path(&file);
        if let Some(reason) = os::injection::reason(self.layer, self.program) {
            return Ok(format!(
                "{loader} is diverted, since {reason}; `run` loads the layer into each process itself"
            ));
        }
        match (LoaderKind::of_file(&file), &self.shim) {
            (LoaderKind::WithLayers, _) => Ok(format!("{loader} honours layers")),
            (LoaderKind::WithoutLayers, Ok(_)) => Ok(format!(
                "{loader} ignores layers; the shim in LD_PRELOAD has the layer divert its functions"
            )),
            (LoaderKind::WithoutLayers, Err(cause)) => {
                Err(format!("{loader} ignores layers, and {cause}"))
            }
            (LoaderKind::NoLoader, _) => Err(format!(
                "{loader} is a driver or a wrapper, and only calls that reach a loader are traced: {HOW_TO_GET_LOADER}"
            )),
        }
    }

    /// What is known to keep the layer out of this program, or out of a loader that it may bring.
    pub fn obstacles(&self) -> Vec<String> {
        let is_static = |program: &&Path| LoaderKind::of_file(program) == LoaderKind::WithoutLayers;
        let linked = self.program.filter(is_static).map(|program| {
            let program = escape_path(program);
            format!("{program} has a loader that ignores layers, and it is linked statically: link a shared one, or one with layers")
        });
        let brought = self.shim.as_ref().err();
        let brought = brought
            .map(|cause| format!("the program opens a loader that ignores layers, and {cause}"));
        Vec::from_iter(linked.into_iter().chain(self.describe().err().or(brought)))
    }
}

/// Advice for a machine that has NVIDIA's driver but tells no loader of it, as GPU containers often do.
pub fn unregistered_nvidia() -> Option<String> {
    libraries::on_library_path(NVIDIA)?;
    let vendors = std::env::var_os("OCL_ICD_VENDORS").filter(|place| !place.is_empty());
    let vendors = vendors.map_or(SYSTEM_VENDORS.into(), PathBuf::from);
    let registered = [
        layer_list::entries_of("OCL_ICD_FILENAMES"),
        drivers_at(&vendors),
    ]
    .concat();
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
