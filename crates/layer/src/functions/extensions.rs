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
    clCreateProgramWithILKHR(context: Ptr, il: Ptr, length: usize) {
        makes |_: &Call, _| building::from_il(il, length)
    }

    clGetKernelSuggestedLocalWorkSizeKHR(
        queue: Ptr, kernel: Ptr, dimensions: u32, offset: Sizes, global: Sizes, suggested: Ptr
    ) -> i32 {}
    clCreateBufferWithPropertiesINTEL(
        context: Ptr, properties: Ptr, flags: MemFlags, size: usize, host_ptr: Ptr
    ) { makes memory_object }

    clCreateCommandBufferKHR(count: u32, queues: *const Ptr, properties: Ptr) {
        makes |call, _| command_buffer(call, count, queues)
    }
    clRemapCommandBufferKHR(
        buffer: Ptr, automatic: Bool, count: u32, queues: *const Ptr, handle_count: u32, handles: Ptr,
        handles_ret: Ptr
    ) { makes |call, _| command_buffer(call, count, queues) }
    clGetCommandBufferInfoKHR(buffer: Ptr) { answers }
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

    clHostMemAllocINTEL(context: Ptr, properties: Ptr, size: usize, alignment: u32) {
        makes a(ObjectKind::Usm, 0)
    }
    clDeviceMemAllocINTEL(context: Ptr, device: Ptr, properties: Ptr, size: usize, alignment: u32) {
        makes a(ObjectKind::Usm, size)
    }
    clSharedMemAllocINTEL(context: Ptr, device: Ptr, properties: Ptr, size: usize, alignment: u32) {
        makes a(ObjectKind::Usm, size)
    }
    clMemFreeINTEL(context: Ptr, pointer: Ptr) -> i32 { releases pointer }
    clMemBlockingFreeINTEL(context: Ptr, pointer: Ptr) -> i32 { releases pointer }
    clSetKernelArgMemPointerINTEL(kernel: Ptr, index: u32, pointer: Ptr) -> i32 {}
    clEnqueueMemcpyINTEL(queue: Ptr, blocking: Bool, to: Ptr, from: Ptr, size: usize) {
        enqueues copies(Bytes(size)), blocks if blocking
    }
    clEnqueueMemFillINTEL(queue: Ptr, pointer: Ptr, pattern: Ptr, pattern_size: usize, size: usize) {
        enqueues copies(Bytes(size))
    }
    clEnqueueMemsetINTEL(queue: Ptr, pointer: Ptr, value: i32, size: usize) { enqueues copies(Bytes(size)) }
    clEnqueueMigrateMemINTEL(queue: Ptr, pointer: Ptr, size: usize, flags: MigrateFlags) {
        enqueues Work::Moves(Migrate(flags, Bytes(size)))
    }
    clEnqueueMemAdviseINTEL(queue: Ptr, pointer: Ptr, size: usize, advice: u32) { enqueues Work::Other }
}
