//! Extension functions, which bypass the loader's dispatch table.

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
    clImportMemoryARM(context: Ptr, flags: MemFlags, properties: Ptr, memory: Ptr, size: usize) {
        makes a(ObjectKind::Memory, 0)
    }

    clEnqueueMigrateMemObjectEXT(queue: Ptr, count: u32, objects: *const Ptr, flags: MigrateFlags) {
        enqueues Work::Moves(Migrate(flags, Whole(count, objects)))
    }
    clEnqueueGenerateMipmapIMG(queue: Ptr, from: Ptr, to: Ptr, filter: u32, layers: Sizes, levels: Sizes) {
        enqueues Work::Other
    }
    clEnqueueReadHostPipeINTEL(queue: Ptr, program: Ptr, pipe: Text, blocking: Bool, host_ptr: Ptr, size: usize) {
        enqueues copies(Bytes(size)), blocks if blocking
    }
    clEnqueueWriteHostPipeINTEL(queue: Ptr, program: Ptr, pipe: Text, blocking: Bool, host_ptr: Ptr, size: usize) {
        enqueues copies(Bytes(size)), blocks if blocking
    }
}
