//! Programs and kernels.

stand_ins! {
    dispatched 2 |call, next|

    clCreateProgramWithSource(
        context: Ptr, count: u32, strings: *const *const std::ffi::c_char, lengths: Sizes
    ) { makes |_: &Call, _| building::from_source(count, strings, lengths) }
    clCreateProgramWithBinary(
        context: Ptr, device_count: u32, devices: Ptr, lengths: Sizes, binaries: *const *const u8,
        statuses: Ptr
    ) { makes |_: &Call, _| building::from_binaries(device_count, lengths, binaries) }
    clCreateProgramWithBuiltInKernels(context: Ptr, device_count: u32, devices: Ptr, names: Text) {
        makes a(ObjectKind::Program, 0)
    }
    clCreateProgramWithIL(context: Ptr, il: Ptr, length: usize) {
        makes |_: &Call, _| building::from_il(il, length)
    }
    clRetainProgram(program: Ptr) -> i32 { retains program }
    clReleaseProgram(program: Ptr) -> i32 { releases program }
    clBuildProgram(
        program: Ptr, device_count: u32, devices: *const Ptr, options: Text, callback: Ptr,
        user_data: Ptr
    ) -> i32 {
        let built_for = building::devices_for(call, program, (device_count, devices));
        let status = build(call, callback, user_data, |call, callback, user_data| {
            pass(call, || next(program, device_count, devices, options, callback, user_data))
        });
        building::note_build(call, program, options, built_for, (0, std::ptr::null()));
        status
    }
    clCompileProgram(
        program: Ptr, device_count: u32, devices: *const Ptr, options: Text, header_count: u32,
        headers: *const Ptr, header_names: Ptr, callback: Ptr, user_data: Ptr
    ) -> i32 {
        let built_for = building::devices_for(call, program, (device_count, devices));
        let status = build(call, callback, user_data, |call, callback, user_data| {
            pass(call, || {
                next(program, device_count, devices, options, header_count, headers, header_names, callback, user_data)
            })
        });
        building::note_build(call, program, options, built_for, (header_count, headers));
        status
    }
    clLinkProgram(
        context: Ptr, device_count: u32, devices: *const Ptr, options: Text, input_count: u32,
        inputs: *const Ptr, callback: Ptr, user_data: Ptr, errcode_ret: StatusOut
    ) -> Ptr {
        let first_input = first_of(input_count, inputs);
        let built_for = building::devices_for(call, first_input, (device_count, devices));
        let program = build(call, callback, user_data, |call, callback, user_data| {
            let link = |status| {
                next(context, device_count, devices, options, input_count, inputs, callback, user_data, status)
            };
            create(call, errcode_ret, link, |call, _| building::linked(call, input_count, inputs))
        });
        building::note_build(call, program, options, built_for, (0, std::ptr::null()));
        program
    }
    clUnloadCompiler() -> i32 {}
    clUnloadPlatformCompiler(platform: Ptr) -> i32 {}
    clSetProgramReleaseCallback(program: Ptr, callback: Ptr, user_data: Ptr) -> i32 {}
    clSetProgramSpecializationConstant(program: Ptr, id: u32, size: usize, value: Ptr) -> i32 {
        let status = pass(call, || next(program, id, size, value));
        building::note_constant(call, program, id, size, value);
        status
    }
    clGetProgramInfo(program: Ptr) { answers CL_PROGRAM_REFERENCE_COUNT }
    clGetProgramBuildInfo(program: Ptr, device: Ptr) { answers }

    clCreateKernel(program: Ptr, name: Text) { makes kernel_object }
    clCloneKernel(kernel: Ptr) { makes |call, made| cloned_kernel(call, kernel, made) }
    clCreateKernelsInProgram(program: Ptr, room: u32, kernels: *mut Ptr, count: *mut u32) -> i32 {
        let create = |count| next(program, room, kernels, count);
        create_several(call, (room, kernels, count), create, kernel_object)
    }
    clRetainKernel(kernel: Ptr) -> i32 { retains kernel }
    clReleaseKernel(kernel: Ptr) -> i32 { releases kernel }
    clSetKernelArg(kernel: Ptr, index: u32, size: usize, value: Ptr) -> i32 {
        kernels::set_argument(call, (kernel, index, size, value), || next(kernel, index, size, value))
    }
    clSetKernelArgSVMPointer(kernel: Ptr, index: u32, pointer: Ptr) -> i32 {}
    clSetKernelExecInfo(kernel: Ptr, name: Query, size: usize, value: Ptr) -> i32 {}
    clGetKernelInfo(kernel: Ptr) { answers CL_KERNEL_REFERENCE_COUNT }
    clGetKernelArgInfo(kernel: Ptr, index: u32) { answers }
    clGetKernelWorkGroupInfo(kernel: Ptr, device: Ptr) { answers }
    clGetKernelSuggestedLocalWorkSize(
        queue: Ptr, kernel: Ptr, dimensions: u32, offset: Sizes, global: Sizes, suggested: Ptr
    ) -> i32 {}
    clGetKernelSubGroupInfo(
        kernel: Ptr, device: Ptr, name: Query, input_size: usize, input: Ptr, size: usize,
        value: Ptr, size_ret: Ptr
    ) -> i32 {}
    clGetKernelSubGroupInfoKHR(
        kernel: Ptr, device: Ptr, name: Query, input_size: usize, input: Ptr, size: usize,
        value: Ptr, size_ret: Ptr
    ) -> i32 {}
}
