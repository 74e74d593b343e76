//! Finds the Tracy client that the program has itself.

use std::sync::Mutex;

use crate::boundary::guarded;
use os::Module;
use os::locks::lock;
use tables::{TracyCLClient, sized, typed, untyped};

/// Our library offers it before the layer has started.
static OFFERED: Mutex<Option<TracyCLClient>> = Mutex::new(None);

pub type AtExit = extern "C" fn(extern "C" fn()) -> i32;

#[derive(Clone, Copy)]
#[allow(clippy::large_enum_variant, reason = "a process has one")]
pub enum OwnClient {
    /// It is kept loaded.
    Found(TracyCLClient),
    NotConstructed,
    /// It runs, but its functions cannot be reached.
    Hidden,
    /// The program links our library, and that would bring its own client.
    OnlyLibrary,
    Absent,
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tracy_opencl_layer_offer(table: *const TracyCLClient) {
    guarded(|| {
        // SAFETY: the library passes its table.
        let table = unsafe { sized(table) };
        // Only the table from a C++ file can tell some clients' viewers apart.
        let worth =
            |table: &TracyCLClient| (table.address().is_some(), table.connection_id.is_some());
        let mut offered = lock(&OFFERED);
        offered.take_if(|known| {
            let is_same = known.address().is_none() || known.address() == table.address();
            is_same && worth(known) < worth(&table)
        });
        offered.get_or_insert(table);
    });
}

impl OwnClient {
    /// It takes the dynamic linker's lock.
    pub fn find(to_join: bool) -> Self {
        let offered = *lock(&OFFERED);
        if let Some(table) = offered.filter(|table| table.address().is_some()) {
            return Self::found(table);
        }
        if to_join && let Some(module) = Module::exporting("___tracy_emit_gpu_new_context_serial") {
            return Self::exported_by(&module);
        }
        match (os::has_thread_named("Tracy Profiler"), offered) {
            (true, _) => Self::Hidden,
            (false, Some(_)) => Self::OnlyLibrary,
            (false, None) => Self::Absent,
        }
    }

    pub fn at_exit(self) -> Option<AtExit> {
        match self {
            // SAFETY: that is the function's type.
            Self::Found(table) => unsafe { typed(table.at_exit) },
            _ => None,
        }
    }

    fn found(table: TracyCLClient) -> Self {
        let functions = [
            table.emit_gpu_new_context_serial,
            table.connection_id,
            table.at_exit,
        ];
        for function in functions.into_iter().flatten() {
            os::keep_loaded(function as *const _);
        }
        Self::Found(table)
    }

    /// A constructor may make OpenCL calls before the client's own has run.
    fn exported_by(module: &Module) -> Self {
        let find = |name: &str| untyped(module.symbol(name));
        let table = TracyCLClient::from_symbols(find);
        // SAFETY: those are the functions' types. The first starts a client that waits for its first use.
        let is_constructed = || unsafe {
            typed::<unsafe extern "C" fn() -> i32>(table.connected).map(|connected| connected());
            let names = [
                "_ZN5tracy17ProfilerAvailableEv",
                "?ProfilerAvailable@tracy@@YA_NXZ",
            ];
            typed::<unsafe extern "C" fn() -> bool>(names.into_iter().find_map(find))
                .is_none_or(|ask| ask())
        };
        match table.profiler_started.is_some() || is_constructed() {
            true => Self::found(table),
            false => Self::NotConstructed,
        }
    }
}
