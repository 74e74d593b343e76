//! The functions that enqueue commands.

stand_ins! {
    dispatched 0 |call, next|

    clEnqueueNDRangeKernel(
        queue: Ptr, kernel: Ptr, dimensions: u32, offset: Sizes, global: Sizes, local: Sizes
    ) { enqueues Work::Kernel { kernel, dimensions, global, local }, may change local }
    clEnqueueTask(queue: Ptr, kernel: Ptr) {
        enqueues Work::Kernel { kernel, dimensions: 1, global: &1, local: &1 }
    }
    clEnqueueNativeKernel(
        queue: Ptr, function: Ptr, arguments: Ptr, size: usize, count: u32, objects: Ptr, places: Ptr
    ) { enqueues Work::NativeKernel }

    clEnqueueReadBuffer(queue: Ptr, buffer: Ptr, blocking: Bool, offset: usize, size: usize, host_ptr: Ptr) {
        enqueues copies(Bytes(size)), blocks if blocking
    }
    clEnqueueWriteBuffer(queue: Ptr, buffer: Ptr, blocking: Bool, offset: usize, size: usize, host_ptr: Ptr) {
        enqueues copies(Bytes(size)), blocks if blocking
    }
    clEnqueueCopyBuffer(queue: Ptr, from: Ptr, to: Ptr, from_offset: usize, to_offset: usize, size: usize) {
        enqueues copies(Bytes(size))
    }
    clEnqueueFillBuffer(
        queue: Ptr, buffer: Ptr, pattern: Ptr, pattern_size: usize, offset: usize, size: usize
    ) { enqueues copies(Bytes(size)) }
    clEnqueueReadBufferRect(
        queue: Ptr, buffer: Ptr, blocking: Bool, buffer_origin: Ptr, host_origin: Ptr, region: Sizes,
        buffer_row_pitch: usize, buffer_slice_pitch: usize, host_row_pitch: usize,
        host_slice_pitch: usize, host_ptr: Ptr
    ) { enqueues copies(Rect(region)), blocks if blocking }
    clEnqueueWriteBufferRect(
        queue: Ptr, buffer: Ptr, blocking: Bool, buffer_origin: Ptr, host_origin: Ptr, region: Sizes,
        buffer_row_pitch: usize, buffer_slice_pitch: usize, host_row_pitch: usize,
        host_slice_pitch: usize, host_ptr: Ptr
    ) { enqueues copies(Rect(region)), blocks if blocking }
    clEnqueueCopyBufferRect(
        queue: Ptr, from: Ptr, to: Ptr, from_origin: Ptr, to_origin: Ptr, region: Sizes,
        from_row_pitch: usize, from_slice_pitch: usize, to_row_pitch: usize, to_slice_pitch: usize
    ) { enqueues copies(Rect(region)) }
    clEnqueueReadImage(
        queue: Ptr, image: Ptr, blocking: Bool, origin: Ptr, region: Sizes, row_pitch: usize,
        slice_pitch: usize, host_ptr: Ptr
    ) { enqueues copies(Image(image, region)), blocks if blocking }
    clEnqueueWriteImage(
        queue: Ptr, image: Ptr, blocking: Bool, origin: Ptr, region: Sizes, row_pitch: usize,
        slice_pitch: usize, host_ptr: Ptr
    ) { enqueues copies(Image(image, region)), blocks if blocking }
    clEnqueueCopyImage(queue: Ptr, from: Ptr, to: Ptr, from_origin: Ptr, to_origin: Ptr, region: Sizes) {
        enqueues copies(Image(from, region))
    }
    clEnqueueFillImage(queue: Ptr, image: Ptr, color: Ptr, origin: Ptr, region: Sizes) {
        enqueues copies(Image(image, region))
    }
    clEnqueueCopyImageToBuffer(queue: Ptr, from: Ptr, to: Ptr, origin: Ptr, region: Sizes, offset: usize) {
        enqueues copies(Image(from, region))
    }
    clEnqueueCopyBufferToImage(queue: Ptr, from: Ptr, to: Ptr, offset: usize, origin: Ptr, region: Sizes) {
        enqueues copies(Image(to, region))
    }
    clEnqueueMapBuffer(
        queue: Ptr, buffer: Ptr, blocking: Bool, flags: MapFlags, offset: usize, size: usize,
        wait_count: u32, wait_list: Events, event: EventOut, errcode_ret: StatusOut
    ) -> Ptr {
        maps on queue, (wait_count, wait_list), event, errcode_ret: Work::Moves(Map(buffer, flags, Bytes(size))), blocks if blocking
    }
    clEnqueueMapImage(
        queue: Ptr, image: Ptr, blocking: Bool, flags: MapFlags, origin: Ptr, region: Sizes,
        row_pitch: Ptr, slice_pitch: Ptr, wait_count: u32, wait_list: Events, event: EventOut,
        errcode_ret: StatusOut
    ) -> Ptr {
        maps on queue, (wait_count, wait_list), event, errcode_ret: Work::Moves(Map(image, flags, Image(image, region))), blocks if blocking
    }
    clEnqueueUnmapMemObject(queue: Ptr, memory: Ptr, pointer: Ptr) {
        enqueues Work::Moves(Unmap(memory, pointer))
    }
    clEnqueueMigrateMemObjects(queue: Ptr, count: u32, objects: *const Ptr, flags: MigrateFlags) {
        enqueues Work::Moves(Migrate(flags, Whole(count, objects)))
    }

    clEnqueueSVMMemcpy(queue: Ptr, blocking: Bool, to: Ptr, from: Ptr, size: usize) {
        enqueues copies(Bytes(size)), blocks if blocking
    }
    clEnqueueSVMMemFill(queue: Ptr, pointer: Ptr, pattern: Ptr, pattern_size: usize, size: usize) {
        enqueues copies(Bytes(size))
    }
    clEnqueueSVMMap(queue: Ptr, blocking: Bool, flags: MapFlags, pointer: Ptr, size: usize) {
        enqueues Work::Moves(Map(pointer, flags, Bytes(size))), blocks if blocking
    }
    clEnqueueSVMUnmap(queue: Ptr, pointer: Ptr) { enqueues Work::Moves(Unmap(pointer, pointer)) }
    clEnqueueSVMMigrateMem(queue: Ptr, count: u32, pointers: *const Ptr, sizes: Sizes, flags: MigrateFlags) {
        enqueues Work::Moves(Migrate(flags, Ranges(count, pointers, sizes)))
    }
    clEnqueueSVMFree(
        queue: Ptr, count: u32, pointers: *const Ptr, callback: Ptr, user_data: Ptr,
        wait_count: u32, wait_list: Events, event: EventOut
    ) -> i32 {
        // With a callback, the program frees them itself.
        free_later(call, if callback.is_null() { count } else { 0 }, pointers, |call| {
            enqueue(call, |call| queue_of(call, queue), Work::Other, false, ((wait_count, wait_list), event), |call, event| {
                pass(call, || next(queue, count, pointers, callback, user_data, wait_count, wait_list, event))
            })
        })
    }

    clEnqueueMarkerWithWaitList(queue: Ptr) { enqueues Work::Other }
    clEnqueueBarrierWithWaitList(queue: Ptr) { enqueues Work::Other }
    clEnqueueMarker(queue: Ptr, event: EventOut) -> i32 {
        // With no place for its event, it must fail.
        let known = |call: &Call| queue_of(call, queue).filter(|_| !event.is_null());
        enqueue(call, known, Work::Other, false, ((0, std::ptr::null()), event), |call, event| pass(call, || next(queue, event)))
    }
    // These two can give no event, and so are host calls only.
    clEnqueueBarrier(queue: Ptr) -> i32 {}
    clEnqueueWaitForEvents(queue: Ptr, count: u32, events: Events) -> i32 {
        let status = pass(call, || next(queue, count, events));
        guarded(|| call.note_waits((count, events)));
        status
    }

    clEnqueueAcquireGLObjects(queue: Ptr, count: u32, objects: Ptr) { enqueues Work::Other }
    clEnqueueReleaseGLObjects(queue: Ptr, count: u32, objects: Ptr) { enqueues Work::Other }
    clEnqueueAcquireEGLObjectsKHR(queue: Ptr, count: u32, objects: Ptr) { enqueues Work::Other }
    clEnqueueReleaseEGLObjectsKHR(queue: Ptr, count: u32, objects: Ptr) { enqueues Work::Other }
}
