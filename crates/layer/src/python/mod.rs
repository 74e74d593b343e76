//! Serves the Python package, which calls these functions through `ctypes`.

mod profiles;

use std::ffi::{CStr, CString, c_char};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex};

use live::{Location, Locations, Source};
use os::locks::lock;

use crate::boundary::guarded;
use crate::{diverting, entry, library, life};

/// Every driver exports it, and so does every loader.
const DRIVER_SYMBOL: &str = "clGetExtensionFunctionAddress";

/// The zones that are open, each with its owner, its thread and its id.
static OPEN: Mutex<Vec<(usize, u64, u64)>> = Mutex::new(Vec::new());

/// The package has just named the layer in OPENCL_LAYERS. Returns the shim's entry for LD_PRELOAD, if there is one.
#[unsafe(no_mangle)]
extern "C" fn tracy_opencl_layer_attach() -> *mut c_char {
    diverting::attach();
    let entry = os::locks::guarded(|| {
        let entry = os::shim::load(&os::own_module_path()?).ok()??;
        CString::new(entry.into_os_string().into_encoded_bytes()).ok()
    });
    entry.map_or(null_mut(), CString::into_raw)
}

/// Whether a loader has started its drivers without this layer.
#[unsafe(no_mangle)]
extern "C" fn tracy_opencl_layer_is_bypassed() -> bool {
    let is_driver = |name: &String| !os::is_loader(name.as_ref());
    let has_driver = || os::modules_defining(DRIVER_SYMBOL).iter().any(is_driver);
    guarded(|| !entry::is_in_a_loader() && has_driver())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tracy_opencl_layer_location(
    name: *const c_char,
    function: *const c_char,
    file: *const c_char,
    line: u32,
) -> Option<&'static Location> {
    static LOCATIONS: LazyLock<Locations> = LazyLock::new(Locations::default);
    static TOLD: AtomicBool = AtomicBool::new(false);
    // SAFETY: the package passes terminated strings.
    let [name, function, file] =
        [name, function, file].map(|text| unsafe { CStr::from_ptr(text) }.to_string_lossy());
    let source = Source {
        name: &name,
        function: &function,
        file: &file,
        line,
        color: 0,
    };
    guarded(|| {
        life::start_now()?;
        Some(LOCATIONS.of_zone(source).unwrap_or_else(|shared| {
            let text = "and all later new names share one name, since there are too many";
            say_once(&TOLD, &name, text);
            shared
        }))
    })
}

/// The package gives an `owner` and keeps no id, since an interrupt could come between the call and storing its result.
#[unsafe(no_mangle)]
extern "C" fn tracy_opencl_layer_begin_zone(owner: usize, location: Option<&'static Location>) {
    static TOLD: AtomicBool = AtomicBool::new(false);
    let Some(location) = location.filter(|_| guarded(life::start_now).is_some()) else {
        return;
    };
    // SAFETY: there is no queue.
    let id = unsafe { library::begin_zone(&location.wire, null_mut(), 0) };
    guarded(|| lock(&OPEN).push((owner, os::threads::number(), id)));
    if id == 0 {
        let text = "is not shown, since its thread has too many open; a block stays open across an await, whereas a decorator does not";
        guarded(|| say_once(&TOLD, location.name(), text));
    }
}

/// Ends the owner's innermost. It ignores any further arguments, so that it can be an `__exit__`.
#[unsafe(no_mangle)]
extern "C" fn tracy_opencl_layer_end_zone(owner: usize) {
    let id = guarded(|| {
        let mut open = life::running_layer().map(|_| lock(&OPEN))?;
        let thread = os::threads::number();
        // A generator may leave a zone on another thread than it entered on.
        let here = open
            .iter()
            .rposition(|its| (its.0, its.1) == (owner, thread));
        let index = here.or_else(|| open.iter().rposition(|its| its.0 == owner))?;
        Some(open.remove(index).2)
    });
    id.inspect(|&id| library::end_zone(id));
}

fn say_once(told: &AtomicBool, zone: &str, text: &str) {
    if !told.swap(true, Relaxed) {
        os::say!("zone {zone:?} {text}");
    }
}
