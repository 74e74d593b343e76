/* Finds the edges in a few frames, with a zone for each step. Without TRACY_ENABLE there are none.
 *
 *     cc -DTRACY_ENABLE pipeline.c $(pkg-config --cflags --libs tracy-opencl) -o pipeline
 *     TRACY_NO_EXIT=1 ./pipeline      # waits for a viewer before it exits
 */
#define CL_TARGET_OPENCL_VERSION 120
#include <TracyOpenCL.h>

#include <stdio.h>

#include "image.h"

static void check(cl_int status, const char *what) {
    if (status == CL_SUCCESS) return;
    fprintf(stderr, "cannot %s: OpenCL error %d\n", what, status);
    exit(EXIT_FAILURE);
}

static cl_device_id find_device(cl_device_type type) {
    enum { MAX_PLATFORMS = 16 };
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count = 0;
    check(clGetPlatformIDs(MAX_PLATFORMS, platforms, &count), "find an OpenCL platform");
    for (cl_uint i = 0; i < count && i < MAX_PLATFORMS; i++) {
        cl_device_id device;
        if (clGetDeviceIDs(platforms[i], type, 1, &device, NULL) == CL_SUCCESS) return device;
    }
    return NULL;
}

static cl_mem create_buffer(cl_context context, size_t size) {
    cl_int status;
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, size, NULL, &status);
    check(status, "create a buffer");
    return buffer;
}

/* A zone whose name is known only at run time. */
static void filter(TracyCLCtx gpu, cl_command_queue queue, cl_program program, const char *name, cl_mem in, cl_mem out) {
    const size_t size[2] = {WIDTH, HEIGHT};
    cl_int status;
    cl_event event;
    cl_kernel kernel = clCreateKernel(program, name, &status);
    check(status, "create a kernel");
    check(clSetKernelArg(kernel, 0, sizeof in, &in), "set the input");
    check(clSetKernelArg(kernel, 1, sizeof out, &out), "set the output");

    (void)gpu; /* unused with profiling off */
    TracyCLZoneBeginTransient(gpu, zone, name, 1);
    check(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, size, NULL, 0, NULL, &event), "launch a kernel");
    TracyCLNamedZoneSetEvent(zone, event);
    TracyCLZoneEnd(zone);

    clReleaseEvent(event); /* the zone has its own reference */
    clReleaseKernel(kernel);
}

int main(void) {
    static uint8_t rgba[4 * PIXELS], edges[PIXELS];
    const char *source = KERNELS;
    char device_name[256];
    cl_int status;
    int wrong = 0;

    cl_device_id device = find_device(CL_DEVICE_TYPE_GPU);
    if (!device) device = find_device(CL_DEVICE_TYPE_ALL);
    check(device ? CL_SUCCESS : CL_DEVICE_NOT_FOUND, "find an OpenCL device");
    check(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof device_name, device_name, NULL), "name the device");
    printf("Device: %s\n", device_name);

    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "create a context");
    /* Zones take their times from the queue's profiling. */
    cl_command_queue queue = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, &status);
    check(status, "create a queue");
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    check(status, "create the program");
    check(clBuildProgram(program, 1, &device, NULL, NULL, NULL), "build the program");
    cl_mem color = create_buffer(context, sizeof rgba);
    cl_mem front = create_buffer(context, PIXELS), back = create_buffer(context, PIXELS);

    TracyCLCtx gpu = TracyCLContext(context, device);

    for (int frame = 0; frame < FRAMES; frame++) {
        cl_event event;
        draw_frame(rgba, frame);

        /* A parent covers its children, and needs no event. */
        TracyCLZoneBegin(gpu, whole_frame, "frame");
        {
            /* With GCC and Clang, a zone can also end with its scope. */
            TracyCLZoneC(gpu, "upload", 0x3080c0);
            check(clEnqueueWriteBuffer(queue, color, CL_FALSE, 0, sizeof rgba, rgba, 0, NULL, &event), "upload");
            TracyCLZoneSetEvent(event);
            clReleaseEvent(event);
        }
        filter(gpu, queue, program, "gray", color, front);
        filter(gpu, queue, program, "blur", front, back);
        filter(gpu, queue, program, "edges", back, front);
        {
            TracyCLZoneC(gpu, "download", 0x30a060);
            check(clEnqueueReadBuffer(queue, front, CL_FALSE, 0, sizeof edges, edges, 0, NULL, &event), "download");
            TracyCLZoneSetEvent(event);
            clReleaseEvent(event);
        }
        TracyCLZoneEnd(whole_frame);

        check(clFinish(queue), "finish the frame");
        TracyCLCollect(gpu); /* cheapest right after a wait */
        wrong += count_wrong_pixels(rgba, edges);
    }

    TracyCLDestroy(gpu);
    clReleaseMemObject(back);
    clReleaseMemObject(front);
    clReleaseMemObject(color);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);

    printf("%d frames, %d wrong pixels\n", FRAMES, wrong);
    return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
