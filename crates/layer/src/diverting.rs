//! The way into a loader that ignores layers: its functions are diverted to our stand-ins.
//!
//! Such a loader still loads the drivers in `OCL_ICD_FILENAMES`, where the layer is named too. The layer then
//! offers no platform, and so is in no list that the program sees. Where a loader reads neither variable, as in an
//! elevated process on Windows, the layer has been injected, and diverts each loader as that is loaded.

use std::ffi::{CStr, c_char, c_void};
use std::sync::Mutex;

use opencl_sys::cl_icd::cl_icd_dispatch;
use os::locks::try_lock;
use os::unwind::{LoadedModule, LoadedModules, Registers, Walker};
use record::text::escape_path;
use settings::layer_list;

use crate::boundary::guarded;
use crate::{displaced_driver, entry, functions, life};

/// A loader with layers must name their entry point.
const SIGN_OF_LAYERS: &str = "clInitLayer";
/// More than we have between a loader and the walk.
const OWN_FRAMES: usize = 4;

/// Where each loader begins that has been tried. One of them may start twice.
static TRIED: Mutex<Vec<u64>> = Mutex::new(Vec::new());

os::on_load!(attach);

pub extern "C" fn attach() {
    os::locks::guarded(displaced_driver::take_its_place);
    os::locks::guarded(|| {
        let layer = os::injection::own_file().filter(|_| layer_list::has_layer())?;
        entry::refuse_loaders();
        os::injection::watch_loaders(|loader| guarded(|| divert(loader)));
        os::injection::follow_children(&layer);
        Some(())
    });
}

/// The first thing that a loader calls in a driver.
#[unsafe(no_mangle)]
unsafe extern "C" fn clGetExtensionFunctionAddress(name: *const c_char) -> *mut c_void {
    let here = Registers::here();
    // SAFETY: the loader passes a terminated name.
    let Some(name) = (unsafe { name.as_ref().map(|name| CStr::from_ptr(name)) }) else {
        return std::ptr::null_mut();
    };
    let loader = guarded(|| {
        let loader = caller(here);
        if name == c"clIcdGetPlatformIDsKHR" {
            layer_list::restore_drivers();
            let ignoring = loader
                .as_ref()
                .filter(|loader| !loader.mentions(SIGN_OF_LAYERS));
            ignoring.inspect(|loader| divert(loader));
        }
        Some(loader?.addresses.start)
    });
    // A driver starts on the program's stack, since ours is small.
    let found = os::locks::guarded(|| Some(displaced_driver::function(loader?, name)));
    found.unwrap_or(std::ptr::null_mut())
}

fn caller(from: Registers) -> Option<LoadedModule> {
    let (modules, mut stack) = (LoadedModules::now(), Vec::new());
    Walker::for_this_thread().walk(from, &modules, OWN_FRAMES, &mut stack);
    let ours = modules.at(caller as *const () as u64)?;
    let mut callers = stack.into_iter().filter_map(|address| modules.at(address));
    callers.find(|&module| module != ours).cloned()
}

/// It says why if it cannot.
fn divert(loader: &LoadedModule) {
    let start = loader.addresses.start;
    if !life::may_trace() || !is_first_try(start) {
        return;
    }
    if let Err(cause) = try_to_divert(loader) {
        let loader = escape_path(&loader.path);
        os::say!(
            "calls through the loader in {loader} are not traced: it ignores layers, and {cause}"
        );
    }
}

fn is_first_try(loader: u64) -> bool {
    let tried = os::locks::patiently(|| try_lock(&TRIED));
    tried.is_some_and(|mut tried| {
        let is_first = !tried.contains(&loader);
        tried.extend(is_first.then_some(loader));
        is_first
    })
}

fn try_to_divert(loader: &LoadedModule) -> Result<(), String> {
    let exports = loader.exports();
    if ["clGetPlatformIDs", "clFinish"]
        .map(&exports)
        .contains(&None)
    {
        return Err(
            "it is linked statically. Link it as a shared library, or use one with layers".into(),
        );
    }
    let found = functions::entries().filter_map(|(name, index)| Some((exports(name)?, index)));
    let (functions, indices): (Vec<_>, Vec<_>) = found.unzip();
    let stand_ins = |originals: &[usize]| {
        let mut below = [0; entry::ENTRIES];
        for (&index, &original) in indices.iter().zip(originals) {
            below[index] = original;
        }
        // SAFETY: a table is just its entries, each of them null or a function of its field's name.
        let ours: [usize; entry::ENTRIES] = unsafe {
            let below = std::mem::transmute::<[usize; entry::ENTRIES], cl_icd_dispatch>(below);
            std::mem::transmute(*entry::table_over(below)?)
        };
        Some(indices.iter().map(|&index| ours[index]).collect())
    };
    // SAFETY: the loader stays loaded, and each stand-in is for the function of that name. The loader is
    // only starting, so threads that have called it come to wait further in, which `divert` gives them time for.
    unsafe { os::diversion::divert(&functions, stand_ins) }
}
