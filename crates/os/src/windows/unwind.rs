//! Walks the calling thread's stack, by the tables that every module has for exceptions.

use std::ptr::null_mut;
use std::sync::atomic::Ordering::SeqCst;

use windows_sys::Win32::System::Diagnostics::Debug::RtlCaptureStackBackTrace;

pub use super::image::LoadedModule;
use super::watching::{LOADED, UNLOADED, watch};

/// A walk starts where it is made, and not where its [`Registers`] were taken. No more frames of ours lie between.
const FRAMES_BETWEEN: usize = 24;

/// The modules that were loaded at one moment.
#[derive(Default)]
pub struct LoadedModules {
    /// Ascending.
    pub all: Vec<LoadedModule>,
    loaded: u64,
    /// How many have been unloaded so far.
    pub unloaded: u64,
}

impl LoadedModules {
    pub fn now() -> Self {
        watch();
        let (loaded, unloaded) = (LOADED.load(SeqCst), UNLOADED.load(SeqCst));
        let mut all = LoadedModule::all();
        all.sort_by_key(|module| module.addresses.start);
        Self {
            all,
            loaded,
            unloaded,
        }
    }

    #[inline]
    pub fn is_current(&self) -> bool {
        (self.loaded, self.unloaded) == (LOADED.load(SeqCst), UNLOADED.load(SeqCst))
    }

    #[inline]
    pub fn at(&self, address: u64) -> Option<&LoadedModule> {
        let index = self.all.partition_point(|its| its.addresses.end <= address);
        self.all
            .get(index)
            .filter(|its| its.addresses.contains(&address))
    }
}

/// The layer runs on the thread's own stack, so a walk needs none.
#[derive(Clone, Copy, Debug)]
pub struct Registers;

impl Registers {
    #[inline(always)]
    pub fn here() -> Self {
        Self
    }
}

pub struct Walker;

impl Walker {
    pub fn for_this_thread() -> Self {
        Self
    }

    /// Adds about `limit` return addresses at most, innermost first. Returns whether Tracy's client may walk them too.
    ///
    /// It may not: it would show only offsets, and Wine lacks the function that it uses.
    pub fn walk(
        &mut self,
        _from: Registers,
        _modules: &LoadedModules,
        limit: usize,
        addresses: &mut Vec<u64>,
    ) -> bool {
        let (before, room) = (addresses.len(), limit + FRAMES_BETWEEN);
        addresses.resize(before + room, 0);
        let to = addresses[before..].as_mut_ptr().cast();
        // SAFETY: there is room for that many.
        let found = unsafe { RtlCaptureStackBackTrace(0, room as u32, to, null_mut()) };
        addresses.truncate(before + usize::from(found));
        false
    }
}
