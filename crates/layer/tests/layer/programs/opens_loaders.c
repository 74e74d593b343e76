/* Opens each loader that it is given at run time, prints its platforms, and launches 3 kernels on the last one.
 * It finds every function before its first call. An argument that begins with ! is a command to run. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#ifdef _WIN32
#include <windows.h>
#define dlopen(name, flags) LoadLibraryA(name)
#define dlsym (void *)GetProcAddress
#else
#include <dlfcn.h>
#endif

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "failed: %s\n", #condition), exit(1)))
#define FIND(name) __typeof__(&name) name##_ = (__typeof__(&name))dlsym(loader, #name)

static void use(const char *name)
{
    void *loader = dlopen(name, RTLD_NOW);
    CHECK(loader);
    FIND(clGetPlatformIDs); FIND(clGetPlatformInfo); FIND(clGetDeviceIDs); FIND(clCreateContext);
    FIND(clCreateCommandQueue); FIND(clCreateProgramWithSource); FIND(clBuildProgram); FIND(clCreateKernel);
    FIND(clEnqueueNDRangeKernel); FIND(clFinish);
    cl_platform_id platforms[8];
    cl_uint count = 0;
    CHECK(clGetPlatformIDs_(8, platforms, &count) == CL_SUCCESS);
    for (cl_uint i = 0; i < count; i++) {
        char text[200];
        CHECK(clGetPlatformInfo_(platforms[i], CL_PLATFORM_NAME, sizeof text, text, NULL) == CL_SUCCESS);
        puts(text);
    }
    cl_device_id device;
    CHECK(clGetDeviceIDs_(platforms[count - 1], CL_DEVICE_TYPE_ALL, 1, &device, NULL) == CL_SUCCESS);
    cl_context context = clCreateContext_(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue_(context, device, 0, NULL);
    const char *source = "kernel void opened() {}";
    cl_program program = clCreateProgramWithSource_(context, 1, &source, NULL, NULL);
    CHECK(clBuildProgram_(program, 0, NULL, NULL, NULL, NULL) == CL_SUCCESS);
    cl_kernel kernel = clCreateKernel_(program, "opened", NULL);
    for (size_t size = 1; size <= 3; size++)
        CHECK(clEnqueueNDRangeKernel_(queue, kernel, 1, NULL, &size, NULL, 0, NULL, NULL) == CL_SUCCESS);
    CHECK(clFinish_(queue) == CL_SUCCESS);
    CHECK(clFinish_(NULL) == CL_INVALID_COMMAND_QUEUE);
    fflush(stdout);
}

int main(int count, char **arguments)
{
    for (int i = 1; i < count; i++) {
        if (arguments[i][0] == '!') CHECK(system(arguments[i] + 1) == 0);
        else use(arguments[i]);
    }
    return 0;
}
