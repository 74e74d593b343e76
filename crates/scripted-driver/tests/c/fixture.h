/* A context, a profiling queue and a kernel, and a main() that runs the scenario it is told to. */
#define _POSIX_C_SOURCE 200809L
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <scripted_driver.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))
#define OK(call) CHECK((call) == CL_SUCCESS)
#define SCENARIO(name) if (strcmp(scenario, #name) == 0 && (scenario_ran = 1))
#define QUEUED CL_PROFILING_COMMAND_QUEUED
#define START CL_PROFILING_COMMAND_START
#define END CL_PROFILING_COMMAND_END

static const ScriptedDriver *driver;
static cl_platform_id platform;
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_program program;
static cl_kernel kernel;
static int scenario_ran;

static void run(const char *scenario);

static inline void fail(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: %s\n", file, line, condition);
    exit(1);
}

static inline cl_command_queue new_queue(cl_command_queue_properties more)
{
    cl_command_queue made = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE | more, NULL);
    CHECK(made);
    return made;
}

static inline cl_event launch_after(cl_command_queue on, const char *script, const cl_event *after)
{
    size_t size = 1;
    cl_event event;
    OK(driver->script(on, script));
    OK(clEnqueueNDRangeKernel(on, kernel, 1, NULL, &size, NULL, after ? 1 : 0, after, &event));
    return event;
}

static inline cl_event launch(const char *script) { return launch_after(queue, script, NULL); }

static inline cl_event finished(const char *script)
{
    cl_event event = launch(script);
    OK(clFinish(queue));
    return event;
}

static inline cl_int status(cl_event event)
{
    cl_int value;
    OK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof value, &value, NULL));
    return value;
}

static inline cl_int stamp_error(cl_event event)
{
    cl_ulong value;
    return clGetEventProfilingInfo(event, START, sizeof value, &value, NULL);
}

static inline cl_ulong stamp(cl_event event, cl_profiling_info which)
{
    cl_ulong value;
    OK(clGetEventProfilingInfo(event, which, sizeof value, &value, NULL));
    return value;
}

static inline ScriptedTimes truth(cl_event event)
{
    ScriptedTimes times;
    OK(driver->true_times(event, &times));
    return times;
}

int main(int argc, char **argv)
{
    const char *source = "__kernel void blur(global int *a) {}\nkernel void\nsharpen () {}";
    CHECK(argc == 2);
    OK(clGetPlatformIDs(1, &platform, NULL));
    driver = scripted_driver(platform);
    CHECK(driver);
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = new_queue(0);
    program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    kernel = clCreateKernel(program, "blur", NULL);
    run(argv[1]);
    CHECK(scenario_ran);
    OK(clReleaseContext(context));
    OK(clReleaseProgram(program));
    OK(clReleaseKernel(kernel));
    OK(clReleaseCommandQueue(queue));
    return 0;
}
