// Releases its objects in a static destructor. It serves as a program and as a library.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

namespace {
struct Objects {
    cl_context context = nullptr;
    cl_command_queue queue = nullptr;
    cl_mem buffer = nullptr;

    ~Objects()
    {
        clReleaseMemObject(buffer);
        clReleaseCommandQueue(queue);
        clReleaseContext(context);
    }
} objects;
} // namespace

int main()
{
    cl_platform_id platform;
    cl_device_id device;
    clGetPlatformIDs(1, &platform, nullptr);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
    objects.context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    objects.queue = clCreateCommandQueue(objects.context, device, 0, nullptr);
    objects.buffer = clCreateBuffer(objects.context, CL_MEM_READ_WRITE, 64, nullptr, nullptr);
    return clEnqueueFillBuffer(objects.queue, objects.buffer, "", 1, 0, 64, 0, nullptr, nullptr) | clFinish(objects.queue);
}
