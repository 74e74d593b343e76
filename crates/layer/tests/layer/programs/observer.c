/* Prints everything by which a program could notice the layer. */
#include "fixture.h"

#include <glob.h>
#include <semaphore.h>
#include <signal.h>

#define SHOW(value) printf("%s = %ld\n", #value, (long)(value))
#define COUNT(get, object, name) \
    ({ cl_uint count = 0; OK(get(object, name, sizeof count, &count, NULL)); count; })

static sem_t called;

/* A driver's threads drop their own references, and may call back, a moment after a call returns.
 * They are done once every other thread sleeps, twice in a row. */
static void settle(void)
{
    for (int asleep = 0; !driver && asleep < 2; usleep(1000)) {
        glob_t threads;
        int awake = 0;
        CHECK(glob("/proc/self/task/*/stat", 0, NULL, &threads) == 0);
        for (size_t i = 0; i < threads.gl_pathc; i++) {
            char state = 'S';
            FILE *stat = fopen(threads.gl_pathv[i], "r");
            if (!stat) continue;
            awake += fscanf(stat, "%*d (%*[^)]) %c", &state) == 1 && state != 'S';
            fclose(stat);
        }
        globfree(&threads);
        asleep = awake == 1 ? asleep + 1 : 0;
    }
}

static cl_int times_error(cl_event event)
{
    cl_ulong time;
    return clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof time, &time, NULL);
}

static void show_queue(cl_command_queue shown, cl_int status)
{
    cl_queue_properties flags = 99, list[8] = {0};
    size_t size = 99;
    cl_event event;
    SHOW(status);
    if (!shown) return;
    SHOW(clGetCommandQueueInfo(shown, CL_QUEUE_PROPERTIES, sizeof flags, &flags, &size));
    printf("flags %lu in %zu bytes\n", (unsigned long)flags, size);
    SHOW(clGetCommandQueueInfo(shown, CL_QUEUE_PROPERTIES, 1, &flags, NULL));
    SHOW(clGetCommandQueueInfo(shown, CL_QUEUE_PROPERTIES_ARRAY, 0, NULL, &size));
    SHOW(size);
    SHOW(clGetCommandQueueInfo(shown, CL_QUEUE_PROPERTIES_ARRAY, sizeof list, list, NULL));
    for (int i = 0; i < 8; i++) SHOW(list[i]);
    SHOW(clGetCommandQueueInfo(shown, CL_QUEUE_PROPERTIES_ARRAY, 1, list, NULL));
    launch_on(shown, blur, NULL, &event);
    OK(clWaitForEvents(1, &event));
    SHOW(times_error(event));
    OK(clReleaseEvent(event));
    OK(clReleaseCommandQueue(shown));
}

static void queues(void)
{
    const cl_queue_properties unordered = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    const cl_queue_properties flags[] = {0, CL_QUEUE_PROFILING_ENABLE, unordered, 1 << 20};
    const cl_queue_properties empty[] = {0}, unknown[] = {0x7777, 1, 0};
    const cl_queue_properties *lists[] = {NULL, empty, unknown};
    cl_command_queue made;
    cl_int status;
    for (int i = 0; i < 4; i++) {
        const cl_queue_properties list[] = {CL_QUEUE_PROPERTIES, flags[i], 0};
        printf("-- flags %d\n", i);
        made = clCreateCommandQueue(context, device, flags[i], &status);
        show_queue(made, status);
        printf("-- flags %d in a list\n", i);
        made = clCreateCommandQueueWithProperties(context, device, list, &status);
        show_queue(made, status);
    }
    for (int i = 0; i < 3; i++) {
        printf("-- list %d\n", i);
        made = clCreateCommandQueueWithProperties(context, device, lists[i], &status);
        show_queue(made, status);
    }
}

static void show_references(cl_event event)
{
    settle();
    SHOW(COUNT(clGetEventInfo, event, CL_EVENT_REFERENCE_COUNT));
    SHOW(COUNT(clGetCommandQueueInfo, queue, CL_QUEUE_REFERENCE_COUNT));
    SHOW(COUNT(clGetContextInfo, context, CL_CONTEXT_REFERENCE_COUNT));
    SHOW(COUNT(clGetMemObjectInfo, buffer, CL_MEM_REFERENCE_COUNT));
    SHOW(COUNT(clGetKernelInfo, blur, CL_KERNEL_REFERENCE_COUNT));
    SHOW(COUNT(clGetProgramInfo, program, CL_PROGRAM_REFERENCE_COUNT));
}

static void references(void)
{
    cl_event event, gate = launch_blocked(blur, &event);
    launch(blur, 3);
    show_references(event);
    SHOW(times_error(event));
    SHOW(times_error(gate));
    OK(clRetainEvent(event));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clFinish(queue));
    show_references(event);
    OK(clReleaseEvent(event));
    OK(clReleaseEvent(event));
    show_references(gate);
    OK(clReleaseEvent(gate));
}

static void errors_and_results(void)
{
    size_t size = 1;
    cl_event untouched = (cl_event)1;
    cl_int value = 5;
    SHOW(clEnqueueNDRangeKernel(NULL, blur, 1, NULL, &size, NULL, 0, NULL, NULL));
    if (driver) { /* PoCL 3.1 crashes on these. */
        SHOW(clEnqueueNDRangeKernel(queue, NULL, 1, NULL, &size, NULL, 0, NULL, NULL));
        SHOW(clEnqueueNDRangeKernel(queue, blur, 1, NULL, &size, NULL, 1, NULL, NULL));
    }
    SHOW(clEnqueueNDRangeKernel(queue, blur, 9, NULL, &size, NULL, 0, NULL, &untouched));
    SHOW(untouched);
    SHOW(clEnqueueReadBuffer(queue, buffer, CL_TRUE, BYTES, 4, &value, 0, NULL, NULL));
    SHOW(times_error(NULL));
    SHOW(clReleaseEvent(NULL));
    SHOW(clCreateKernel(program, "absent", &value));
    SHOW(value);
    value = 5;
    OK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 4, &value, 0, NULL, NULL));
    launch(blur, 2);
    launch(sharpen, 1);
    OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, &value, 0, NULL, NULL));
    SHOW(value);
}

static void CL_CALLBACK on_event(cl_event event, cl_int status, void *unused)
{
    (void)unused;
    printf("callback with status %d and times error %d\n", status, times_error(event));
    sem_post(&called);
}

static void CL_CALLBACK on_destruction(void *object, void *kind)
{
    (void)object;
    printf("%s destroyed\n", (char *)kind);
}

static void callbacks(void)
{
    cl_event event, gate = launch_blocked(blur, &event);
    sem_init(&called, 0, 0);
    OK(clSetEventCallback(event, CL_COMPLETE, on_event, NULL));
    OK(clReleaseEvent(event));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    sem_wait(&called);
    OK(clReleaseEvent(gate));

    cl_context own = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue its_queue = clCreateCommandQueue(own, device, 0, NULL);
    cl_mem memory = clCreateBuffer(own, CL_MEM_READ_WRITE, BYTES, NULL, NULL);
    OK(clSetContextDestructorCallback(own, (void *)on_destruction, "context"));
    OK(clSetMemObjectDestructorCallback(memory, (void *)on_destruction, "buffer"));
    OK(clEnqueueFillBuffer(its_queue, memory, "", 1, 0, BYTES, 0, NULL, NULL));
    OK(clFinish(its_queue));
    settle();
    OK(clReleaseMemObject(memory));
    settle();
    SHOW(clReleaseCommandQueue(its_queue));
    OK(clReleaseContext(own));
    settle();
    puts("all released");
}

/* The layer takes SIGINT and SIGTERM, and no other. */
static void signals(void)
{
    for (int number = 1; number < 32; number++) {
        struct sigaction action;
        if (number == SIGINT || number == SIGTERM || sigaction(number, NULL, &action) != 0) continue;
        printf("signal %d: default %d, ignored %d\n", number, action.sa_handler == SIG_DFL, action.sa_handler == SIG_IGN);
    }
}

static void run(const char *scenario)
{
    SCENARIO(everything) {
        signals();
        queues();
        references();
        errors_and_results();
        if (!driver) callbacks();
    }
}
