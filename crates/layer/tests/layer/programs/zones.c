/* A program with zones of its own, and no Tracy client. */
#include "fixture.h"

#include <TracyOpenCL.h>
#include <pthread.h>

static TracyCLCtx gpu;

static void recurse(int depth)
{
    TracyCLZone(gpu, "recurse");
    launch(blur, 1);
    if (depth > 1) recurse(depth - 1);
}

static void *launch_elsewhere(void *event)
{
    launch_on(queue, sharpen, NULL, event);
    return NULL;
}

static void *end_elsewhere(void *zone)
{
    TracyCLZoneEnd(*(TracyCLOpenZone *)zone);
    return NULL;
}

static void on_a_thread(void *(*work)(void *), void *argument)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, work, argument) == 0 && pthread_join(thread, NULL) == 0);
}

static void run(const char *scenario)
{
    cl_event event;
    gpu = TracyCLContext(context, device);
    CHECK(gpu);
    SCENARIO(phases) {
        {
            TracyCLZone(gpu, "warm-up");
            complete(sharpen, 1);
        }
        for (int i = 0; i < 3; i++) {
            TracyCLZone(gpu, "frame");
            launch(blur, 2);
            {
                TracyCLZone(gpu, "post");
                launch_on(queue, sharpen, NULL, &event);
                TracyCLZoneSetEvent(event);
                OK(clReleaseEvent(event));
            }
        }
        TracyCLZoneBegin(gpu, idle, "no <commands>\n");
        TracyCLZoneEnd(idle);
        launch(blur, 1);
    }
    SCENARIO(hitch) {
        for (int frame = 1; frame <= 20; frame++) {
            TracyCLZone(gpu, "a frame");
            complete(blur, frame == 13 ? 100 : 1);
            if (frame == 13) usleep(500000);
        }
    }
    SCENARIO(profiled) {
        cl_command_queue timed = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, NULL);
        {
            TracyCLZone(gpu, "step");
            launch_on(timed, blur, NULL, &event);
            TracyCLZoneSetEvent(event);
            OK(clReleaseEvent(event));
        }
        {
            TracyCLQueueZone(gpu, timed, "solve");
            launch_on(timed, sharpen, NULL, NULL);
            launch(blur, 1);
        }
        OK(clFinish(timed));
        OK(clReleaseCommandQueue(timed));
    }
    SCENARIO(recursion) recurse(3);
    SCENARIO(too_deep) recurse(300);
    SCENARIO(many) for (int i = 0; i < 100; i++) {
        TracyCLZone(gpu, "batch");
        complete(blur, 50);
    }
    SCENARIO(given) {
        TracyCLZone(gpu, "outer");
        launch_on(queue, blur, NULL, &event);
        {
            TracyCLZone(gpu, "late");
            TracyCLZoneSetEvent(event);
            TracyCLZoneSetEvent(event);
            OK(clReleaseEvent(event));
        }
        {
            TracyCLZone(gpu, "delegated");
            on_a_thread(launch_elsewhere, &event);
            TracyCLZoneSetEvent(event);
            OK(clReleaseEvent(event));
        }
    }
    SCENARIO(given_again) {
        cl_event other;
        launch_on(queue, blur, NULL, &event);
        launch_on(queue, blur, NULL, &other);
        TracyCLZoneBegin(gpu, parent, "parent");
        {
            TracyCLZone(gpu, "child");
            TracyCLZoneSetEvent(event);
            TracyCLZoneSetEvent(other);
            TracyCLZoneSetEvent(event);
        }
        TracyCLNamedZoneSetEvent(parent, event);
        TracyCLZoneEnd(parent);
        TracyCLZoneBegin(gpu, twin, "twin");
        launch_on(queue, sharpen, NULL, &event);
        {
            TracyCLZone(gpu, "twin");
            TracyCLZoneSetEvent(event);
        }
        TracyCLZoneEnd(twin);
        TracyCLZoneBegin(gpu, early, "job");
        TracyCLZoneBegin(gpu, late, "job");
        TracyCLZoneEnd(early);
        usleep(20000);
        TracyCLZoneEnd(late);
    }
    SCENARIO(interleaved) {
        TracyCLZoneBegin(gpu, first, "first");
        launch(blur, 1);
        TracyCLZoneBegin(gpu, second, "second");
        launch(sharpen, 1);
        TracyCLZoneEnd(first);
        launch(sharpen, 1);
        on_a_thread(end_elsewhere, &second);
        launch(blur, 1);
    }
    SCENARIO(exit_inside) {
        TracyCLZone(gpu, "unended");
        complete(blur, 2);
        exit(0);
    }
    SCENARIO(long_zone) {
        TracyCLZone(gpu, "long");
        while (converse("ready")) complete(blur, 1);
    }
    OK(clFinish(queue));
    TracyCLDestroy(gpu);
    printf("shown %d, dropped %d\n", (int)TracyCLStatistic(TRACY_OPENCL_SHOWN), (int)TracyCLStatistic(TRACY_OPENCL_DROPPED));
}
