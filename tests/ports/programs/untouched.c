/* A Windows program that knows nothing of tracing. It launches 10 kernels, and does what its first argument says. */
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

static size_t size = 1 << 12;

static void launch(cl_command_queue queue, cl_kernel kernel)
{
    size_t group = 1;
    for (int i = 0; i < 10; i++) {
        OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &size, &group, 0, NULL, NULL)); // the launch
    }
    OK(clFinish(queue));
}

int main(int count, char **arguments)
{
    const char *source = "kernel void fill(global int *a) { a[get_global_id(0)] = get_global_id(0); }";
    const char *task = count > 1 ? arguments[1] : "";
    /* No other work-group size that the driver allows divides this one. */
    if (!strcmp(task, "prime")) size = 65537;
    if (!strcmp(task, "clean-up") && !SetCurrentDirectoryA("scratch")) return 2;
    cl_platform_id platform;
    cl_device_id device;
    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "fill", NULL);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, 4 * size, NULL, NULL);
    OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
#ifdef TRACY_ENABLE
    TracyCZoneN(zone, "own", 1);
    launch(queue, kernel);
    TracyCZoneEnd(zone);
#else
    launch(queue, kernel);
#endif

    if (!strcmp(task, "clean-up") && !(SetCurrentDirectoryA("..") && RemoveDirectoryA("scratch"))) return 3;
    if (!strcmp(task, "exit")) ExitProcess(0x12345678);
    if (!strcmp(task, "kill")) TerminateProcess(GetCurrentProcess(), 7);
    if (!strcmp(task, "ctrl-c")) GenerateConsoleCtrlEvent(CTRL_C_EVENT, 0);
    while (!strcmp(task, "ctrl-c") || (!strcmp(task, "until-stop") && GetFileAttributesA("stop") == INVALID_FILE_ATTRIBUTES)) {
        launch(queue, kernel);
        Sleep(20);
    }
    return 0;
}
