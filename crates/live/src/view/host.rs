//! The calls into Tracy for all that is not a device zone. Two of their signatures changed in 0.14.

#![allow(
    improper_ctypes_definitions,
    reason = "Tracy reads only the start of a `Location`"
)]

use std::ffi::{CStr, c_char};

use tables::{TRACY_OPENCL_MODULE_ON_DEMAND, TracyCLClient, TracyCLFunction, typed};

use crate::locations::Location;

const STACK_DEPTH: i32 = 32;

/// Tracy's `TracyCZoneCtx`. Only an on-demand client from 0.14 has the `connection`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ZoneContext {
    zone: u64,
    connection: u64,
}

#[derive(Clone, Copy)]
struct ZoneCalls<Context> {
    begin: unsafe extern "C" fn(&'static Location, i32) -> Context,
    begin_with_stack: Option<unsafe extern "C" fn(&'static Location, i32, i32) -> Context>,
    text: unsafe extern "C" fn(Context, *const u8, usize),
    value: unsafe extern "C" fn(Context, u64),
    color: unsafe extern "C" fn(Context, u32),
    end: unsafe extern "C" fn(Context),
}

enum Zones {
    Plain(ZoneCalls<u64>),
    WithConnection(ZoneCalls<ZoneContext>),
}

enum Memory {
    WithSecure(
        unsafe extern "C" fn(usize, usize, i32, *const c_char),
        unsafe extern "C" fn(usize, i32, *const c_char),
    ),
    Plain(
        unsafe extern "C" fn(usize, usize, *const c_char),
        unsafe extern "C" fn(usize, *const c_char),
    ),
}

/// What a CPU zone ends with.
pub struct Ending<'a> {
    pub text: &'a str,
    pub value: Option<u64>,
    pub color: Option<u32>,
}

/// The client must be running when any of these is called.
pub struct Host {
    zones: Zones,
    memory: Memory,
    plot: unsafe extern "C" fn(*const c_char, i64),
    plot_config: unsafe extern "C" fn(*const c_char, i32, i32, i32, u32),
    app_info: unsafe extern "C" fn(*const u8, usize),
}

impl<Context: Copy> ZoneCalls<Context> {
    unsafe fn from_table(table: &TracyCLClient, begin_with_stack: TracyCLFunction) -> Option<Self> {
        // SAFETY: as in `Host::from_table`.
        unsafe {
            Some(Self {
                begin: typed(table.emit_zone_begin)?,
                begin_with_stack: typed(begin_with_stack),
                text: typed(table.emit_zone_text)?,
                value: typed(table.emit_zone_value)?,
                color: typed(table.emit_zone_color)?,
                end: typed(table.emit_zone_end)?,
            })
        }
    }

    fn begin(&self, location: &'static Location, has_stack: bool) -> Context {
        // SAFETY: a `Location` starts with Tracy's structure, and lives for good.
        unsafe {
            match self.begin_with_stack.filter(|_| has_stack) {
                Some(begin) => begin(location, STACK_DEPTH, 1),
                None => (self.begin)(location, 1),
            }
        }
    }

    fn end(&self, zone: Context, Ending { text, value, color }: Ending<'_>) {
        // SAFETY: the zone is this thread's innermost, and Tracy copies the text.
        unsafe {
            if !text.is_empty() {
                (self.text)(zone, text.as_ptr(), text.len());
            }
            value.inspect(|&value| (self.value)(zone, value));
            color.inspect(|&color| (self.color)(zone, color));
            (self.end)(zone);
        }
    }
}

impl Host {
    /// # Safety
    /// Each field must be null or hold the function that it is named after, all of one client.
    pub unsafe fn from_table(
        table: &TracyCLClient,
        begin_with_stack: TracyCLFunction,
    ) -> Option<Self> {
        let is_from_0_14 = table.emit_log_string.or(table.emit_zone_text_fmt).is_some();
        let (allocate, free) = (table.emit_memory_alloc_named, table.emit_memory_free_named);
        // SAFETY: the caller vouches for the table, and the types are those of that version's `TracyC.h`.
        unsafe {
            Some(Self {
                zones: match is_from_0_14 && table.flags & TRACY_OPENCL_MODULE_ON_DEMAND != 0 {
                    true => Zones::WithConnection(ZoneCalls::from_table(table, begin_with_stack)?),
                    false => Zones::Plain(ZoneCalls::from_table(table, begin_with_stack)?),
                },
                memory: match is_from_0_14 {
                    true => Memory::Plain(typed(allocate)?, typed(free)?),
                    false => Memory::WithSecure(typed(allocate)?, typed(free)?),
                },
                plot: typed(table.emit_plot_int)?,
                plot_config: typed(table.emit_plot_config)?,
                app_info: typed(table.emit_message_appinfo)?,
            })
        }
    }

    /// Whether the client itself drops what belongs to an earlier viewer's zone.
    pub fn tells_viewers_apart(&self) -> bool {
        matches!(self.zones, Zones::WithConnection(_))
    }

    pub fn begin(&self, location: &'static Location, has_stack: bool) -> ZoneContext {
        match &self.zones {
            Zones::Plain(calls) => ZoneContext {
                zone: calls.begin(location, has_stack),
                connection: 0,
            },
            Zones::WithConnection(calls) => calls.begin(location, has_stack),
        }
    }

    pub fn end(&self, context: ZoneContext, ending: Ending<'_>) {
        match &self.zones {
            Zones::Plain(calls) => calls.end(context.zone, ending),
            Zones::WithConnection(calls) => calls.end(context, ending),
        }
    }

    pub fn allocate(&self, pool: &'static CStr, address: u64, size: u64) {
        let (address, size, pool) = (address as usize, size as usize, pool.as_ptr());
        // SAFETY: the address is only a key, and the name is static.
        unsafe {
            match self.memory {
                Memory::WithSecure(allocate, _) => allocate(address, size, 0, pool),
                Memory::Plain(allocate, _) => allocate(address, size, pool),
            }
        }
    }

    pub fn free(&self, pool: &'static CStr, address: u64) {
        // SAFETY: as in `Host::allocate`.
        unsafe {
            match self.memory {
                Memory::WithSecure(_, free) => free(address as _, 0, pool.as_ptr()),
                Memory::Plain(_, free) => free(address as _, pool.as_ptr()),
            }
        }
    }

    pub fn plot(&self, name: &'static CStr, value: i64) {
        // SAFETY: the name is static.
        unsafe { (self.plot)(name.as_ptr(), value) }
    }

    /// Has it drawn as filled steps.
    pub fn configure_plot(&self, name: &'static CStr, is_bytes: bool) {
        // SAFETY: the name is static.
        unsafe { (self.plot_config)(name.as_ptr(), is_bytes.into(), 1, 1, 0) }
    }

    pub fn add_app_info(&self, text: &str) {
        // SAFETY: Tracy copies the bytes before it returns.
        unsafe { (self.app_info)(text.as_ptr(), text.len()) }
    }
}
