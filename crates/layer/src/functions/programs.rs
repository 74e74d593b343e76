//! Programs and kernels.

stand_ins! {
    dispatched 2 |call, next|

    clCreateProgramWithSource(
        context: Ptr, count: u32, strings: *const *const std::ffi::c_char, lengths: Sizes,
        errcode_ret: StatusOut
    ) -> Ptr {
        makes |_: &Call, _| building::from_source(count, strings, lengths), errcode_ret
    }
    clCreateProgramWithBinary(
        context: Ptr, device_count: u32, devices: Ptr, lengths: Sizes, binaries: *const *const u8,
        statuses: Ptr, errcode_ret: StatusOut
    ) -> Ptr {
        makes |_: &Call, _| building::from_binaries(device_count, lengths, binaries), errcode_ret
    }
    clCreateProgramWithBuiltInKernels(
        context: Ptr, device_count: u32, devices: Ptr, names: Text, errcode_ret: StatusOut
    ) -> Ptr {
        makes a(ObjectKind::Program, 0), errcode_ret
    }
    clCreateProgramWithIL(context: Ptr, il: Ptr, length: usize, errcode_ret: StatusOut) -> Ptr {
        makes |_: &Call, _| building::from_il(il, length), errcode_ret
    }
    clRetainProgram(program: Ptr) -> i32 { retains program }
    clReleaseProgram(program: Ptr) -> i32 { releases program }
    clBuildProgram(
        program: Ptr, device_count: u32, devices: *const Ptr, options: Text, callback: Ptr,
        user_data: Ptr
    ) -> i32 {
        let status = build(call, callback, user_data, |call, callback, user_data| {
            pass(call, || next(program, device_count, devices, options, callback, user_data))
        });
        building::note_build(call, program, options, (device_count, devices), (0, std::ptr::null()));
        explain_build(call, program);
        status
    }
    clCompileProgram(
        program: Ptr, device_count: u32, devices: *const Ptr, options: Text, header_count: u32,
        headers: *const Ptr, header_names: Ptr, callback: Ptr, user_data: Ptr
    ) -> i32 {
        let status = build(call, callback, user_data, |call, callback, user_data| {
            pass(call, || {
                next(program, device_count, devices, options, header_count, headers, header_names, callback, user_data)
            })
        });
        building::note_build(call, program, options, (device_count, devices), (header_count, headers));
        explain_build(call, program);
        status
    }
    clLinkProgram(
        context: Ptr, device_count: u32, devices: *const Ptr, options: Text, input_count: u32,
        inputs: *const Ptr, callback: Ptr, user_data: Ptr, errcode_ret: StatusOut
    ) -> Ptr {
        let program = build(call, callback, user_data, |call, callback, user_data| {
            let link = |status| {
                next(context, device_count, devices, options, input_count, inputs, callback, user_data, status)
            };
            create(call, errcode_ret, link, |call, _| building::linked(call, input_count, inputs))
        });
        building::note_build(call, program, options, (device_count, devices), (0, std::ptr::null()));
        explain_build(call, program);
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
    clGetProgramInfo(
        program: Ptr, name: Query, size: usize, value: Ptr, size_ret: *mut usize
    ) -> i32 {
        asks name or CL_PROGRAM_REFERENCE_COUNT
    }
    clGetProgramBuildInfo(
        program: Ptr, device: Ptr, name: Query, size: usize, value: Ptr, size_ret: *mut usize
    ) -> i32 {}

    clCreateKernel(program: Ptr, name: Text, errcode_ret: StatusOut) -> Ptr {
        makes kernel_object, errcode_ret
    }
    clCloneKernel(kernel: Ptr, errcode_ret: StatusOut) -> Ptr {
        // Its program may have been released.
        makes |call: &Call, made| call.layer.objects.kernel(kernel as usize).map(|name| Object::Kernel(Arc::clone(&name))).or_else(|| kernel_object(call, made)), errcode_ret
    }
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
    clGetKernelInfo(
        kernel: Ptr, name: Query, size: usize, value: Ptr, size_ret: *mut usize
    ) -> i32 {
        asks name or CL_KERNEL_REFERENCE_COUNT
    }
    clGetKernelArgInfo(
        kernel: Ptr, index: u32, name: Query, size: usize, value: Ptr, size_ret: *mut usize
    ) -> i32 {}
    clGetKernelWorkGroupInfo(
        kernel: Ptr, device: Ptr, name: Query, size: usize, value: Ptr, size_ret: *mut usize
    ) -> i32 {}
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
