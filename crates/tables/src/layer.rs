//! How the library finds the layer, and what it hands over.
//!
//! It asks through `clGetDeviceInfo`, so an answer proves that the program's calls pass through
//! the layer. The layer fills as much of each table as there is room for.

use std::ffi::{c_char, c_void};

use crate::program::TracyCLClient;

/// Asks for a [`Layer`]. Khronos has given out no number near this one.
pub const LAYER_QUERY: u32 = 0x7c1_0001;
/// Asks for a [`TracyCLLoader`](crate::TracyCLLoader) whose calls the layer does not see.
pub const LOADER_QUERY: u32 = 0x7c1_0002;

/// Set to 1, it asks for the program's client before the first OpenCL call. So the library loads
/// the layer, whose file has this name with any ending or none, and calls the [`Offer`] that it exports.
pub const JOIN_VARIABLE: &str = "TRACY_OPENCL_JOIN";
pub const FILE_STEM: &str = "libtracy_opencl_layer";
pub const OFFER_SYMBOL: &str = "tracy_opencl_layer_offer";
/// The table is empty if the program has no client.
pub type Offer = unsafe extern "C" fn(*const TracyCLClient);

/// Tracy's `___tracy_source_location_data`. It and its strings never change or go.
#[repr(C)]
#[derive(Debug)]
pub struct Location {
    pub name: *const c_char,
    pub function: *const c_char,
    pub file: *const c_char,
    pub line: u32,
    pub color: u32,
}

// SAFETY: the pointers lead to text that is never changed or freed.
unsafe impl Sync for Location {}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Layer {
    pub size: u32,
    /// Not zero if the user has asked for one trace, with `--join`.
    pub joins: u32,
    /// The [address](TracyCLClient::address) of the program's client, if the layer uses it.
    pub joined_client: usize,
    /// The library will show its zones in a client that the layer does not use.
    pub tell_of_second_trace: Option<extern "C" fn()>,
    /// Opens a zone on the calling thread, and returns its id or zero. It covers that queue alone,
    /// unless that is null. The last argument is the depth of its call stack.
    pub begin_zone: Option<unsafe extern "C" fn(&'static Location, *mut c_void, u32) -> u64>,
    pub set_event: Option<unsafe extern "C" fn(u64, *mut c_void)>,
    /// Any thread may end a zone. Ending it again does nothing.
    pub end_zone: Option<extern "C" fn(u64)>,
}
