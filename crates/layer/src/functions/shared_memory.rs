//! The extensions whose memory is reached by pointer.

stand_ins! {
    looked_up 6 |call, next|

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

    clSVMAllocARM(context: Ptr, flags: MemFlags, size: usize, alignment: u32) -> Ptr {
        let made = pass(call, || next(context, flags, size, alignment));
        made_object(call, made, a(ObjectKind::Svm, size));
        made
    }
    clSVMFreeARM(context: Ptr, pointer: Ptr) -> () { releases pointer }
    clSetKernelArgSVMPointerARM(kernel: Ptr, index: u32, pointer: Ptr) -> i32 {}
    clSetKernelExecInfoARM(kernel: Ptr, name: Query, size: usize, value: Ptr) -> i32 {}
    clEnqueueSVMMemcpyARM(queue: Ptr, blocking: Bool, to: Ptr, from: Ptr, size: usize) {
        enqueues copies(Bytes(size)), blocks if blocking
    }
    clEnqueueSVMMemFillARM(queue: Ptr, pointer: Ptr, pattern: Ptr, pattern_size: usize, size: usize) {
        enqueues copies(Bytes(size))
    }
    clEnqueueSVMMapARM(queue: Ptr, blocking: Bool, flags: MapFlags, pointer: Ptr, size: usize) {
        enqueues Work::Moves(Map(pointer, flags, Bytes(size))), blocks if blocking
    }
    clEnqueueSVMUnmapARM(queue: Ptr, pointer: Ptr) { enqueues Work::Moves(Unmap(pointer, pointer)) }
    clEnqueueSVMFreeARM(
        queue: Ptr, count: u32, pointers: *const Ptr, callback: Ptr, user_data: Ptr,
        wait_count: u32, wait_list: Events, event: EventOut
    ) -> i32 {
        free_later(call, if callback.is_null() { count } else { 0 }, pointers, |call| {
            enqueue(call, |call| queue_of(call, queue), Work::Other, false, ((wait_count, wait_list), event), |call, event| {
                pass(call, || next(queue, count, pointers, callback, user_data, wait_count, wait_list, event))
            })
        })
    }

    clSetKernelArgDevicePointerEXT(kernel: Ptr, index: u32, pointer: u64) -> i32 {}
}
