//! Buffers, images, pipes, samplers and shared virtual memory.

stand_ins! {
    dispatched 3 |call, next|

    clCreateBuffer(
        context: Ptr, flags: MemFlags, size: usize, host_ptr: Ptr, errcode_ret: StatusOut
    ) -> Ptr {
        makes memory_object, errcode_ret
    }
    clCreateBufferWithProperties(
        context: Ptr, properties: Ptr, flags: MemFlags, size: usize, host_ptr: Ptr,
        errcode_ret: StatusOut
    ) -> Ptr {
        makes memory_object, errcode_ret
    }
    clCreateSubBuffer(
        buffer: Ptr, flags: MemFlags, create_type: u32, region: Ptr, errcode_ret: StatusOut
    ) -> Ptr {
        makes memory_object, errcode_ret
    }
    clCreateImage(
        context: Ptr, flags: MemFlags, format: Ptr, description: Ptr, host_ptr: Ptr,
        errcode_ret: StatusOut
    ) -> Ptr {
        makes memory_object, errcode_ret
    }
    clCreateImageWithProperties(
        context: Ptr, properties: Ptr, flags: MemFlags, format: Ptr, description: Ptr,
        host_ptr: Ptr, errcode_ret: StatusOut
    ) -> Ptr {
        makes memory_object, errcode_ret
    }
    clCreateImage2D(
        context: Ptr, flags: MemFlags, format: Ptr, width: usize, height: usize, row_pitch: usize,
        host_ptr: Ptr, errcode_ret: StatusOut
    ) -> Ptr {
        makes memory_object, errcode_ret
    }
    clCreateImage3D(
        context: Ptr, flags: MemFlags, format: Ptr, width: usize, height: usize, depth: usize,
        row_pitch: usize, slice_pitch: usize, host_ptr: Ptr, errcode_ret: StatusOut
    ) -> Ptr {
        makes memory_object, errcode_ret
    }
    clCreatePipe(
        context: Ptr, flags: MemFlags, packet_size: u32, packets: u32, properties: Ptr,
        errcode_ret: StatusOut
    ) -> Ptr {
        makes memory_object, errcode_ret
    }
    clCreateFromGLBuffer(
        context: Ptr, flags: MemFlags, buffer: u32, errcode_ret: StatusOut
    ) -> Ptr {
        makes memory_object, errcode_ret
    }
    clCreateFromGLRenderbuffer(
        context: Ptr, flags: MemFlags, renderbuffer: u32, errcode_ret: StatusOut
    ) -> Ptr {
        makes memory_object, errcode_ret
    }
    clCreateFromGLTexture(
        context: Ptr, flags: MemFlags, target: u32, level: i32, texture: u32, errcode_ret: StatusOut
    ) -> Ptr {
        makes memory_object, errcode_ret
    }
    clCreateFromGLTexture2D(
        context: Ptr, flags: MemFlags, target: u32, level: i32, texture: u32, errcode_ret: StatusOut
    ) -> Ptr {
        makes memory_object, errcode_ret
    }
    clCreateFromGLTexture3D(
        context: Ptr, flags: MemFlags, target: u32, level: i32, texture: u32, errcode_ret: StatusOut
    ) -> Ptr {
        makes memory_object, errcode_ret
    }
    clCreateFromEGLImageKHR(
        context: Ptr, display: Ptr, image: Ptr, flags: MemFlags, properties: Ptr,
        errcode_ret: StatusOut
    ) -> Ptr {
        makes memory_object, errcode_ret
    }
    clRetainMemObject(memory: Ptr) -> i32 { retains memory }
    clReleaseMemObject(memory: Ptr) -> i32 { releases memory }
    clSetMemObjectDestructorCallback(memory: Ptr, callback: Ptr, user_data: Ptr) -> i32 {}
    clGetMemObjectInfo(
        memory: Ptr, name: Query, size: usize, value: Ptr, size_ret: *mut usize
    ) -> i32 {
        asks name or CL_MEM_REFERENCE_COUNT
    }
    clGetImageInfo(image: Ptr, name: Query, size: usize, value: Ptr, size_ret: *mut usize) -> i32 {}
    clGetPipeInfo(pipe: Ptr, name: Query, size: usize, value: Ptr, size_ret: *mut usize) -> i32 {}
    clGetGLTextureInfo(
        memory: Ptr, name: Query, size: usize, value: Ptr, size_ret: *mut usize
    ) -> i32 {}
    clGetGLObjectInfo(memory: Ptr, object_type: Ptr, object_name: Ptr) -> i32 {}
    clGetSupportedImageFormats(
        context: Ptr, flags: MemFlags, image_type: u32, room: u32, formats: Ptr, count: Ptr
    ) -> i32 {}

    clCreateSampler(
        context: Ptr, normalized: Bool, addressing: u32, filter: u32, errcode_ret: StatusOut
    ) -> Ptr {
        makes a(ObjectKind::Sampler, 0), errcode_ret
    }
    clCreateSamplerWithProperties(context: Ptr, properties: Ptr, errcode_ret: StatusOut) -> Ptr {
        makes a(ObjectKind::Sampler, 0), errcode_ret
    }
    clRetainSampler(sampler: Ptr) -> i32 { retains sampler }
    clReleaseSampler(sampler: Ptr) -> i32 { releases sampler }
    clGetSamplerInfo(
        sampler: Ptr, name: Query, size: usize, value: Ptr, size_ret: *mut usize
    ) -> i32 {
        asks name or CL_SAMPLER_REFERENCE_COUNT
    }

    clSVMAlloc(context: Ptr, flags: MemFlags, size: usize, alignment: u32) -> Ptr {
        let made = pass(call, || next(context, flags, size, alignment));
        made_object(call, made, a(ObjectKind::Svm, size));
        made
    }
    clSVMFree(context: Ptr, pointer: Ptr) -> () { releases pointer }
}
