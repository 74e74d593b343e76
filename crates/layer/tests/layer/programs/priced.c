/* For the scripted driver. It prints how many events the driver made, and its kernels' true totals. */
#include "fixture.h"

static long launch_groups(cl_kernel kernel, size_t groups, long ns)
{
    char script[32];
    sprintf(script, "duration=%ld", ns);
    OK(driver->script(queue, script));
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &groups, &(size_t){1}, 0, NULL, NULL));
    return ns;
}

static long launch_lasting(cl_kernel kernel, long ns) { return launch_groups(kernel, 1, ns); }

static void run(const char *scenario)
{
    long short_ns = 0, long_ns = 0;
    /* The short ones grow, so a sample that favours the early ones is wrong. */
    SCENARIO(growing) for (int round = 0; round < 100; round++) {
        for (int i = 0; i < 1000; i++) short_ns += launch_lasting(blur, 1000 + 2 * round + i % 7 * 10);
        long_ns += launch_lasting(sharpen, 20000000);
        OK(clFinish(queue));
    }
    /* One kernel is long for a while, with a wait after each launch or after all. */
    SCENARIO(phase) {
        for (int i = 0; i < 60000; i++) {
            short_ns += launch_lasting(blur, 1000);
            if (i % 100 == 99) OK(clFinish(queue));
        }
        for (int i = 0; i < 20; i++) {
            long_ns += launch_lasting(blur, 50000000);
            if (i == 19 || !getenv("ONE_WAIT")) OK(clFinish(queue));
        }
    }
    SCENARIO(tiny) for (int round = 0; round < 300; round++) complete(blur, 10);
    SCENARIO(one_by_one) {
        for (int round = 0; round < 200; round++) complete(blur, 1);
        OK(driver->script(queue, "fail=-5"));
        complete(sharpen, 1);
    }
    SCENARIO(references) for (int round = 0; round < 200; round++) {
        cl_event event;
        cl_uint count = 1;
        launch_on(queue, blur, NULL, &event);
        OK(clFinish(queue));
        if (round % 2) OK(clGetEventInfo(event, CL_EVENT_REFERENCE_COUNT, sizeof count, &count, NULL));
        CHECK(count == 1);
        OK(clReleaseEvent(event));
    }
    /* Each buffer is given to the kernel once, among calls that a sample only counts. */
    SCENARIO(arguments) for (int round = 0; round < 100; round++) {
        cl_mem once = clCreateBuffer(context, CL_MEM_READ_WRITE, 1 << 20, NULL, NULL);
        for (int i = 0; i < 100; i++) OK(clSetKernelArg(blur, 1, sizeof i, &i));
        OK(clSetKernelArg(blur, 0, sizeof once, &once));
        for (int i = 0; i < 100; i++) OK(clSetKernelArg(blur, 1, sizeof i, &i));
        CHECK(clSetKernelArg(NULL, 1, sizeof round, &round) == CL_INVALID_KERNEL);
        complete(blur, 1);
        OK(clReleaseMemObject(once));
    }
    /* A few launches and reads are large and long, among many small ones of their name. */
    SCENARIO(rarely_large) for (int i = 1; i <= 30000; i++) {
        static char bytes[BYTES];
        int is_large = i % 5000 == 0;
        long ns = launch_groups(blur, is_large ? 4096 : 1, is_large ? 20000000 : 1000);
        OK(driver->script(queue, is_large ? "duration=20ms" : "duration=1us"));
        OK(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, is_large ? BYTES : 4, bytes, 0, NULL, NULL));
        long_ns += ns;
        if (i % 10000 == 0) OK(clFinish(queue));
    }
    SCENARIO(slow_start) {
        for (int i = 0; i < 20; i++) launch_groups(blur, 1, i ? 5000 : 20000000);
        for (int i = 0; i < 10000; i++) launch_groups(blur, 4096, 5000);
        OK(clFinish(queue));
    }
    /* A reduction, whose last and smallest step alone has an event. */
    SCENARIO(reduction) for (int round = 0; round < 400; round++) {
        cl_event event;
        for (int i = 0; i < 20; i++) launch_groups(blur, 64, 1000);
        launch_on(queue, blur, NULL, &event);
        OK(clFinish(queue));
        OK(clReleaseEvent(event));
    }
    SCENARIO(many) for (int round = 0; round < 1000; round++) complete(blur, 100);
    SCENARIO(one_wait) complete(blur, 3000);
    /* One launch in 5,000 takes most of the time, and nothing tells it from the others. */
    SCENARIO(rarely_long) for (int i = 0; i < 60000; i++) {
        short_ns += launch_lasting(blur, i % 5000 == 1234 ? 30000000 : 1000);
        if (i % 10 == 9) OK(clFinish(queue));
    }
    /* Launches of one work-group are short, but for the very first. Those of sharpen are too rare for a sample. */
    SCENARIO(two_sizes) {
        launch_lasting(blur, 200000000);
        for (int i = 0; i < 10000; i++) {
            launch_lasting(blur, 5000);
            launch_groups(blur, 64, 5000);
            launch_groups(sharpen, 64, 100000);
            if (i % 100 == 99) launch_lasting(sharpen, 1000);
            if (i % 100 == 99) OK(clFinish(queue));
        }
    }
    printf("%ld %ld %ld\n", (long)driver->count("created.event"), short_ns, long_ns);
}
