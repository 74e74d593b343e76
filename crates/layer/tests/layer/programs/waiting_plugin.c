/* Its constructor waits for a new thread that uses OpenCL, while dlopen holds the dynamic linker's lock. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <pthread.h>

static void *use_opencl(void *unused)
{
    cl_platform_id platform;
    cl_device_id device;
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    clReleaseContext(clCreateContext(NULL, 1, &device, NULL, NULL, NULL));
    return unused;
}

__attribute__((constructor)) static void wait_for_worker(void)
{
    pthread_t worker;
    pthread_create(&worker, NULL, use_opencl, NULL);
    pthread_join(worker, NULL);
}
