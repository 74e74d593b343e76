/* Takes steps from its arguments and then from stdin, and prints "did STEP" after each.
 * It is both C and C++. With OWN_CLIENT, each device zone is submitted inside a CPU zone. */
#ifdef OURS_FIRST
#include "TracyOpenCL.h"
#endif
#ifdef OWN_CLIENT
#ifdef __cplusplus
#include <tracy/Tracy.hpp>
#endif
#include <tracy/TracyC.h>
#else
#define TracyCZoneN(zone, name, active)
#define TracyCZoneEnd(zone)
#endif
#include "TracyOpenCL.h"

#include <string.h>

#include "device.h"

static Device d;
static TracyCLCtx gpu;

static void take_steps_from_stdin(void);

static void zone(const char *name, int depth) {
    TracyCZoneN(submit, "submit", 1);
    {
        TracyCLZoneTransientS(gpu, device_zone, name, depth, 1);
        TracyCLNamedZoneSetEvent(device_zone, work(&d, name));
    }
    TracyCZoneEnd(submit);
}

static void take_step(const char *step) {
    if (!strcmp(step, "create")) {
        gpu = TracyCLContext(d.context, d.id);
        TracyCLContextName(gpu, "GPU", 3);
        puts(gpu ? "has a context" : "has no context");
    } else if (!strcmp(step, "create-unnamed")) {
        char name[256];
        CHECK(clGetDeviceInfo(d.id, CL_DEVICE_NAME, sizeof name, name, NULL) == CL_SUCCESS);
        printf("device %s\n", name);
        gpu = TracyCLContext(d.context, d.id);
    } else if (!strncmp(step, "zone:", 5)) {
        zone(step + 5, 0);
    } else if (!strncmp(step, "many:", 5)) {
        /* With no CPU zones, which the library cannot leave out. */
        for (long left = atol(step + 5); left > 0; left--) {
            cl_event event;
            TracyCLZone(gpu, "many");
            CHECK(clEnqueueCopyBuffer(d.queue, d.from, d.to, 0, 0, 4, 0, NULL, &event) == CL_SUCCESS);
            TracyCLZoneSetEvent(event);
            clReleaseEvent(event);
        }
    } else if (!strncmp(step, "stack:", 6)) {
        zone(step + 6, 8);
    } else if (!strncmp(step, "empty:", 6)) {
        TracyCLZoneTransient(gpu, without_event, step + 6, 1);
    } else if (!strcmp(step, "unprofiled")) {
        cl_command_queue plain = clCreateCommandQueueWithProperties(d.context, d.id, NULL, NULL);
        cl_event event;
        TracyCLZone(gpu, "unprofiled");
        CHECK(clEnqueueCopyBuffer(plain, d.from, d.to, 0, 0, 4, 0, NULL, &event) == CL_SUCCESS);
        TracyCLZoneSetEvent(event);
        clReleaseEvent(event);
        clFinish(plain);
        clReleaseCommandQueue(plain);
    } else if (!strcmp(step, "open")) {
        /* It stays open until the step "close". */
        TracyCLZone(gpu, "straddling");
        puts("did open");
        fflush(stdout);
        take_steps_from_stdin();
        TracyCLZoneSetEvent(work(&d, "straddling"));
        step = "close";
    } else if (!strcmp(step, "finish")) {
        finish(&d);
    } else if (!strcmp(step, "collect")) {
        TracyCLCollect(gpu);
    } else if (!strcmp(step, "release")) {
        close_device(&d);
    } else if (!strcmp(step, "destroy")) {
        TracyCLDestroy(gpu);
    } else if (!strcmp(step, "viewer")) {
        printf("viewer %s\n", TracyCLViewerVersion());
#ifdef TRACY_MANUAL_LIFETIME
    } else if (!strcmp(step, "startup")) {
        ___tracy_startup_profiler();
    } else if (!strcmp(step, "shutdown")) {
        ___tracy_shutdown_profiler();
#endif
    } else {
        CHECK(step[0] == '#');
    }
    printf("did %s\n", step);
    fflush(stdout);
}

static void take_steps_from_stdin(void) {
    char step[64];
    while (scanf("%63s", step) == 1 && strcmp(step, "close")) take_step(step);
}

int main(int argc, char **argv) {
    open_device(&d);
    for (int i = 1; i < argc; i++) take_step(argv[i]);
    take_steps_from_stdin();
    return 0;
}
