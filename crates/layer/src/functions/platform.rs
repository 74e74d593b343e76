//! Platforms, devices, contexts, queues and events.

stand_ins! {
    dispatched 1 |call, next|

    clGetPlatformIDs(room: u32, platforms: Ptr, count: Ptr) -> i32 {}
    clGetPlatformInfo(platform: Ptr) { answers }
    clGetExtensionFunctionAddress(name: Text) -> Ptr { look_up(call, name, || next(name)) }
    clGetExtensionFunctionAddressForPlatform(platform: Ptr, name: Text) -> Ptr {
        look_up(call, name, || next(platform, name))
    }

    clGetDeviceIDs(
        platform: Ptr, device_type: DeviceType, room: u32, devices: Ptr, count: Ptr
    ) -> i32 {}
    clGetDeviceInfo(
        device: Ptr, name: Query, size: usize, value: Ptr, size_ret: *mut usize
    ) -> i32 {
        library::answer(call, name.0, size, value).unwrap_or_else(|| {
            how!(call, next(device, name, size, value, size_ret), asks name or CL_DEVICE_REFERENCE_COUNT)
        })
    }
    clCreateSubDevices(
        device: Ptr, properties: Ptr, room: u32, devices: *mut Ptr, count: *mut u32
    ) -> i32 {
        let create = |count| next(device, properties, room, devices, count);
        create_several(call, (room, devices, count), create, sub_device_object)
    }
    clCreateSubDevicesEXT(
        device: Ptr, properties: Ptr, room: u32, devices: *mut Ptr, count: *mut u32
    ) -> i32 {
        let create = |count| next(device, properties, room, devices, count);
        create_several(call, (room, devices, count), create, sub_device_object)
    }
    clRetainDevice(device: Ptr) -> i32 { retains device }
    clReleaseDevice(device: Ptr) -> i32 { releases device }
    clRetainDeviceEXT(device: Ptr) -> i32 { retains device }
    clReleaseDeviceEXT(device: Ptr) -> i32 { releases device }
    clGetDeviceAndHostTimer(device: Ptr, device_time: Ptr, host_time: Ptr) -> i32 {}
    clGetHostTimer(device: Ptr, host_time: Ptr) -> i32 {}

    clCreateContext(properties: Ptr, device_count: u32, devices: Ptr, callback: Ptr, user_data: Ptr) {
        makes a(ObjectKind::Context, 0)
    }
    clCreateContextFromType(properties: Ptr, device_type: DeviceType, callback: Ptr, user_data: Ptr) {
        makes a(ObjectKind::Context, 0)
    }
    clRetainContext(context: Ptr) -> i32 { retains context }
    clReleaseContext(context: Ptr) -> i32 { releases context }
    clGetContextInfo(context: Ptr) { answers CL_CONTEXT_REFERENCE_COUNT }
    clSetContextDestructorCallback(context: Ptr, callback: Ptr, user_data: Ptr) -> i32 {}
    clGetGLContextInfoKHR(properties: Ptr) { answers }

    clCreateCommandQueue(
        context: Ptr, device: Ptr, properties: QueueFlags, errcode_ret: StatusOut
    ) -> Ptr {
        hiding::create_queue(call, device, properties.0, None, |call, flags| {
            pass_with_status(call, errcode_ret, |status| next(context, device, QueueFlags(flags), status))
        })
    }
    clCreateCommandQueueWithProperties(
        context: Ptr, device: Ptr, properties: *const u64, errcode_ret: StatusOut
    ) -> Ptr {
        hiding::create_queue_with_properties(call, device, properties, |call, properties| {
            pass_with_status(call, errcode_ret, |status| next(context, device, properties, status))
        })
    }
    clRetainCommandQueue(queue: Ptr) -> i32 { retains queue }
    clReleaseCommandQueue(queue: Ptr) -> i32 { releases queue }
    clGetCommandQueueInfo(
        queue: Ptr, name: Query, size: usize, value: Ptr, size_ret: *mut usize
    ) -> i32 {
        if name.0 == opencl_sys::CL_QUEUE_REFERENCE_COUNT {
            call.as_overhead(|| call.layer.release_finished());
        }
        let ask = |size, value, size_ret| next(queue, name, size, value, size_ret);
        let layer = call.layer;
        pass(call, || hiding::queue_info(layer, queue, name.0, (size, value, size_ret), ask))
    }
    clSetCommandQueueProperty(
        queue: Ptr, properties: QueueFlags, enable: Bool, old: *mut u64
    ) -> i32 {
        let set = |flags| next(queue, QueueFlags(flags), enable, old);
        let found = (call.layer, call.thread);
        pass(call, || hiding::set_queue_property(found, queue, properties.0, enable.0 != 0, old, set))
    }
    clSetDefaultDeviceCommandQueue(context: Ptr, device: Ptr, queue: Ptr) -> i32 {}
    clFlush(queue: Ptr) -> i32 {}
    clFinish(queue: Ptr) -> i32 { finish(call, queue, || next(queue)) }

    clCreateUserEvent(context: Ptr) { makes |_, _| Some(Object::UserEvent(Some(Vec::new()))) }
    clCreateEventFromGLsyncKHR(context: Ptr, sync: Ptr) { makes |_, _| Some(Object::Event(None)) }
    clCreateEventFromEGLSyncKHR(context: Ptr, sync: Ptr, display: Ptr) {
        makes |_, _| Some(Object::Event(None))
    }
    clSetUserEventStatus(event: Ptr, status: i32) -> i32 {
        crate::hooks::user_events::set(call, event, || next(event, status))
    }
    clSetEventCallback(event: Ptr, status: i32, callback: Ptr, user_data: Ptr) -> i32 {}
    clRetainEvent(event: Ptr) -> i32 { retains event }
    clReleaseEvent(event: Ptr) -> i32 { releases event }
    clWaitForEvents(count: u32, events: *const Ptr) -> i32 {
        wait_for_events(call, count, events, || next(count, events))
    }
    clGetEventInfo(
        event: Ptr, name: Query, size: usize, value: Ptr, size_ret: *mut usize
    ) -> i32 {
        event_info(call, event, name, value, || next(event, name, size, value, size_ret))
    }
    clGetEventProfilingInfo(
        event: Ptr, name: Query, size: usize, value: Ptr, size_ret: *mut usize
    ) -> i32 {
        let refusal = hiding::refusal_of_times(call, event);
        pass(call, || refusal.unwrap_or_else(|| next(event, name, size, value, size_ret)))
    }
}
