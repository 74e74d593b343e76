/* A program that knows nothing of tracing: its queue has no profiling, and it asks for no events.
 * main() sets up, runs the scenario that it is told to, and releases everything. */
#define _GNU_SOURCE 1
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <scripted_driver.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))
#define OK(call) CHECK((call) == CL_SUCCESS)
#define SCENARIO(name) if (strcmp(scenario, #name) == 0 && (scenario_ran = 1))
#define EXTENSION(name) \
    __typeof__(name) *name = (__typeof__(name))clGetExtensionFunctionAddressForPlatform(platform, #name)
#define BYTES 4096

static const ScriptedDriver *driver; /* NULL on a real driver */
static cl_platform_id platform;
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_program program;
static cl_kernel blur, sharpen;
static cl_mem buffer;
static char **arguments;
static int scenario_ran;

static void run(const char *scenario);

static inline void fail(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: %s\n", file, line, condition);
    exit(1);
}

static inline cl_program build(cl_context in, const char *source)
{
    cl_program made = clCreateProgramWithSource(in, 1, &source, NULL, NULL);
    OK(clBuildProgram(made, 0, NULL, NULL, NULL, NULL));
    return made;
}

static inline cl_kernel with_buffer(cl_kernel kernel)
{
    OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    return kernel;
}

static inline void launch_on(cl_command_queue on, cl_kernel kernel, cl_event after, cl_event *event)
{
    size_t size = 1;
    OK(clEnqueueNDRangeKernel(on, kernel, 1, NULL, &size, NULL, !!after, after ? &after : NULL, event));
}

static inline void launch(cl_kernel kernel, int times)
{
    while (times--) launch_on(queue, kernel, NULL, NULL);
}

static inline void complete(cl_kernel kernel, int times)
{
    launch(kernel, times);
    OK(clFinish(queue));
}

/* Enqueues a kernel that waits for the event that this returns. */
static inline cl_event launch_blocked(cl_kernel kernel, cl_event *event)
{
    cl_event gate = clCreateUserEvent(context, NULL);
    launch_on(queue, kernel, gate, event);
    return gate;
}

static inline cl_int status_of(cl_event event)
{
    cl_int status;
    OK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    return status;
}

/* Prints a line, and returns whether one came back. */
static inline int converse(const char *line)
{
    char answer[64];
    puts(line);
    return fgets(answer, sizeof answer, stdin) != NULL;
}

int main(int argc, char **argv)
{
    CHECK(argc >= 2);
    arguments = argv;
    setlinebuf(stdout);
    OK(clGetPlatformIDs(1, &platform, NULL));
    driver = scripted_driver(platform);
    if (strcmp(argv[1], "fork_after_counting") == 0 && fork()) {
        int status;
        return wait(&status) < 0 || status;
    }
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, 0, NULL);
    buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, BYTES, NULL, NULL);
    program = build(context, "kernel void blur(global int *a) { a[0] += 1; }\n"
                             "kernel void sharpen(global int *a) { a[0] *= 3; }");
    blur = with_buffer(clCreateKernel(program, "blur", NULL));
    sharpen = with_buffer(clCreateKernel(program, "sharpen", NULL));
    run(argv[1]);
    CHECK(scenario_ran);
    OK(clReleaseKernel(blur));
    OK(clReleaseKernel(sharpen));
    OK(clReleaseProgram(program));
    OK(clReleaseMemObject(buffer));
    OK(clReleaseCommandQueue(queue));
    OK(clReleaseContext(context));
    return 0;
}
