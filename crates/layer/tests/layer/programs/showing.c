/* Kernels, queues, devices and calls that must be told apart. */
#include "fixture.h"

#include <pthread.h>

static void complete_and_release(cl_kernel kernel, int times)
{
    complete(with_buffer(kernel), times);
    OK(clReleaseKernel(kernel));
}

static void complete_on(cl_device_id on, int times)
{
    cl_context own = clCreateContext(NULL, 1, &on, NULL, NULL, NULL);
    cl_command_queue its_queue = clCreateCommandQueueWithProperties(own, on, NULL, NULL);
    cl_kernel kernel = clCreateKernel(build(own, "kernel void blur() {}"), "blur", NULL);
    while (times--) launch_on(its_queue, kernel, NULL, NULL);
    OK(clFinish(its_queue));
}

static void *submit(void *kernel)
{
    complete(kernel, 500);
    return NULL;
}

static void run(const char *scenario)
{
    SCENARIO(frame) {
        const size_t global[2] = {64, 4}, local[2] = {8, 2};
        static char host[BYTES];
        OK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, BYTES, host, 0, NULL, NULL));
        for (int i = 0; i < 3; i++) OK(clEnqueueNDRangeKernel(queue, blur, 2, NULL, global, local, 0, NULL, NULL));
        complete(sharpen, 1);
        OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 1024, host, 0, NULL, NULL));
    }
    SCENARIO(routes) {
        cl_kernel both[2];
        complete(blur, 1);
        OK(clCreateKernelsInProgram(program, 2, both, NULL));
        complete_and_release(both[0], 2);
        complete_and_release(both[1], 2);
        complete_and_release(clCloneKernel(sharpen, NULL), 4);
    }
    SCENARIO(reuse) {
        cl_kernel first = clCreateKernel(program, "blur", NULL);
        launch(first, 1);
        OK(clFinish(queue));
        OK(clReleaseKernel(first));
        cl_kernel second = clCreateKernel(program, "sharpen", NULL);
        CHECK(second == first);
        complete_and_release(second, 2);
    }
    SCENARIO(named) {
        char *source;
        CHECK(asprintf(&source, "kernel void %s(global int *a) {}", arguments[2]) > 0);
        complete_and_release(clCreateKernel(build(context, source), arguments[2], NULL), 2);
    }
    SCENARIO(devices) {
        const cl_device_partition_property halves[] = {CL_DEVICE_PARTITION_EQUALLY, 4, 0};
        cl_device_id twins[2], parts[2];
        OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 2, twins, NULL));
        OK(clCreateSubDevices(twins[1], halves, 2, parts, NULL));
        complete(blur, 1);
        complete_on(twins[1], 2);
        complete_on(parts[0], 3);
        complete_on(parts[1], 4);
    }
    SCENARIO(threads) {
        pthread_t threads[4];
        for (int i = 0; i < 4; i++) pthread_create(&threads[i], NULL, submit, clCloneKernel(blur, NULL));
        for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
    }
    SCENARIO(many_queues) {
        for (int i = 0; i < 300; i++) {
            cl_command_queue brief = clCreateCommandQueue(context, device, 0, NULL);
            launch_on(brief, blur, NULL, NULL);
            OK(clFinish(brief));
            OK(clReleaseCommandQueue(brief));
        }
    }
    SCENARIO(released_while_busy) {
        cl_command_queue unordered = clCreateCommandQueue(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
        cl_event events[3];
        for (int i = 0; i < 3; i++) {
            OK(driver->script(unordered, "hold=1,duration=50ms"));
            launch_on(unordered, blur, NULL, &events[i]);
        }
        OK(clReleaseCommandQueue(unordered));
        driver->release(1);
        OK(clWaitForEvents(3, events));
    }
    SCENARIO(failures) {
        const char *source = "kernel void broken() { undeclared_name = 1; }";
        cl_program broken = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
        size_t size = 1;
        CHECK(clBuildProgram(broken, 0, NULL, NULL, NULL, NULL) == CL_BUILD_PROGRAM_FAILURE);
        CHECK(!clCreateBuffer(context, CL_MEM_READ_WRITE, 0, NULL, NULL));
        CHECK(clEnqueueNDRangeKernel(queue, blur, 0, NULL, &size, NULL, 0, NULL, NULL) == CL_INVALID_WORK_DIMENSION);
        complete(blur, 1);
    }
    SCENARIO(failed_command) {
        OK(driver->script(queue, "fail=-5"));
        launch(sharpen, 1);
        launch(blur, 10);
        clFinish(queue);
    }
    SCENARIO(polls) {
        cl_event event;
        OK(driver->script(queue, "hold=1,duration=1"));
        launch_on(queue, blur, NULL, &event);
        for (int i = 0; i < 999; i++) CHECK(status_of(event) > CL_COMPLETE);
        driver->release(1);
        usleep(1000);
        CHECK(status_of(event) == CL_COMPLETE);
        OK(clReleaseEvent(event));
    }
    SCENARIO(memory) {
        const cl_buffer_region half = {0, BYTES / 2};
        cl_mem kept = clCreateBuffer(context, CL_MEM_READ_WRITE, 1000, NULL, NULL);
        cl_mem freed = clCreateBuffer(context, CL_MEM_READ_WRITE, 2000, NULL, NULL);
        OK(clRetainMemObject(kept));
        OK(clReleaseMemObject(kept));
        OK(clReleaseMemObject(freed));
        OK(clReleaseMemObject(clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &half, NULL)));
    }
    SCENARIO(in_flight) {
        OK(driver->script(queue, "hold=1"));
        launch(blur, 50);
        driver->release(1);
        OK(clFinish(queue));
    }
}
