/* The machine's first OpenCL device, and work whose times the driver reports on stdout. */
#ifndef DEVICE_H
#define DEVICE_H

#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "failed: %s\n", #condition), exit(1)))

enum { MEBIBYTE = 1 << 20, MAX_COMMANDS = 64 };

typedef struct Device {
    cl_device_id id;
    cl_context context;
    cl_command_queue queue;
    cl_mem from, to;
    size_t count;
    char names[MAX_COMMANDS][32];
    cl_event events[MAX_COMMANDS];
} Device;

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
static inline void open_device(Device *d) {
    cl_platform_id platform;
    CHECK(clGetPlatformIDs(1, &platform, NULL) == CL_SUCCESS);
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &d->id, NULL) == CL_SUCCESS);
    d->context = clCreateContext(NULL, 1, &d->id, NULL, NULL, NULL);
    d->queue = clCreateCommandQueue(d->context, d->id, CL_QUEUE_PROFILING_ENABLE, NULL);
    d->from = clCreateBuffer(d->context, CL_MEM_READ_WRITE, 4 * MEBIBYTE, NULL, NULL);
    d->to = clCreateBuffer(d->context, CL_MEM_READ_WRITE, 4 * MEBIBYTE, NULL, NULL);
    d->count = 0;
    CHECK(d->queue && d->from && d->to);
}
#pragma GCC diagnostic pop

/* Enqueues a copy for the zone `name`. Sizes vary, so that one command cannot pass for the next. */
static inline cl_event work(Device *d, const char *name) {
    size_t size = (d->count % 4 + 1) * MEBIBYTE;
    cl_event *event = &d->events[d->count];
    snprintf(d->names[d->count++], sizeof d->names[0], "%.31s", name);
    CHECK(clEnqueueCopyBuffer(d->queue, d->from, d->to, 0, 0, size, 0, NULL, event) == CL_SUCCESS);
    return *event;
}

/* Waits for the work, prints its times, and releases its events before any has been collected. */
static inline void finish(Device *d) {
    CHECK(clFinish(d->queue) == CL_SUCCESS);
    for (size_t i = 0; i < d->count; i++) {
        cl_ulong start, end;
        CHECK(!clGetEventProfilingInfo(d->events[i], CL_PROFILING_COMMAND_START, sizeof start, &start, NULL));
        CHECK(!clGetEventProfilingInfo(d->events[i], CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
        printf("driver %s %llu %llu\n", d->names[i], (unsigned long long)start, (unsigned long long)end);
        clReleaseEvent(d->events[i]);
    }
    d->count = 0;
    fflush(stdout);
}

static inline void close_device(Device *d) {
    clReleaseMemObject(d->from);
    clReleaseMemObject(d->to);
    clReleaseCommandQueue(d->queue);
    clReleaseContext(d->context);
}

#endif
