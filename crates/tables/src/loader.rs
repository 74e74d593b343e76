//! Fills a loader's table where no header does.

/// `$find!(name)` gives each function.
#[macro_export]
macro_rules! loader_functions {
    ($find:ident) => {
        $crate::TracyCLLoader {
            size: size_of::<$crate::TracyCLLoader>() as u32,
            get_platform_ids: $find!(clGetPlatformIDs),
            get_device_info: $find!(clGetDeviceInfo),
            get_context_info: $find!(clGetContextInfo),
            retain_context: $find!(clRetainContext),
            release_context: $find!(clReleaseContext),
            create_command_queue: $find!(clCreateCommandQueue),
            release_command_queue: $find!(clReleaseCommandQueue),
            flush: $find!(clFlush),
            create_buffer: $find!(clCreateBuffer),
            release_mem_object: $find!(clReleaseMemObject),
            enqueue_write_buffer: $find!(clEnqueueWriteBuffer),
            retain_event: $find!(clRetainEvent),
            release_event: $find!(clReleaseEvent),
            get_event_info: $find!(clGetEventInfo),
            get_event_profiling_info: $find!(clGetEventProfilingInfo),
            create_user_event: $find!(clCreateUserEvent),
            set_user_event_status: $find!(clSetUserEventStatus),
            enqueue_marker_with_wait_list: $find!(clEnqueueMarkerWithWaitList),
            get_platform_info: $find!(clGetPlatformInfo),
            get_command_queue_info: $find!(clGetCommandQueueInfo),
            retain_command_queue: $find!(clRetainCommandQueue),
        }
    };
}
