//! Makes a [`Client`] of a table of functions, or says why that would not be safe.

use tables::{
    TRACY_OPENCL_CLIENT_BEFORE_0_13, TRACY_OPENCL_MODULE_ON_DEMAND, TracyCLClient, typed,
};

use crate::client::{Client, Viewers};
use crate::settings::configured_buffer;
use crate::shedding::Shedding;

impl Client {
    /// # Safety
    /// Each field must be null or hold the function that it is named after, all of one client.
    pub unsafe fn from_table(table: &TracyCLClient) -> Result<Self, String> {
        let shedding = Shedding::new(None, configured_buffer()?);
        // SAFETY: the caller vouches for the table.
        unsafe { Self::new(table, viewers(table)?, shedding) }
    }
}

unsafe fn viewers(table: &TracyCLClient) -> Result<Viewers, &'static str> {
    let has = |flag| table.flags & flag != 0;
    let counted = match has(TRACY_OPENCL_CLIENT_BEFORE_0_13) {
        true => Viewers::CountedAfresh,
        false => Viewers::Counted,
    };
    // SAFETY: each field holds the function that it is named after.
    let on_demand = unsafe {
        (typed(table.emit_zone_text_fmt).map(Viewers::Guessed))
            .or(typed(table.connection_id).map(counted))
    };
    let client_is_on_demand = table.only_on_demand.is_some();
    match (client_is_on_demand, has(TRACY_OPENCL_MODULE_ON_DEMAND)) {
        (false, false) => Ok(Viewers::One),
        (true, true) if table.emit_zone_text_fmt.is_some() && !os::printing_can_fail() => Err(
            "this system's C library gives no way to tell one on-demand viewer from the next; \
             create the context in a C++ file that can include Tracy.hpp, or do without on-demand",
        ),
        (true, true) => on_demand.ok_or(
            "on-demand Tracy up to 0.13 can tell one viewer from the next only in C++; create the \
             context in a C++ file that can include Tracy.hpp, or use Tracy 0.14 or later",
        ),
        (true, false) => Err(
            "Tracy's client was built with TRACY_ON_DEMAND, and this module without; define it for both",
        ),
        (false, true) => Err(
            "this module was built with TRACY_ON_DEMAND, and Tracy's client without; define it for both",
        ),
    }
}
