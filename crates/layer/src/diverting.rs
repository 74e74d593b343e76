//! The way into a loader that ignores layers: its functions are diverted to our stand-ins.
//!
//! On Linux the shim tells us of each such loader as that is loaded. On Windows the layer has been injected, and the system does.

use std::sync::Mutex;

use opencl_sys::cl_icd::cl_icd_dispatch;
use os::LoaderKind;
use os::locks::try_lock;
use os::unwind::{LoadedModule, LoadedModules};
use record::text::escape_path;
use settings::layer_list;

use crate::boundary::guarded;
use crate::{entry, functions, life};

/// Where each loader begins that has been tried. We may be told of one twice.
static TRIED: Mutex<Vec<u64>> = Mutex::new(Vec::new());

os::on_load!(attach);

pub extern "C" fn attach() {
    os::locks::guarded(|| {
        let layer = os::injection::own_file().filter(|_| layer_list::has_layer())?;
        entry::refuse_loaders();
        os::injection::watch_loaders(|loader| guarded(|| divert(loader)));
        os::injection::follow_children(&layer);
        Some(())
    });
}

/// For the shim. It stays on the program's stack, since it is too early to tell whether a garbage collector will run.
#[unsafe(no_mangle)]
extern "C" fn tracy_opencl_layer_divert(within_loader: u64) {
    os::locks::guarded(|| {
        let modules = LoadedModules::now();
        let loader = modules.at(within_loader)?;
        let kind = LoaderKind::of(|text| loader.mentions(text));
        (kind == LoaderKind::WithoutLayers).then(|| divert(loader))
    });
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
    // Some call their own functions to sort the platforms.
    let own_calls = loader.addresses.clone();
    // SAFETY: the loader stays loaded, and each stand-in is for the function of that name. It has not been used yet.
    unsafe { os::diversion::divert(&functions, own_calls, stand_ins) }
}
