/* The same function with and without zones, for comparing machine code. */
#ifdef WITH_ZONES
#include "TracyOpenCL.h"
#define ZONES(...) __VA_ARGS__
#else
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#define ZONES(...)
#endif

cl_int launch(cl_command_queue queue, cl_kernel kernel, size_t size) {
    cl_event event;
    ZONES(TracyCLCtx gpu = TracyCLContext(not_declared(), not_declared());)
    ZONES(TracyCLContextName(gpu, not_declared(), 3);)
    for (int pass = 0; pass < 3; pass++) {
        ZONES(TracyCLZoneCS(gpu, "pass", 0xff0000, 4); TracyCLZoneTransient(gpu, inner, not_declared(), 1);)
        ZONES(TracyCLZoneBegin(gpu, innermost, "launch");)
        if (clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &size, NULL, 0, NULL, &event)) return -1;
        ZONES(TracyCLZoneSetEvent(event); TracyCLNamedZoneSetEvent(inner, event); TracyCLZoneEnd(innermost);)
        clReleaseEvent(event);
    }
    ZONES(TracyCLCollect(gpu); TracyCLDestroy(gpu);)
    return clFinish(queue);
}
