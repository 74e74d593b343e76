//! The library's side of a run under the launcher, whose layer takes the zones.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use live::{Location, Locations, Source};
use once_cell::sync::OnceCell;
use tables::layer::{
    self, FILE_STEM, JOIN_VARIABLE, LAYER_QUERY, LOADER_QUERY, OFFER_SYMBOL, Offer,
};
use tables::{TracyCLClient, TracyCLLoader, typed, untyped};
use timing::Loader;
use timing::driver::{GetInfo, Handle, info};

use crate::Statistics;

const LAYERS_VARIABLE: &str = "OPENCL_LAYERS";

/// An open zone has no room for a pointer to it.
static LAYER: OnceCell<Layer> = OnceCell::new();

#[derive(Default)]
pub struct Layer {
    table: layer::Layer,
    locations: Locations,
    /// These count only the zones that go nowhere else.
    shown: AtomicU64,
    dropped: AtomicU64,
    renamed: AtomicU64,
}

/// Hands the program's client to the layer, if `--join` asks for it. Call it as the program loads.
#[cfg_attr(target_os = "macos", allow(dead_code, reason = "there is no layer"))]
pub fn offer_client(client: &TracyCLClient) {
    if std::env::var_os(JOIN_VARIABLE).is_none_or(|value| value != "1") {
        return;
    }
    let layers = std::env::var_os(LAYERS_VARIABLE).unwrap_or_default();
    let ours =
        std::env::split_paths(&layers).find(|path| path.file_stem() == Some(FILE_STEM.as_ref()));
    let module = ours.and_then(|path| os::Module::load(&path));
    // SAFETY: that is the function's type, and it copies the table.
    unsafe {
        module
            .and_then(|module| typed::<Offer>(untyped(module.symbol(OFFER_SYMBOL))))
            .inspect(|offer| offer(client))
    };
}

impl Layer {
    /// The layer that the program's calls pass through, and a loader whose calls it does not see.
    ///
    /// # Safety
    /// The function must be `clGetDeviceInfo`, and the device null or live.
    pub unsafe fn find(get: GetInfo, device: Handle) -> Option<(&'static Self, Loader)> {
        std::env::var_os(LAYERS_VARIABLE).filter(|_| !device.is_null())?;
        // SAFETY: the caller vouches for both, and whoever knows a query fills its table rightly.
        unsafe {
            let table = info::<layer::Layer>(get, device, LAYER_QUERY).ok()?;
            table.end_zone?;
            let loader = info::<TracyCLLoader>(get, device, LOADER_QUERY).ok()?;
            let loader = Loader::from_table(&loader)?;
            let layer = LAYER.get_or_init(|| Self {
                table,
                ..Self::default()
            });
            Some((layer, loader))
        }
    }

    /// Whether the library must show its zones in a client too: the program's `own`, or the bundled one.
    pub fn leaves_a_second_trace(&self, own: Option<usize>) -> bool {
        let asks_for_bundled =
            || std::env::var_os("TRACY_PORT").is_some_and(|port| !port.is_empty());
        let is_second = own.map_or_else(
            || self.table.joins == 0 && asks_for_bundled(),
            |own| own != self.table.joined_client,
        );
        if is_second && let Some(tell) = self.table.tell_of_second_trace {
            tell();
        }
        is_second
    }

    pub fn location(&self, source: Source<'_>) -> &'static Location {
        self.locations.of_zone(source).unwrap_or_else(|shared| {
            if self.renamed.fetch_add(1, Relaxed) == 0 {
                os::say(format_args!(
                    "zone {:?} and all later new names share one name, since there are too many",
                    source.name
                ));
            }
            shared
        })
    }

    /// Returns the zone's id, or zero.
    ///
    /// # Safety
    /// `queue` must be null or live.
    pub unsafe fn begin(
        &self,
        location: &'static Location,
        queue: Handle,
        call_stack: u32,
        goes_nowhere_else: bool,
    ) -> u64 {
        // SAFETY: the location lasts, and the caller vouches for the queue.
        let id = self.table.begin_zone.map_or(0, |begin| unsafe {
            begin(&location.wire, queue, call_stack)
        });
        if goes_nowhere_else {
            let count = if id == 0 { &self.dropped } else { &self.shown };
            if count.fetch_add(1, Relaxed) == 0 && id == 0 {
                let name = location.name();
                os::say!("zone {name:?} is nested too deeply, and is not shown");
            }
        }
        id
    }
}

/// # Safety
/// `event` must be live.
pub unsafe fn set_event(zone: u64, event: Handle) {
    if let Some(set_event) = LAYER.get().and_then(|layer| layer.table.set_event) {
        // SAFETY: the caller vouches for the handle.
        unsafe { set_event(zone, event) };
    }
}

pub fn end_zone(zone: u64) {
    if let Some(end_zone) = LAYER.get().and_then(|layer| layer.table.end_zone) {
        end_zone(zone);
    }
}

pub fn add_statistics(statistics: &mut Statistics) {
    if let Some(layer) = LAYER.get() {
        statistics.shown += layer.shown.load(Relaxed);
        statistics.dropped += layer.dropped.load(Relaxed);
        statistics.renamed += layer.renamed.load(Relaxed);
    }
}
