/* Zones around a queue's commands. It is both C and C++, and takes its scenario as an argument. */
#include "TracyOpenCL.h"

#include <string.h>

#include "device.h"

static Device d;

int main(int argc, char **argv) {
    TracyCLCtx gpu;
    CHECK(argc == 2);
    open_device(&d);
    gpu = TracyCLContext(d.context, d.id);
    if (!strcmp(argv[1], "out-of-order") || !strcmp(argv[1], "unprofiled")) {
        cl_queue_properties flags = argv[1][0] == 'o' ? CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0;
        cl_queue_properties properties[3] = {CL_QUEUE_PROPERTIES, 0, 0};
        properties[1] = flags;
        clReleaseCommandQueue(d.queue);
        d.queue = clCreateCommandQueueWithProperties(d.context, d.id, properties, NULL);
    }
    if (!strcmp(argv[1], "out-of-order")) {
        /* A barrier would keep the zone's command behind the blocked one. */
        cl_event gate = clCreateUserEvent(d.context, NULL), inside;
        CHECK(!clEnqueueCopyBuffer(d.queue, d.to, d.to, 0, 8, 4, 1, &gate, NULL));
        {
            TracyCLQueueZone(gpu, d.queue, "overtaking");
            CHECK(!clEnqueueCopyBuffer(d.queue, d.from, d.from, 0, 8, 4, 0, NULL, &inside));
        }
        CHECK(!clWaitForEvents(1, &inside) && !clSetUserEventStatus(gate, CL_COMPLETE) && !clFinish(d.queue));
    }
    if (!strcmp(argv[1], "null")) {
        TracyCLQueueZone(gpu, NULL, "no queue");
    } else if (!strcmp(argv[1], "destroyed") || !strcmp(argv[1], "exit")) {
        TracyCLQueueZone(gpu, d.queue, "open");
        work(&d, "open");
        finish(&d);
        if (argv[1][0] == 'e') exit(0);
        TracyCLDestroy(gpu);
        return 0;
    } else if (!strcmp(argv[1], "unprofiled")) {
        TracyCLQueueZone(gpu, d.queue, "unprofiled");
    } else {
        /* These hold the queue up, so that the markers wait for no host. */
        cl_event gate = clCreateUserEvent(d.context, NULL);
        int is_gated = !strcmp(argv[1], "in-order");
        if (is_gated) CHECK(!clEnqueueCopyBuffer(d.queue, d.from, d.to, 0, 0, 4, 1, &gate, NULL));
        for (int i = 0; i < 4; i++) work(&d, "before");
        {
            TracyCLQueueZoneC(gpu, d.queue, "solve", 0x102030);
            for (int i = 0; i < 4; i++) work(&d, "solve");
        }
        if (is_gated) {
            TracyCLNamedQueueZone(gpu, outer, d.queue, "outer", 1);
            TracyCLNamedQueueZone(gpu, unseen, d.queue, "inactive", 0);
            for (int i = 0; i < 3; i++) work(&d, "outer");
            {
                TracyCLQueueZoneTransient(gpu, inner, d.queue, argv[1], 1);
                for (int i = 0; i < 3; i++) work(&d, argv[1]);
            }
            clReleaseEvent(TracyCLTimed(gpu, "timed", (clRetainEvent(work(&d, "timed")), d.events[d.count - 1])));
        }
        for (int i = 0; is_gated && i < 4; i++) work(&d, "after");
        CHECK(!clSetUserEventStatus(gate, CL_COMPLETE));
        finish(&d);
        {
            /* Nothing waits for its last marker, or keeps its queue. */
            TracyCLQueueZone(gpu, d.queue, "last");
            work(&d, "last");
            finish(&d);
            close_device(&d);
        }
    }
    TracyCLDestroy(gpu);
    return 0;
}
