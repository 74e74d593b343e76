/* A sound service. It sets everything up once, and then serves until a line comes. */
#include "fixture.h"

#include <poll.h>
#include <pthread.h>

static int has_line(void)
{
    return poll(&(struct pollfd){0, POLLIN, 0}, 1, 2) > 0;
}

static void *open_on_request(void *gate)
{
    converse("ready");
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    return NULL;
}

static void run(const char *scenario)
{
    static int data[BYTES / sizeof(int)];
    SCENARIO(serve) {
        cl_mem kept = clCreateBuffer(context, CL_MEM_READ_WRITE, 1 << 20, NULL, NULL); // kept
        for (puts("ready"); !has_line(); data[0]++) {
            OK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, BYTES, data, 0, NULL, NULL));
            launch(blur, 1); // request
            OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, BYTES, data, 0, NULL, NULL));
        }
        OK(clReleaseMemObject(kept));
    }
    /* Each of these is sound only because of something that was done once, at the beginning. */
    SCENARIO(subtle) {
        static int constant[BYTES / sizeof(int)];
        cl_command_queue any_order = clCreateCommandQueue(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
        cl_mem whole = clCreateBuffer(context, CL_MEM_READ_WRITE, 2 * BYTES, NULL, NULL), halves[2];
        for (size_t i = 0; i < 2; i++)
            halves[i] = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){i * BYTES, BYTES}, NULL);
        OK(clReleaseMemObject(whole));
        OK(clSetKernelArg(blur, 0, sizeof(cl_mem), &halves[0]));
        cl_kernel twin = clCloneKernel(blur, NULL);
        OK(clSetKernelArg(blur, 0, sizeof(cl_mem), &halves[1]));
        for (puts("ready"); !has_line();) {
            for (int i = 0; i < 2; i++) {
                cl_event written;
                OK(clEnqueueWriteBuffer(any_order, halves[i], CL_FALSE, 0, BYTES, constant, 0, NULL, &written));
                launch_on(any_order, i ? blur : twin, written, NULL);
                OK(clReleaseEvent(written));
            }
            if (arguments[2]) launch_on(any_order, twin, NULL, NULL);
            OK(clFinish(any_order));
        }
        OK(clReleaseKernel(twin));
        for (int i = 0; i < 2; i++) OK(clReleaseMemObject(halves[i]));
        OK(clReleaseCommandQueue(any_order));
    }
    SCENARIO(hung) {
        launch_blocked(blur, NULL);
        puts("ready");
        clFinish(queue);
    }
    SCENARIO(stalled) {
        pthread_t opener;
        cl_event gate = launch_blocked(blur, NULL);
        CHECK(pthread_create(&opener, NULL, open_on_request, gate) == 0);
        OK(clFinish(queue));
        CHECK(pthread_join(opener, NULL) == 0);
        OK(clReleaseEvent(gate));
    }
    SCENARIO(blocked) {
        complete(sharpen, 5);
        cl_event gate = launch_blocked(blur, NULL);
        converse("ready");
        OK(clSetUserEventStatus(gate, CL_COMPLETE));
        OK(clFinish(queue));
        OK(clReleaseEvent(gate));
    }
}
