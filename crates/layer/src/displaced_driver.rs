//! Stands in for the driver that ocl-icd would lose because of us.
//!
//! Version 2.3.5 finds no platform if it has loaded anything from `OCL_ICD_FILENAMES` and `OCL_ICD_VENDORS` is the path of an
//! `.icd` file. The launcher avoids that where it sees the variable, but a program may set it itself. So while the loader
//! loads us, that path is made one of no file. The loader then goes on to ask us, and we answer for the file's driver.

use std::ffi::{CStr, c_char, c_void};
use std::path::PathBuf;
use std::sync::{Once, OnceLock};

use os::Module;
use os::unwind::{LoadedModules, Registers, Walker};
use settings::layer_list::{self, DRIVERS, VENDORS};

const LOOK_UP: &str = "clGetExtensionFunctionAddress";
/// Such a loader loads its drivers before its layers.
const SIGNS_OF_THAT_LOADER: [&str; 2] = ["OCL_ICD_DEBUG", DRIVERS];
/// More than lie between a constructor and the caller of `dlopen`.
const LINKER_FRAMES: usize = 24;

/// With where its loader begins.
static DRIVER: OnceLock<(PathBuf, u64)> = OnceLock::new();

/// For when the layer is being loaded.
pub fn take_its_place() -> Option<()> {
    let file = layer_list::vendor_file().filter(|file| file.components().count() > 1)?;
    // With drivers of the user's own in the list, the program has lost it without us too.
    (std::env::var_os(DRIVERS).is_some() && layer_list::others_in(DRIVERS).is_empty())
        .then_some(())?;
    let driver = std::fs::read_to_string(file).ok()?;
    let (modules, mut stack) = (LoadedModules::now(), Vec::new());
    Walker::for_this_thread().walk(Registers::here(), &modules, LINKER_FRAMES, &mut stack);
    let ours = modules.at(take_its_place as *const () as u64)?;
    let mut callers = stack
        .into_iter()
        .filter_map(|address| modules.at(address))
        .filter(|&its| its != ours);
    let loader = callers.find(|its| SIGNS_OF_THAT_LOADER.iter().all(|sign| its.mentions(sign)))?;
    os::injection::set_last_letter(VENDORS, b'_').then_some(())?;
    DRIVER
        .set((driver.trim().into(), loader.addresses.start))
        .ok()
}

/// The driver's function of that name, or null if the loader that begins at `loader` has lost no driver.
pub fn function(loader: u64, name: &CStr) -> *mut c_void {
    static RESTORED: Once = Once::new();
    let driver = DRIVER.get().filter(|its| its.1 == loader);
    driver.inspect(|_| RESTORED.call_once(|| _ = os::injection::set_last_letter(VENDORS, b'd')));
    let Some(driver) = driver.and_then(|its| Module::load(&its.0)) else {
        return std::ptr::null_mut();
    };
    // SAFETY: every driver's function of that name has this type, and a missing one is null.
    let found = unsafe {
        type LookUp = Option<unsafe extern "C" fn(*const c_char) -> *mut c_void>;
        std::mem::transmute::<*const (), LookUp>(driver.symbol(LOOK_UP))
            .map(|look_up| look_up(name.as_ptr()))
    };
    // The loader would also look among a driver's exports.
    (found.filter(|its| !its.is_null()))
        .unwrap_or_else(|| driver.symbol(&name.to_string_lossy()) as *mut c_void)
}
