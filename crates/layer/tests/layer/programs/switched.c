/* Commands that NVIDIA charges for on a profiling queue, even where nobody reads their times. */
#include "fixture.h"
#include <pthread.h>

static char bytes[BYTES];
static cl_event gate;

static void launch_with_events(cl_kernel kernel, int times)
{
    for (cl_event event; times--; OK(clReleaseEvent(event))) launch_on(queue, kernel, NULL, &event);
}

static void wait_for_commands(long count)
{
    while (driver->queue_count(queue, "commands") < count) usleep(50);
}

static void *join_in(void *with_events)
{
    wait_for_commands(50);
    with_events ? launch_with_events(sharpen, 200) : launch(sharpen, 200);
    return NULL;
}

static void *open_gate(void *unused)
{
    wait_for_commands(2);
    launch(sharpen, 1);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    return unused;
}

static void run(const char *scenario)
{
    pthread_t other;
    SCENARIO(alone) for (int round = 0; round < 1000; round++) {
        launch_with_events(blur, 1);
        OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, BYTES, bytes, 0, NULL, NULL));
    }
    SCENARIO(shared) {
        CHECK(pthread_create(&other, NULL, join_in, getenv("WITH_EVENTS")) == 0);
        launch_with_events(blur, 400);
        pthread_join(other, NULL);
    }
    SCENARIO(gated) for (int round = 0; round < 2; round++) {
        if (round) OK(clReleaseCommandQueue(queue));
        if (round) queue = clCreateCommandQueue(context, device, 0, NULL);
        gate = clCreateUserEvent(context, NULL);
        launch(blur, 1);
        CHECK(pthread_create(&other, NULL, open_gate, NULL) == 0);
        OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, BYTES, bytes, 1, &gate, NULL));
        pthread_join(other, NULL);
        OK(clReleaseEvent(gate));
    }
    SCENARIO(asked) {
        cl_event event;
        cl_ulong end;
        launch_with_events(blur, 10);
        OK(clSetCommandQueueProperty(queue, CL_QUEUE_PROFILING_ENABLE, CL_TRUE, NULL));
        launch_on(queue, blur, NULL, &event);
        OK(clFinish(queue));
        OK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
        OK(clReleaseEvent(event));
    }
    OK(clFinish(queue));
    long profiled = driver->count("profiled.queue0");
    SCENARIO(gated) profiled += driver->count("profiled.queue1");
    printf("%ld\n", profiled);
}
