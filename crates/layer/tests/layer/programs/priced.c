/* For the scripted driver. It prints how many events the driver made, and its kernels' true totals. */
#include "fixture.h"

static long launch_lasting(cl_kernel kernel, long ns)
{
    char script[32];
    sprintf(script, "duration=%ld", ns);
    OK(driver->script(queue, script));
    launch(kernel, 1);
    return ns;
}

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
    printf("%ld %ld %ld\n", (long)driver->count("created.event"), short_ns, long_ns);
}
