//! How the Tracy client in a Rust program was built, read from which of its symbols exist.

// Stable Rust has no weak references. Only on-demand clients define `tracy::GetLuaZoneState`.
std::arch::global_asm!(
    ".weak _ZN5tracy15GetLuaZoneStateEv",
    ".weak ___tracy_emit_zone_text_fmt",
    ".pushsection .data.rel.ro.tracy_opencl_weak_symbols,\"aw\",%progbits",
    ".balign 8",
    ".weak tracy_opencl_weak_symbols",
    ".hidden tracy_opencl_weak_symbols",
    "tracy_opencl_weak_symbols:",
    ".dc.a _ZN5tracy15GetLuaZoneStateEv",
    ".dc.a ___tracy_emit_zone_text_fmt",
    ".popsection",
);

#[repr(C)]
struct WeakSymbols(usize, Option<unsafe extern "C" fn()>);

unsafe extern "C" {
    safe static tracy_opencl_weak_symbols: WeakSymbols;
}

/// Whether the client is on demand, and its `___tracy_emit_zone_text_fmt`, which came with 0.14.
pub fn linked_client() -> (bool, Option<unsafe extern "C" fn()>) {
    (
        tracy_opencl_weak_symbols.0 != 0,
        tracy_opencl_weak_symbols.1,
    )
}
