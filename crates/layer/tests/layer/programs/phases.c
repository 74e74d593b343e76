// Time and memory that go to known places.
#include "fixture.h"

enum { MB = 1 << 20 };

static void scripted(cl_command_queue on, const char *script)
{
    OK(driver->script(on, script));
    launch_on(on, blur, NULL, NULL);
}

static void run(const char *scenario)
{
    SCENARIO(phases) {
        char host[BYTES];
        scripted(queue, "delay=70ms,duration=100ms");
        OK(clFinish(queue));
        usleep(50000);
        OK(driver->script(queue, "duration=30ms"));
        OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, BYTES, host, 0, NULL, NULL));
    }
    SCENARIO(two_queues) {
        cl_command_queue other = clCreateCommandQueue(context, device, 0, NULL);
        scripted(queue, "hold=1,duration=100ms");
        scripted(other, "hold=1,duration=100ms");
        driver->release(1);
        OK(clFinish(queue));
        OK(clFinish(other));
        OK(clReleaseCommandQueue(other));
    }
    SCENARIO(fetches_binary) {
        size_t size;
        const char *source = "kernel void late(global int *a) { a[0] = 7; }";
        cl_program late = build(context, source);
        OK(clGetProgramInfo(late, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
        OK(clReleaseProgram(late));
        complete(blur, 1);
    }
    SCENARIO(peak) {
        cl_mem blocks[4];
        OK(clReleaseMemObject(clCreateBuffer(context, 0, 9 * MB, NULL, NULL)));
        for (int i = 0; i < 3; i++) blocks[i] = clCreateBuffer(context, 0, 2 * MB, NULL, NULL); // three blocks
        blocks[3] = clCreateBuffer(context, 0, 5 * MB, NULL, NULL); // one block
        for (int i = 0; i < 4; i++) OK(clReleaseMemObject(blocks[i]));
    }
    SCENARIO(redirects) {
        CHECK(freopen("own.log", "w", stderr));
        complete(blur, 3);
    }
}
