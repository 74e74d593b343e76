// Each problem at a marked line, and memory or commands that are easy to misjudge.
#include "fixture.h"

#include <CL/cl_ext.h>

enum { MB = 1 << 20 };
static char host[4 * MB];

#define TIMES(count) for (int i = 0; i < (count); i++)
#define LAUNCH(on, items, group, ...) \
    clEnqueueNDRangeKernel(on, blur, 1, NULL, &(size_t){items}, &(size_t){group}, __VA_ARGS__)

static cl_mem argument(cl_mem memory)
{
    OK(clSetKernelArg(blur, 0, sizeof memory, &memory));
    return memory;
}

static cl_mem megabyte(void) { return argument(clCreateBuffer(context, 0, MB, NULL, NULL)); }

static void two_queues(int is_ordered)
{
    cl_command_queue other = clCreateCommandQueue(context, device, 0, NULL);
    cl_event written;
    OK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, BYTES, host, 0, NULL, &written)); // earlier
    OK(clFlush(queue));
    OK(LAUNCH(other, 1, 1, is_ordered, is_ordered ? &written : NULL, NULL)); // race
    OK(clFinish(other));
    OK(clReleaseEvent(written));
    OK(clReleaseCommandQueue(other));
}

static void released_parent(void)
{
    cl_mem parent = clCreateBuffer(context, 0, 4 * MB, NULL, NULL);
    cl_mem part = clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){0, MB}, NULL);
    OK(clEnqueueWriteBuffer(queue, parent, CL_TRUE, 0, 4 * MB, host, 0, NULL, NULL));
    OK(clReleaseMemObject(parent));
    cl_mem later = megabyte(), borrowed = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 2 * MB, host, NULL);
    cl_mem all[] = {part, later, borrowed};
    TIMES(3) argument(all[i]), complete(blur, 1);
    TIMES(3) OK(clReleaseMemObject(all[i]));
}

/* Its launch changes the buffer, so each upload restores it. */
static void command_buffer(void)
{
    EXTENSION(clCreateCommandBufferKHR);
    EXTENSION(clFinalizeCommandBufferKHR);
    EXTENSION(clEnqueueCommandBufferKHR);
    EXTENSION(clReleaseCommandBufferKHR);
    /* Headers differ in the types of its arguments. */
    cl_int (*record)(cl_command_buffer_khr, cl_command_queue, const void *, cl_kernel, cl_uint, const size_t *,
                     const size_t *, const size_t *, cl_uint, const void *, void *, void *) =
        clGetExtensionFunctionAddressForPlatform(platform, "clCommandNDRangeKernelKHR");
    cl_mem memory = argument(clCreateBuffer(context, 0, 4 * MB, NULL, NULL));
    cl_command_buffer_khr commands = clCreateCommandBufferKHR(1, &queue, NULL, NULL);
    OK(record(commands, NULL, NULL, blur, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL, NULL));
    OK(clFinalizeCommandBufferKHR(commands));
    TIMES(100) {
        OK(clEnqueueWriteBuffer(queue, memory, CL_TRUE, 0, 4 * MB, host, 0, NULL, NULL));
        OK(clEnqueueCommandBufferKHR(0, NULL, commands, 0, NULL, NULL));
        OK(clFinish(queue));
    }
    OK(clReleaseCommandBufferKHR(commands));
    OK(clReleaseMemObject(memory));
}

/* `vendor_layer.c` provides these. */
static void vendor_command(const char *name)
{
    cl_int (*enqueue)(cl_command_queue, cl_uint, void *, void *, cl_uint, const cl_event *, cl_event *) =
        clGetExtensionFunctionAddressForPlatform(platform, name);
    TIMES(3) {
        OK(enqueue(queue, 0, NULL, NULL, 0, NULL, NULL));
        usleep(20000);
        complete(blur, 1);
    }
}

static void wait_for_device(void)
{
    OK(clFinish(queue)); // wrapper
}

static void step(void)
{
    launch(blur, 1);
    wait_for_device(); // step
}

static void run(const char *scenario)
{
    SCENARIO(refused) {
        CHECK(clGetDeviceInfo(device, 0x7777, 0, NULL, NULL) != CL_SUCCESS);
        CHECK(clReleaseMemObject(NULL) != CL_SUCCESS);
        TIMES(2) CHECK(LAUNCH(queue, 1000, 64, 0, NULL, NULL) != CL_SUCCESS); // refused
    }
    SCENARIO(broken) {
        const char *source = "kernel void broken(global int *a) { a[0] = undeclared; }";
        cl_program broken = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
        CHECK(clBuildProgram(broken, 0, NULL, NULL, NULL, NULL) != CL_SUCCESS); // broken
    }
    SCENARIO(leaks) TIMES(40) {
        megabyte(); // leak
        complete(blur, 1);
    }
    SCENARIO(keeps_a_pool) {
        cl_mem pool[40];
        TIMES(40) pool[i] = megabyte();
        TIMES(80) argument(pool[i % 40]), complete(blur, 1);
    }
    SCENARIO(races) two_queues(0);
    SCENARIO(orders) two_queues(1);
    SCENARIO(hangs) {
        cl_event gate = clCreateUserEvent(context, NULL); // gate
        launch_on(queue, blur, gate, NULL);
        alarm(2);
        OK(clFinish(queue)); // stuck
    }
    SCENARIO(opens_late) {
        if (arguments[2]) complete(sharpen, 1);
        cl_event gate = launch_blocked(blur, NULL);
        launch(blur, 5);
        usleep(300000);
        OK(clSetUserEventStatus(gate, CL_COMPLETE));
    }
    SCENARIO(released_parent) released_parent();
    SCENARIO(command_buffer) command_buffer();
    SCENARIO(vendor_command) vendor_command(arguments[2]);
    SCENARIO(steps) TIMES(2000) step(); // steps
    OK(clFinish(queue));
}
