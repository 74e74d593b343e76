//! A context and its zones as the Rust and C APIs hold them: shown by the engine, by the launcher, or by both.

use std::ptr::NonNull;
use std::sync::Mutex;

use live::{Location, Source};
use os::locks::{guarded, lock};
use timing::Loader;
use timing::driver::{Event, Handle};

use crate::engine::{self, Shown, Started};
use crate::gpu_ctx::GpuCtx;
use crate::launcher::{self, Layer};
use crate::query_ring::{Covers, Deferred, Zone};
use crate::{Error, Statistics, device};

/// It has one or both.
enum Outlets {
    Engine(Shown, Option<&'static Layer>),
    Layer(&'static Layer),
}

pub struct Context {
    loader: &'static Loader,
    outlets: Outlets,
}

/// A zone that has begun. It is plain data, which C programs hold too, and its first word is not zero.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct OpenZone {
    pub loader: &'static Loader,
    pub in_engine: Option<Zone>,
    /// Its id there, or zero.
    in_layer: u64,
}

impl Context {
    /// `own_client` is the address of the program's. `start` runs for the first context that needs a client.
    ///
    /// # Safety
    /// The functions must be those of one OpenCL loader, and each handle null or live.
    pub unsafe fn new(
        (own_client, start): (Option<usize>, impl FnOnce() -> Result<Started, String>),
        loader: Loader,
        context: Handle,
        device: Handle,
    ) -> Result<Self, Error> {
        os::watch_for_fork();
        // SAFETY: the caller vouches for all of these.
        let found = unsafe { Layer::find(loader.get_device_info, device) };
        let (layer, unseen) = found.unzip();
        let loader = lasting(unseen.unwrap_or(loader));
        let alone = layer.filter(|layer| !layer.leaves_a_second_trace(own_client));
        // SAFETY: as above.
        let opened = unsafe { device::open(loader, context, device, alone.is_none()) }?;
        let outlets = match alone {
            Some(layer) => Outlets::Layer(layer),
            None => Outlets::Engine(
                Shown::new(start, &loader.driver, opened).map_err(Error::Client)?,
                layer,
            ),
        };
        Ok(Self { loader, outlets })
    }

    /// Runs `work` on the engine's context, if there is one and the library has not stopped.
    pub fn with(&self, work: impl FnOnce(&GpuCtx)) {
        if let Outlets::Engine(shown, _) = &self.outlets {
            shown.with(work);
        }
    }

    /// False where a zone would be seen by nobody, and is meant not to be.
    #[inline(always)]
    pub fn is_wanted(&self) -> bool {
        !os::is_forked()
            && match &self.outlets {
                Outlets::Engine(shown, None) => shown.is_wanted(),
                _ => true,
            }
    }

    pub fn location(&self, source: Source<'_>) -> &'static Location {
        match &self.outlets {
            Outlets::Engine(shown, _) => shown.gpu.tracy.location(source),
            Outlets::Layer(layer) => layer.location(source),
        }
    }

    /// Opens a zone, once [`Context::is_wanted`] has said so. It covers only `queue`, unless that is null.
    ///
    /// # Safety
    /// The queue must be null or live.
    pub unsafe fn begin(
        &self,
        location: &'static Location,
        queue: Handle,
        call_stack: u32,
    ) -> (Option<OpenZone>, Option<Deferred>) {
        // SAFETY: the caller vouches for the queue.
        let hand_over =
            |layer: &Layer, is_alone| unsafe { layer.begin(location, queue, call_stack, is_alone) };
        let (shown, in_layer) = match &self.outlets {
            Outlets::Engine(shown, None) => (Some(shown), 0),
            Outlets::Engine(shown, Some(layer)) => {
                (shown.is_wanted().then_some(shown), hand_over(layer, false))
            }
            Outlets::Layer(layer) => (None, hand_over(layer, true)),
        };
        let begun = shown.and_then(|shown| shown.begin(location, call_stack));
        let (in_engine, deferred) = begun.unzip();
        let zone = (in_engine.is_some() || in_layer != 0).then_some(OpenZone {
            loader: self.loader,
            in_engine,
            in_layer,
        });
        (zone, deferred.flatten())
    }
}

impl OpenZone {
    /// # Safety
    /// `event` must be null or live.
    pub unsafe fn set_event(&self, event: Handle) {
        let Some(event) = NonNull::new(event) else {
            return;
        };
        // SAFETY: the caller vouches for the handle.
        unless_forked(|| unsafe {
            if let Some(zone) = &self.in_engine {
                let event = Event::retain(&self.loader.driver, event);
                zone.add(event, Covers::StartToEnd, None);
            }
            if self.in_layer != 0 {
                launcher::set_event(self.in_layer, event.as_ptr());
            }
        });
    }

    pub fn end(&self) {
        unless_forked(|| {
            self.in_engine.as_ref().inspect(|zone| zone.end());
            if self.in_layer != 0 {
                launcher::end_zone(self.in_layer);
            }
        });
    }
}

/// After exit a zone's ring is closed, so only a forked child must keep away from it.
fn unless_forked(work: impl FnOnce()) {
    if !os::is_forked() {
        guarded(work);
    }
}

/// A copy of the table that zones and events can outlive their context with.
fn lasting(loader: Loader) -> &'static Loader {
    static KNOWN: Mutex<Vec<&'static Loader>> = Mutex::new(Vec::new());
    os::keep_loaded(loader.driver.release_event as *const _);
    // A module that was built for OpenCL 1.1 brings no markers.
    let identity = |its: &Loader| (its.driver.addresses(), its.enqueue_marker.is_some());
    let mut known = lock(&KNOWN);
    if let Some(same) = known.iter().find(|its| identity(its) == identity(&loader)) {
        return same;
    }
    let loader = Box::leak(Box::new(loader));
    known.push(loader);
    loader
}

pub fn statistics() -> Statistics {
    let mut statistics = engine::statistics();
    launcher::add_statistics(&mut statistics);
    statistics
}
