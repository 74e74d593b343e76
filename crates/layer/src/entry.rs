//! What the loader calls.

use std::ffi::c_void;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::cl_layer::{CL_LAYER_API_VERSION, CL_LAYER_API_VERSION_100, CL_LAYER_NAME};
use opencl_sys::{CL_INVALID_VALUE, CL_OUT_OF_RESOURCES, CL_SUCCESS};
use os::locks::{lock, try_lock};
use settings::layer_list;

use crate::arguments::Below;
use crate::boundary::guarded;
use crate::hooks::hiding::answer;
use crate::{functions, life};

pub const ENTRIES: usize = size_of::<cl_icd_dispatch>() / size_of::<usize>();

/// Each loader's, and ours over it.
static TABLES: Mutex<Vec<[Below; 2]>> = Mutex::new(Vec::new());

static REFUSES_LOADERS: AtomicBool = AtomicBool::new(false);

/// For a process in which every loader is diverted. One that also took the layer would have each call traced twice.
pub fn refuse_loaders() {
    REFUSES_LOADERS.store(true, Relaxed);
}

pub fn is_in_a_loader() -> bool {
    try_lock(&TABLES).is_none_or(|tables| !tables.is_empty())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clGetLayerInfo(
    name: u32,
    size: usize,
    value: *mut c_void,
    needed: *mut usize,
) -> i32 {
    // SAFETY: the loader passes a buffer of `size` bytes.
    unsafe {
        match name {
            CL_LAYER_API_VERSION => answer(&[CL_LAYER_API_VERSION_100], size, value, needed),
            CL_LAYER_NAME => answer(b"tracy-opencl\0", size, value, needed),
            _ => CL_INVALID_VALUE,
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clInitLayer(
    entries: u32,
    target: *const cl_icd_dispatch,
    entries_out: *mut u32,
    ours_out: *mut *const cl_icd_dispatch,
) -> i32 {
    if target.is_null() || entries_out.is_null() || ours_out.is_null() {
        return CL_INVALID_VALUE;
    }
    // Loaders differ in how many entries they have.
    let entries = ENTRIES.min(entries as usize);
    // SAFETY: the target has that many entries, and zero is a valid entry.
    let table = unsafe {
        let mut table: cl_icd_dispatch = std::mem::zeroed();
        let from = target.cast::<usize>();
        from.copy_to_nonoverlapping((&raw mut table).cast(), entries);
        table
    };
    let Some(ours) = guarded(|| (!REFUSES_LOADERS.load(Relaxed)).then(|| table_over(table))?)
    else {
        return CL_OUT_OF_RESOURCES;
    };
    // SAFETY: the loader passes places for both.
    unsafe { (*entries_out, *ours_out) = (entries as u32, ours) };
    CL_SUCCESS
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clInitLayerWithProperties(
    entries: u32,
    target: *const cl_icd_dispatch,
    entries_out: *mut u32,
    ours_out: *mut *const cl_icd_dispatch,
    _properties: *const u64,
) -> i32 {
    // SAFETY: the arguments mean the same.
    unsafe { clInitLayer(entries, target, entries_out, ours_out) }
}

/// The loader is about to unload its drivers. We keep loaders loaded, so the process is ending.
#[unsafe(no_mangle)]
extern "C" fn clDeinitLayer() -> i32 {
    life::release_driver();
    CL_SUCCESS
}

/// A process can hold several loaders, such as pyopencl's beside the system's.
pub fn table_over(below: cl_icd_dispatch) -> Option<Below> {
    if !life::may_trace() {
        return None;
    }
    let identity = |table: &cl_icd_dispatch| table.clFinish.map(|function| function as usize);
    os::keep_loaded(identity(&below)? as *const _);
    let mut tables = match os::is_forked() {
        true => try_lock(&TABLES)?,
        false => lock(&TABLES),
    };
    layer_list::restore();
    // A loader may start twice, or list the layer twice. Each call is still traced once.
    let is_known = |pair: &&[Below; 2]| pair.map(identity).contains(&identity(&below));
    if let Some([_, ours]) = tables.iter().find(is_known) {
        return Some(ours);
    }
    let below: Below = Box::leak(Box::new(below));
    let ours: Below = Box::leak(Box::new(functions::table(below)));
    tables.push([below, ours]);
    Some(ours)
}
