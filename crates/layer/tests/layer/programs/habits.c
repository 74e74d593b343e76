/* For drivers with odd habits. With TRACY_ENABLE it has zones, and without it is for the layer. */
#include "fixture.h"

#include <TracyOpenCL.h>
#include <pthread.h>

static TracyCLCtx gpu;
static cl_command_queue timed;

static cl_event in_zone(cl_event after)
{
    cl_event event;
    TracyCLZone(gpu, "blur");
    launch_on(timed, blur, after, &event);
    TracyCLZoneSetEvent(event);
    return event;
}

/* Prints when each command truly started and ended, counted from just before the first. */
static void batches(int count, int size)
{
    static cl_ulong origin;
    if (!origin) origin = driver->host_now();
    while (count--) {
        cl_event events[10];
        for (int i = 0; i < size; i++) events[i] = in_zone(NULL);
        OK(clFinish(timed));
        TracyCLCollect(gpu);
        for (int i = 0; i < size; i++) {
            ScriptedTimes times;
            OK(driver->true_times(events[i], &times));
            printf("command %lu %lu %lu\n", times.start - origin, times.end - origin, times.start);
            OK(clReleaseEvent(events[i]));
        }
        usleep(3000);
    }
}

static _Atomic int callbacks;

static void CL_CALLBACK call_opencl(cl_event event, cl_int status, void *unused)
{
    (void)event, (void)status, (void)unused;
    OK(clReleaseEvent(in_zone(NULL)));
    OK(clFinish(timed));
    TracyCLCollect(gpu);
    callbacks++;
}

static void run(const char *scenario)
{
    timed = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, NULL);
    gpu = TracyCLContext(context, device);
    SCENARIO(plain) for (int i = 0; i < 10; i++) OK(clReleaseEvent(in_zone(NULL)));
    SCENARIO(batches) batches(10, 10);
    SCENARIO(singles) batches(100, 1);
    SCENARIO(suspend) {
        batches(5, 10);
        OK(driver->configure("suspended=1h"));
        batches(5, 10);
    }
    /* The first call after a pause is slow. */
    SCENARIO(pauses) for (int i = 0; i < 3; i++) {
        batches(10, 3);
        usleep(700000);
        OK(driver->script(timed, "enqueue=150us"));
        batches(5, 1);
    }
    SCENARIO(markers) for (int i = 0; i < 10; i++) {
        cl_event event;
        batches(1, 10);
        TracyCLZone(gpu, "clEnqueueMarkerWithWaitList");
        OK(clEnqueueMarkerWithWaitList(timed, 0, NULL, &event));
        TracyCLZoneSetEvent(event);
        OK(clWaitForEvents(1, &event));
        OK(clReleaseEvent(event));
    }
    SCENARIO(unflushed) {
        cl_event gate = clCreateUserEvent(context, NULL), other;
        for (int i = 0; i < 10; i++) {
            OK(clReleaseEvent(in_zone(gate)));
            launch_on(queue, sharpen, NULL, &other);
            OK(clWaitForEvents(1, &other));
            OK(clReleaseEvent(other));
            TracyCLCollect(gpu);
            usleep(100000);
        }
        printf("flushes %ld queues %ld\n", driver->queue_count(timed, "flushes"), driver->count("created.queue"));
        OK(clSetUserEventStatus(gate, CL_COMPLETE));
        OK(clReleaseEvent(gate));
    }
    SCENARIO(callbacks) for (int i = 1; i <= 20; i++) {
        cl_event event = in_zone(NULL);
        OK(clSetEventCallback(event, CL_COMPLETE, call_opencl, NULL));
        OK(clFinish(timed));
        TracyCLCollect(gpu);
        while (callbacks < i) status_of(event);
        OK(clReleaseEvent(event));
    }
    /* A question about the long command would come back only once it is over. */
    SCENARIO(long_command) {
        ScriptedTimes times;
        cl_event first = in_zone(NULL);
        OK(driver->script(timed, "duration=3s"));
        cl_event second = in_zone(NULL);
        OK(clWaitForEvents(1, &first));
        usleep(1000);
        TracyCLCollect(gpu);
        OK(clWaitForEvents(1, &first));
        OK(driver->true_times(second, &times));
        puts(driver->host_now() < times.end ? "still running" : "held up");
        OK(clReleaseEvent(first));
        OK(clReleaseEvent(second));
    }
    OK(clFinish(timed));
    TracyCLDestroy(gpu);
    OK(clReleaseCommandQueue(timed));
}
