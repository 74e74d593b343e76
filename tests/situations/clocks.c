/* Device clocks that drift and step. Each zone that waits ends as soon as its wait has returned. */
#include "support/fixture.h"

static const cl_ulong MILLISECOND = 1000000;

static void small_kernels(cl_ulong milliseconds, const char *script)
{
    for (cl_ulong until = host_now() + milliseconds * MILLISECOND; host_now() < until;) {
        REPEAT(i, 5) awaited_zone("small", 5, script);
        TracyCLCollect(gpu);
        usleep(2000);
    }
}

static void settling_kernel(void)
{
    awaited_zone("settling", 5, NULL);
    TracyCLCollect(gpu);
    usleep(2000);
}

/* The device is never idle, so probes may have to wait behind the program's work. */
static void saturate(int kernels, long microseconds)
{
    REPEAT(i, kernels) zone_with("long", queue, microseconds, NULL, NULL);
    awaited_zone("last", microseconds, NULL);
    TracyCLCollect(gpu);
}

void run(void)
{
    SCENARIO(mixed) {
        calibrate();
        small_kernels(700, NULL);
        usleep(700000);
        small_kernels(300, NULL);
        saturate(20, 20000);
        small_kernels(300, NULL);
    }
    SCENARIO(minutes) {
        calibrate();
        for (cl_ulong until = host_now() + (cl_ulong)argument() * 1000 * MILLISECOND; host_now() < until;) {
            small_kernels(12000, NULL);
            sleep(10);
            small_kernels(3000, NULL);
            saturate(100, 50000);
            small_kernels(3000, NULL);
            saturate(2, 3000000);
            small_kernels(3000, NULL);
        }
    }
    SCENARIO(step) {
        small_kernels(500, NULL);
        driver->step_clock(0, argument());
        small_kernels(1000, NULL);
    }
    SCENARIO(small_step) {
        REPEAT(i, 200) settling_kernel();
        driver->step_clock(0, argument());
        /* The second queue is the library's. By its third burst of probes it has read a whole one. */
        for (cl_long until = driver->count("queue1.flushes") + 3; driver->count("queue1.flushes") < until;)
            settling_kernel();
        small_kernels(300, NULL);
    }
    /* Batches of kernels that last argument() microseconds, for longer than several bursts of probes. */
    SCENARIO(batches) REPEAT(batch, 30) {
        REPEAT(i, 9) zone_with("k", queue, argument(), NULL, NULL);
        awaited_zone("k", argument(), NULL);
        TracyCLCollect(gpu);
        usleep(20000);
    }
    /* The device never rests, and Collect always finds some commands unfinished. */
    SCENARIO(pipelined) {
        cl_event last = launch(queue, argument(), NULL, NULL);
        REPEAT(batch, 30) {
            REPEAT(i, 10) zone_with("k", queue, argument(), NULL, NULL);
            queue->waits++;
            OK(clWaitForEvents(1, &last));
            OK(clReleaseEvent(last));
            last = launch(queue, 1, NULL, NULL);
            TracyCLCollect(gpu);
        }
        OK(clReleaseEvent(last));
        finish(queue);
    }
    SCENARIO(stray_queued) {
        small_kernels(200, NULL);
        small_kernels(100, "queued_shift=-5s");
        small_kernels(100, "queued_shift=5s");
        small_kernels(200, NULL);
    }
}
