// The first OpenCL device, and the workloads' kernels.
#pragma once

#include <CL/cl_icd.h>

#include <cstdio>
#include <cstdlib>
#include <string>

[[noreturn]] inline void fail(const std::string &cause) {
    std::fprintf(stderr, "workload: %s\n", cause.c_str());
    std::_Exit(1);
}

inline void check(cl_int status, const char *what) {
    if (status != CL_SUCCESS) fail(std::string(what) + " gave error " + std::to_string(status));
}

class Device {
public:
    cl_device_id id;
    cl_context context;
    // The driver's own entry points. Calls through them pass no layer and no stand-in for the
    // loader, so a traced process can also run untraced launches.
    const cl_icd_dispatch *driver;

    Device() {
        cl_platform_id platform;
        cl_int status;
        check(clGetPlatformIDs(1, &platform, nullptr), "clGetPlatformIDs");
        check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &id, nullptr), "clGetDeviceIDs");
        context = clCreateContext(nullptr, 1, &id, nullptr, nullptr, &status);
        check(status, "clCreateContext");
        driver = *reinterpret_cast<const cl_icd_dispatch *const *>(context);
        const char *source = R"(
            void spin(global uint *out, uint spins) {
                uint x = *out;
                for (uint i = 0; i < spins; i++) x = (x * 1664525u + i) ^ (x >> 7);
                *out = x;
            }
            kernel void tiny(global uint *out, uint value) { *out = value; }
            kernel void steady(global uint *out, uint spins) { spin(out, spins); }
            kernel void varied(global uint *out, uint spins) { spin(out, spins); }
            kernel void rare(global uint *out, uint spins) { spin(out, spins); })";
        program = clCreateProgramWithSource(context, 1, &source, nullptr, &status);
        check(status, "clCreateProgramWithSource");
        check(clBuildProgram(program, 1, &id, "", nullptr, nullptr), "clBuildProgram");
    }

    std::string name() const {
        char name[1024];
        check(clGetDeviceInfo(id, CL_DEVICE_NAME, sizeof name, name, nullptr), "clGetDeviceInfo");
        return name;
    }

    cl_command_queue profiling_queue() const {
        cl_int status;
        cl_command_queue queue = clCreateCommandQueue(context, id, CL_QUEUE_PROFILING_ENABLE, &status);
        check(status, "clCreateCommandQueue");
        return queue;
    }

    // A tracer would switch profiling on, so it must not see this one.
    cl_command_queue untraced_queue() const {
        cl_int status;
        cl_command_queue queue = driver->clCreateCommandQueue(context, id, 0, &status);
        check(status, "clCreateCommandQueue");
        return queue;
    }

    cl_kernel kernel(const char *name, cl_uint argument) const {
        cl_int status;
        cl_mem out = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof(cl_uint), nullptr, &status);
        check(status, "clCreateBuffer");
        cl_kernel kernel = clCreateKernel(program, name, &status);
        check(status, "clCreateKernel");
        check(clSetKernelArg(kernel, 0, sizeof out, &out), "clSetKernelArg");
        check(clSetKernelArg(kernel, 1, sizeof argument, &argument), "clSetKernelArg");
        return kernel;
    }

private:
    cl_program program;
};

inline cl_event enqueue(cl_command_queue queue, cl_kernel kernel, cl_event after = nullptr) {
    const size_t one = 1;
    cl_event event;
    check(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &one, &one, after ? 1 : 0, after ? &after : nullptr, &event),
          "clEnqueueNDRangeKernel");
    return event;
}
