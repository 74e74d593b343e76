//! Makes a [`Client`] of a table of functions, or says why that would not be safe.

use tables::{
    TRACY_OPENCL_CLIENT_BEFORE_0_13, TRACY_OPENCL_MODULE_ON_DEMAND, TracyCLClient, typed,
};

use crate::client::{Client, GpuCalls, Messages, Viewers};
use crate::settings::configured_buffer;
use crate::shedding::Shedding;

pub(crate) const LACKS_FUNCTIONS: &str =
    "the program's Tracy client lacks functions that are needed; use Tracy 0.11.1 or later";

impl Client {
    /// # Safety
    /// Each field must be null or hold the function that it is named after, all of one client.
    pub unsafe fn from_table(table: &TracyCLClient) -> Result<Self, String> {
        let shedding = Shedding::new(None, configured_buffer()?);
        // SAFETY: the caller vouches for the table.
        unsafe { Self::with_viewers(table, viewers(table)?, shedding) }
    }

    pub(crate) unsafe fn with_viewers(
        table: &TracyCLClient,
        viewers: Viewers,
        shedding: Shedding,
    ) -> Result<Self, String> {
        // SAFETY: as in `Client::from_table`.
        unsafe {
            let messages = (typed(table.emit_log_string).map(Messages::Log))
                .or(typed(table.emit_message_c).map(Messages::Colored));
            let (gpu, messages) = gpu_calls(table).zip(messages).ok_or(LACKS_FUNCTIONS)?;
            Self::new(
                gpu,
                messages,
                viewers,
                typed(table.profiler_started),
                shedding,
            )
        }
    }
}

unsafe fn viewers(table: &TracyCLClient) -> Result<Viewers, &'static str> {
    let has = |flag| table.flags & flag != 0;
    let counted = if has(TRACY_OPENCL_CLIENT_BEFORE_0_13) {
        Viewers::CountedAfresh
    } else {
        Viewers::Counted
    };
    // SAFETY: each field holds the function that it is named after.
    let on_demand = unsafe {
        (typed(table.emit_zone_text_fmt).map(Viewers::Guessed))
            .or(typed(table.connection_id).map(counted))
    };
    match (
        table.only_on_demand.is_some(),
        has(TRACY_OPENCL_MODULE_ON_DEMAND),
    ) {
        (false, false) => Ok(Viewers::One),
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

unsafe fn gpu_calls(table: &TracyCLClient) -> Option<GpuCalls> {
    // SAFETY: each field holds the function that it is named after.
    unsafe {
        Some(GpuCalls {
            new_context: typed(table.emit_gpu_new_context_serial)?,
            context_name: typed(table.emit_gpu_context_name_serial)?,
            zone_begin: typed(table.emit_gpu_zone_begin_serial)?,
            zone_begin_call_stack: typed(table.emit_gpu_zone_begin_callstack_serial)?,
            zone_end: typed(table.emit_gpu_zone_end_serial)?,
            time: typed(table.emit_gpu_time_serial)?,
            time_sync: typed(table.emit_gpu_time_sync_serial)?,
            connected: typed(table.connected)?,
        })
    }
}
