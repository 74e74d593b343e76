//! Fills a client's table where no header does.

use crate::program::{TRACY_OPENCL_MODULE_ON_DEMAND, TracyCLClient, TracyCLFunction};

/// A table of the functions that every supported client has. `$find!(symbol)` gives each.
#[macro_export]
macro_rules! common_client_functions {
    ($find:ident) => {
        $crate::TracyCLClient {
            size: size_of::<$crate::TracyCLClient>() as u32,
            connected: $find!(___tracy_connected),
            emit_gpu_new_context_serial: $find!(___tracy_emit_gpu_new_context_serial),
            emit_gpu_context_name_serial: $find!(___tracy_emit_gpu_context_name_serial),
            emit_gpu_zone_begin_serial: $find!(___tracy_emit_gpu_zone_begin_serial),
            emit_gpu_zone_begin_callstack_serial: $find!(
                ___tracy_emit_gpu_zone_begin_callstack_serial
            ),
            emit_gpu_zone_end_serial: $find!(___tracy_emit_gpu_zone_end_serial),
            emit_gpu_time_serial: $find!(___tracy_emit_gpu_time_serial),
            emit_gpu_time_sync_serial: $find!(___tracy_emit_gpu_time_sync_serial),
            emit_zone_begin: $find!(___tracy_emit_zone_begin),
            emit_zone_end: $find!(___tracy_emit_zone_end),
            emit_zone_text: $find!(___tracy_emit_zone_text),
            emit_zone_value: $find!(___tracy_emit_zone_value),
            emit_zone_color: $find!(___tracy_emit_zone_color),
            emit_plot_int: $find!(___tracy_emit_plot_int),
            emit_plot_config: $find!(___tracy_emit_plot_config),
            emit_memory_alloc_named: $find!(___tracy_emit_memory_alloc_named),
            emit_memory_free_named: $find!(___tracy_emit_memory_free_named),
            emit_message_appinfo: $find!(___tracy_emit_message_appinfo),
            ..Default::default()
        }
    };
}

impl TracyCLClient {
    /// `find` looks up a symbol.
    pub fn from_symbols(find: impl Fn(&str) -> TracyCLFunction) -> Self {
        macro_rules! by_name {
            ($symbol:ident) => {
                find(stringify!($symbol))
            };
        }
        Self {
            emit_log_string: find("___tracy_emit_logString"),
            emit_message_c: find("___tracy_emit_messageC"),
            emit_zone_text_fmt: find("___tracy_emit_zone_text_fmt"),
            profiler_started: find("___tracy_profiler_started"),
            only_on_demand: find("_ZN5tracy15GetLuaZoneStateEv")
                .or(find("?GetLuaZoneState@tracy@@YAAEAULuaZoneState@1@XZ")),
            ..common_client_functions!(by_name)
        }
        .with_own_flags()
    }

    /// With no module whose settings could differ from the client's.
    pub fn with_own_flags(self) -> Self {
        let flags = self
            .only_on_demand
            .map_or(0, |_| TRACY_OPENCL_MODULE_ON_DEMAND);
        Self { flags, ..self }
    }

    /// Tells the client from any other in the process. `None` if there is none.
    pub fn address(&self) -> Option<usize> {
        self.emit_gpu_new_context_serial
            .map(|function| function as usize)
    }
}
