//! Serves the Python package, which calls these functions through `ctypes`.

mod profiles;

use std::ffi::{CStr, c_char};
use std::ptr::null_mut;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use live::{Location, Locations, Source};
use os::locks::guarded;

use crate::{entry, library, life};

/// Every driver exports it, and so does every loader.
const DRIVER_SYMBOL: &str = "clGetExtensionFunctionAddress";

/// Whether a loader has started its drivers without this layer.
#[unsafe(no_mangle)]
extern "C" fn tracy_opencl_layer_is_bypassed() -> bool {
    let is_driver = |name: &String| !name.starts_with("libOpenCL");
    guarded(|| {
        !entry::is_in_a_loader() && os::modules_defining(DRIVER_SYMBOL).iter().any(is_driver)
    })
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
            say_once(
                &TOLD,
                &name,
                "and all later new names share one name, since there are too many",
            );
            shared
        }))
    })
}

#[unsafe(no_mangle)]
extern "C" fn tracy_opencl_layer_begin_zone(location: Option<&'static Location>) -> u64 {
    static TOLD: AtomicBool = AtomicBool::new(false);
    let Some(location) = location.filter(|_| guarded(life::start_now).is_some()) else {
        return 0;
    };
    // SAFETY: there is no queue.
    let id = unsafe { library::begin_zone(&location.wire, null_mut(), 0) };
    if id == 0 {
        let text = "is not shown, since its thread has too many open; a block stays open across an await, whereas a decorator does not";
        guarded(|| say_once(&TOLD, location.name(), text));
    }
    id
}

#[unsafe(no_mangle)]
extern "C" fn tracy_opencl_layer_end_zone(zone: u64) {
    library::end_zone(zone);
}

fn say_once(told: &AtomicBool, zone: &str, text: &str) {
    if !told.swap(true, Relaxed) {
        os::say(format_args!("zone {zone:?} {text}"));
    }
}
