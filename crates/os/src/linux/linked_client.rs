//! How the Tracy client in a Rust program was built, read from which of its symbols exist.

// Stable Rust has no weak references. Only on-demand clients define `tracy::GetLuaZoneState`.
std::arch::global_asm!(
    ".weak _ZN5tracy15GetLuaZoneStateEv",
    ".weak ___tracy_emit_zone_text_fmt",
    ".weak ___tracy_profiler_started",
    ".pushsection .data.rel.ro.tracy_opencl_weak_symbols,\"aw\",%progbits",
    ".balign 8",
    ".weak tracy_opencl_weak_symbols",
    ".hidden tracy_opencl_weak_symbols",
    "tracy_opencl_weak_symbols:",
    ".dc.a _ZN5tracy15GetLuaZoneStateEv",
    ".dc.a ___tracy_emit_zone_text_fmt",
    ".dc.a ___tracy_profiler_started",
    ".popsection",
);

/// The functions that only some builds have.
#[repr(C)]
pub struct LinkedClient {
    pub only_on_demand: Option<unsafe extern "C" fn()>,
    pub emit_zone_text_fmt: Option<unsafe extern "C" fn()>,
    pub profiler_started: Option<unsafe extern "C" fn()>,
}

unsafe extern "C" {
    safe static tracy_opencl_weak_symbols: LinkedClient;
}

pub fn linked_client() -> &'static LinkedClient {
    &tracy_opencl_weak_symbols
}
