/* A Windows program that knows nothing of tracing. It launches 10 kernels, and then does what its first argument says. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>
#ifdef TRACY_ENABLE
#include <TracyOpenCL.h>
#endif

#define OK(call) ((call) == CL_SUCCESS ? (void)0 : (fprintf(stderr, "failed: %s\n", #call), exit(1)))

static void launch(cl_command_queue queue, cl_kernel kernel)
{
    size_t size = 1 << 12, group = 1;
    for (int i = 0; i < 10; i++) {
        OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &size, &group, 0, NULL, NULL)); // the launch
    }
    OK(clFinish(queue));
}

int main(int count, char **arguments)
{
    const char *source = "kernel void fill(global int *a) { a[get_global_id(0)] = get_global_id(0); }";
    cl_platform_id platform;
    cl_device_id device;
    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "fill", NULL);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, 4 << 12, NULL, NULL);
    OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
#ifdef TRACY_ENABLE
    TracyCZoneN(zone, "own", 1);
    launch(queue, kernel);
    TracyCZoneEnd(zone);
#else
    launch(queue, kernel);
#endif

    const char *ending = count > 1 ? arguments[1] : "";
    if (!strcmp(ending, "exit")) ExitProcess(0x12345678);
    if (!strcmp(ending, "kill")) TerminateProcess(GetCurrentProcess(), 7);
    if (!strcmp(ending, "ctrl-c")) GenerateConsoleCtrlEvent(CTRL_C_EVENT, 0);
    while (!strcmp(ending, "ctrl-c")) {
        launch(queue, kernel);
        Sleep(20);
    }
    return 0;
}
