//! What the header hands to the library. `include/TracyOpenCLAbi.h` has these too.

/// Any function. Each field that holds one is named after it.
pub type TracyCLFunction = Option<unsafe extern "C" fn()>;

/// The module that creates the context was compiled with `TRACY_ON_DEMAND`.
pub const TRACY_OPENCL_MODULE_ON_DEMAND: u32 = 1;
/// The client is older than Tracy 0.13.
pub const TRACY_OPENCL_CLIENT_BEFORE_0_13: u32 = 2;

/// The program's own Tracy client. The functions are null where it has none.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct TracyCLClient {
    pub size: u32,
    pub flags: u32,
    pub emit_gpu_new_context_serial: TracyCLFunction,
    pub emit_gpu_context_name_serial: TracyCLFunction,
    pub emit_gpu_zone_begin_serial: TracyCLFunction,
    pub emit_gpu_zone_begin_callstack_serial: TracyCLFunction,
    pub emit_gpu_zone_end_serial: TracyCLFunction,
    pub emit_gpu_time_serial: TracyCLFunction,
    pub emit_gpu_time_sync_serial: TracyCLFunction,
    pub connected: TracyCLFunction,
    /// From Tracy 0.14.
    pub emit_log_string: TracyCLFunction,
    /// Up to Tracy 0.13.
    pub emit_message_c: TracyCLFunction,
    /// From Tracy 0.14.
    pub emit_zone_text_fmt: TracyCLFunction,
    /// Only with `TRACY_MANUAL_LIFETIME`.
    pub profiler_started: TracyCLFunction,
    /// Any function that only an on-demand client has. It is never called.
    pub only_on_demand: TracyCLFunction,
    /// Returns `GetProfiler().ConnectionId()` as a `uint64_t`. Only C++ can supply it.
    pub connection_id: TracyCLFunction,
    /// Those from here on serve `tracy-opencl run --join`.
    pub emit_zone_begin: TracyCLFunction,
    pub emit_zone_end: TracyCLFunction,
    pub emit_zone_text: TracyCLFunction,
    pub emit_zone_value: TracyCLFunction,
    pub emit_zone_color: TracyCLFunction,
    pub emit_plot_int: TracyCLFunction,
    pub emit_plot_config: TracyCLFunction,
    pub emit_memory_alloc_named: TracyCLFunction,
    pub emit_memory_free_named: TracyCLFunction,
    pub emit_message_appinfo: TracyCLFunction,
    /// On Windows, the module's `atexit`. A DLL's own handlers run after all threads have been ended.
    pub at_exit: TracyCLFunction,
}

/// The OpenCL functions, as the program reaches them. Those for user events and markers may be null.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct TracyCLLoader {
    pub size: u32,
    pub get_platform_ids: TracyCLFunction,
    pub get_device_info: TracyCLFunction,
    pub get_context_info: TracyCLFunction,
    pub retain_context: TracyCLFunction,
    pub release_context: TracyCLFunction,
    pub create_command_queue: TracyCLFunction,
    pub release_command_queue: TracyCLFunction,
    pub flush: TracyCLFunction,
    pub create_buffer: TracyCLFunction,
    pub release_mem_object: TracyCLFunction,
    pub enqueue_write_buffer: TracyCLFunction,
    pub retain_event: TracyCLFunction,
    pub release_event: TracyCLFunction,
    pub get_event_info: TracyCLFunction,
    pub get_event_profiling_info: TracyCLFunction,
    pub create_user_event: TracyCLFunction,
    pub set_user_event_status: TracyCLFunction,
    pub enqueue_marker_with_wait_list: TracyCLFunction,
    pub get_platform_info: TracyCLFunction,
    pub get_command_queue_info: TracyCLFunction,
    pub retain_command_queue: TracyCLFunction,
}
