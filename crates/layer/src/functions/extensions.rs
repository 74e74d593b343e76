//! Extension functions, which bypass the loader's dispatch table.
//!
//! Those that record into a command buffer are left alone: their signatures differ between the
//! extension's revisions.

stand_ins! {
    looked_up 4 |call, next|

    clCreateCommandQueueWithPropertiesKHR(
        context: Ptr, device: Ptr, properties: *const u64, errcode_ret: StatusOut
    ) -> Ptr {
        hiding::create_queue_with_properties(call, device, properties, |call, properties| {
            pass_with_status(call, errcode_ret, |status| next(context, device, properties, status))
        })
    }
    clCreateProgramWithILKHR(context: Ptr, il: Ptr, length: usize, errcode_ret: StatusOut) -> Ptr {
        makes |_: &Call, _| building::from_il(il, length), errcode_ret
    }

    clGetKernelSuggestedLocalWorkSizeKHR(
        queue: Ptr, kernel: Ptr, dimensions: u32, offset: Sizes, global: Sizes, suggested: Ptr
    ) -> i32 {}
    clCreateBufferWithPropertiesINTEL(
        context: Ptr, properties: Ptr, flags: MemFlags, size: usize, host_ptr: Ptr, errcode_ret: StatusOut
    ) -> Ptr {
        makes memory_object, errcode_ret
    }

    clCreateCommandBufferKHR(
        count: u32, queues: *const Ptr, properties: Ptr, errcode_ret: StatusOut
    ) -> Ptr {
        makes |call, _| command_buffer(call, count, queues), errcode_ret
    }
    clRemapCommandBufferKHR(
        buffer: Ptr, automatic: Bool, count: u32, queues: *const Ptr, handle_count: u32, handles: Ptr,
        handles_ret: Ptr, errcode_ret: StatusOut
    ) -> Ptr {
        makes |call, _| command_buffer(call, count, queues), errcode_ret
    }
    clGetCommandBufferInfoKHR(buffer: Ptr, name: Query, size: usize, value: Ptr, size_ret: Ptr) -> i32 {}
    clFinalizeCommandBufferKHR(buffer: Ptr) -> i32 {}
    clRetainCommandBufferKHR(buffer: Ptr) -> i32 { retains buffer }
    clReleaseCommandBufferKHR(buffer: Ptr) -> i32 { releases buffer }
    clEnqueueCommandBufferKHR(
        count: u32, queues: *const Ptr, buffer: Ptr, wait_count: u32, wait_list: Ptr,
        event: EventOut
    ) -> i32 {
        let queue = |call: &Call| queue_of(call, first_of(count, queues)).or_else(|| call.layer.objects.queue_of(buffer as usize).map(Held::Other));
        enqueue(call, queue, Work::Other, false, event, |call, event| {
            pass(call, || next(count, queues, buffer, wait_count, wait_list, event))
        })
    }

    clHostMemAllocINTEL(
        context: Ptr, properties: Ptr, size: usize, alignment: u32, errcode_ret: StatusOut
    ) -> Ptr {
        makes a(ObjectKind::Usm, 0), errcode_ret
    }
    clDeviceMemAllocINTEL(
        context: Ptr, device: Ptr, properties: Ptr, size: usize, alignment: u32,
        errcode_ret: StatusOut
    ) -> Ptr {
        makes a(ObjectKind::Usm, size), errcode_ret
    }
    clSharedMemAllocINTEL(
        context: Ptr, device: Ptr, properties: Ptr, size: usize, alignment: u32,
        errcode_ret: StatusOut
    ) -> Ptr {
        makes a(ObjectKind::Usm, size), errcode_ret
    }
    clMemFreeINTEL(context: Ptr, pointer: Ptr) -> i32 { releases pointer }
    clMemBlockingFreeINTEL(context: Ptr, pointer: Ptr) -> i32 { releases pointer }
    clSetKernelArgMemPointerINTEL(kernel: Ptr, index: u32, pointer: Ptr) -> i32 {}
    clEnqueueMemcpyINTEL(
        queue: Ptr, blocking: Bool, to: Ptr, from: Ptr, size: usize, wait_count: u32,
        wait_list: Ptr, event: EventOut
    ) -> i32 {
        on queue, event: copies(Bytes(size)), blocks if blocking
    }
    clEnqueueMemFillINTEL(
        queue: Ptr, pointer: Ptr, pattern: Ptr, pattern_size: usize, size: usize, wait_count: u32,
        wait_list: Ptr, event: EventOut
    ) -> i32 {
        on queue, event: copies(Bytes(size))
    }
    clEnqueueMemsetINTEL(
        queue: Ptr, pointer: Ptr, value: i32, size: usize, wait_count: u32, wait_list: Ptr,
        event: EventOut
    ) -> i32 {
        on queue, event: copies(Bytes(size))
    }
    clEnqueueMigrateMemINTEL(
        queue: Ptr, pointer: Ptr, size: usize, flags: MigrateFlags, wait_count: u32, wait_list: Ptr,
        event: EventOut
    ) -> i32 {
        on queue, event: Work::Moves(Migrate(flags, Bytes(size)))
    }
    clEnqueueMemAdviseINTEL(
        queue: Ptr, pointer: Ptr, size: usize, advice: u32, wait_count: u32, wait_list: Ptr,
        event: EventOut
    ) -> i32 {
        on queue, event: Work::Other
    }
}
