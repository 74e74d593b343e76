//! `cl_khr_command_buffer`.

stand_ins! {
    looked_up 5 |call, next|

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
        count: u32, queues: *const Ptr, buffer: Ptr, wait_count: u32, wait_list: Events,
        event: EventOut
    ) -> i32 {
        let queue = |call: &Call| queue_of(call, first_of(count, queues)).or_else(|| call.layer.objects.queue_of(buffer as usize).map(Held::Other));
        enqueue(call, queue, Work::Other, false, ((wait_count, wait_list), event), |call, event| {
            pass(call, || next(count, queues, buffer, wait_count, wait_list, event))
        })
    }

    clCommandNDRangeKernelKHR(
        buffer: Ptr, queue: Ptr, properties: Ptr, kernel: Ptr, dimensions: u32, offset: Sizes, global: Sizes,
        local: Sizes, wait_count: u32, wait_list: Ptr, sync_point: Ptr, command: Ptr
    ) -> i32 {}

    // Later revisions of the extension gave these one more argument, in the third place. So each passes on
    // as many words as its longest form has, whatever they mean. A driver with the shorter form ignores the last.
    clCommandCopyBufferKHR(
        buffer: Ptr, queue: Ptr, argument_2: Ptr, argument_3: Ptr, argument_4: Ptr, argument_5: Ptr,
        argument_6: Ptr, argument_7: Ptr, argument_8: Ptr, argument_9: Ptr, argument_10: Ptr, argument_11: Ptr
    ) -> i32 {}
    clCommandCopyBufferRectKHR(
        buffer: Ptr, queue: Ptr, argument_2: Ptr, argument_3: Ptr, argument_4: Ptr, argument_5: Ptr,
        argument_6: Ptr, argument_7: Ptr, argument_8: Ptr, argument_9: Ptr, argument_10: Ptr,
        argument_11: Ptr, argument_12: Ptr, argument_13: Ptr, argument_14: Ptr, argument_15: Ptr
    ) -> i32 {}
    clCommandCopyBufferToImageKHR(
        buffer: Ptr, queue: Ptr, argument_2: Ptr, argument_3: Ptr, argument_4: Ptr, argument_5: Ptr,
        argument_6: Ptr, argument_7: Ptr, argument_8: Ptr, argument_9: Ptr, argument_10: Ptr, argument_11: Ptr
    ) -> i32 {}
    clCommandCopyImageKHR(
        buffer: Ptr, queue: Ptr, argument_2: Ptr, argument_3: Ptr, argument_4: Ptr, argument_5: Ptr,
        argument_6: Ptr, argument_7: Ptr, argument_8: Ptr, argument_9: Ptr, argument_10: Ptr, argument_11: Ptr
    ) -> i32 {}
    clCommandCopyImageToBufferKHR(
        buffer: Ptr, queue: Ptr, argument_2: Ptr, argument_3: Ptr, argument_4: Ptr, argument_5: Ptr,
        argument_6: Ptr, argument_7: Ptr, argument_8: Ptr, argument_9: Ptr, argument_10: Ptr, argument_11: Ptr
    ) -> i32 {}
    clCommandFillBufferKHR(
        buffer: Ptr, queue: Ptr, argument_2: Ptr, argument_3: Ptr, argument_4: Ptr, argument_5: Ptr,
        argument_6: Ptr, argument_7: Ptr, argument_8: Ptr, argument_9: Ptr, argument_10: Ptr, argument_11: Ptr
    ) -> i32 {}
    clCommandFillImageKHR(
        buffer: Ptr, queue: Ptr, argument_2: Ptr, argument_3: Ptr, argument_4: Ptr, argument_5: Ptr,
        argument_6: Ptr, argument_7: Ptr, argument_8: Ptr, argument_9: Ptr, argument_10: Ptr
    ) -> i32 {}
}
