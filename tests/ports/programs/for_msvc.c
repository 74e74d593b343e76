/* Both C and C++, with no GNU extension. It leaves its zones for the exit to collect. */
#define CL_TARGET_OPENCL_VERSION 120
#include <TracyOpenCL.h>

int main(void) {
    cl_platform_id platform;
    cl_device_id device;
    cl_event event;
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, NULL);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, 2 << 20, NULL, NULL);
    TracyCLCtx gpu = TracyCLContext(context, device);
    for (int i = 0; i < 3; i++) {
        TracyCLZoneBegin(gpu, zone, "copy");
        clEnqueueCopyBuffer(queue, buffer, buffer, 0, 1 << 20, 1 << 20, 0, NULL, &event);
        TracyCLNamedZoneSetEvent(zone, event);
        TracyCLZoneEnd(zone);
        clReleaseEvent(event);
    }
    clFinish(queue);
    TracyCLQueueZoneBegin(gpu, all, queue, "all");
    clEnqueueCopyBuffer(queue, buffer, buffer, 0, 1 << 20, 1 << 20, 0, NULL, NULL);
    TracyCLQueueZoneEnd(all);
    clFinish(queue);
    exit(0);
}
