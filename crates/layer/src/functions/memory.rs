//! Buffers, images, pipes, samplers and shared virtual memory.

stand_ins! {
    dispatched 3 |call, next|

    clCreateBuffer(context: Ptr, flags: MemFlags, size: usize, host_ptr: Ptr, errcode_ret: StatusOut) -> Ptr {
        create_buffer(call, (context, size), errcode_ret, |status| next(context, flags, size, host_ptr, status))
    }
    clCreateBufferWithProperties(context: Ptr, properties: Ptr, flags: MemFlags, size: usize, host_ptr: Ptr) {
        makes memory_object
    }
    clCreateSubBuffer(buffer: Ptr, flags: MemFlags, create_type: u32, region: Ptr) { makes memory_object }
    clCreateImage(context: Ptr, flags: MemFlags, format: Ptr, description: Ptr, host_ptr: Ptr) {
        makes memory_object
    }
    clCreateImageWithProperties(
        context: Ptr, properties: Ptr, flags: MemFlags, format: Ptr, description: Ptr, host_ptr: Ptr
    ) { makes memory_object }
    clCreateImage2D(
        context: Ptr, flags: MemFlags, format: Ptr, width: usize, height: usize, row_pitch: usize,
        host_ptr: Ptr
    ) { makes memory_object }
    clCreateImage3D(
        context: Ptr, flags: MemFlags, format: Ptr, width: usize, height: usize, depth: usize,
        row_pitch: usize, slice_pitch: usize, host_ptr: Ptr
    ) { makes memory_object }
    clCreatePipe(context: Ptr, flags: MemFlags, packet_size: u32, packets: u32, properties: Ptr) {
        makes memory_object
    }
    clCreateFromGLBuffer(context: Ptr, flags: MemFlags, buffer: u32) { makes memory_object }
    clCreateFromGLRenderbuffer(context: Ptr, flags: MemFlags, renderbuffer: u32) { makes memory_object }
    clCreateFromGLTexture(context: Ptr, flags: MemFlags, target: u32, level: i32, texture: u32) {
        makes memory_object
    }
    clCreateFromGLTexture2D(context: Ptr, flags: MemFlags, target: u32, level: i32, texture: u32) {
        makes memory_object
    }
    clCreateFromGLTexture3D(context: Ptr, flags: MemFlags, target: u32, level: i32, texture: u32) {
        makes memory_object
    }
    clCreateFromEGLImageKHR(context: Ptr, display: Ptr, image: Ptr, flags: MemFlags, properties: Ptr) {
        makes memory_object
    }
    clRetainMemObject(memory: Ptr) -> i32 { retains memory }
    clReleaseMemObject(memory: Ptr) -> i32 { releases memory }
    clSetMemObjectDestructorCallback(memory: Ptr, callback: Ptr, user_data: Ptr) -> i32 {}
    clGetMemObjectInfo(memory: Ptr) { answers CL_MEM_REFERENCE_COUNT }
    clGetImageInfo(image: Ptr) { answers }
    clGetPipeInfo(pipe: Ptr) { answers }
    clGetGLTextureInfo(memory: Ptr) { answers }
    clGetGLObjectInfo(memory: Ptr, object_type: Ptr, object_name: Ptr) -> i32 {}
    clGetSupportedImageFormats(
        context: Ptr, flags: MemFlags, image_type: u32, room: u32, formats: Ptr, count: Ptr
    ) -> i32 {}

    clCreateSampler(context: Ptr, normalized: Bool, addressing: u32, filter: u32) {
        makes a(ObjectKind::Sampler, 0)
    }
    clCreateSamplerWithProperties(context: Ptr, properties: Ptr) { makes a(ObjectKind::Sampler, 0) }
    clRetainSampler(sampler: Ptr) -> i32 { retains sampler }
    clReleaseSampler(sampler: Ptr) -> i32 { releases sampler }
    clGetSamplerInfo(sampler: Ptr) { answers CL_SAMPLER_REFERENCE_COUNT }

    clSVMAlloc(context: Ptr, flags: MemFlags, size: usize, alignment: u32) -> Ptr {
        let made = pass(call, || next(context, flags, size, alignment));
        made_object(call, made, a(ObjectKind::Svm, size));
        made
    }
    clSVMFree(context: Ptr, pointer: Ptr) -> () { releases pointer }
}
