/* How often the driver is called. The background thread's calls count too, and while it makes them
 * Collect makes none, so each figure is the commonest of several tries. */
#include "support/fixture.h"

static cl_event event;

static void collect(void) { TracyCLCollect(gpu); }

static void inactive_zones(void)
{
    REPEAT(i, 100) {
        TracyCLNamedZone(gpu, zone, "inactive", 0);
        TracyCLNamedZoneSetEvent(zone, event);
    }
}

static void print_calls(void (*work)(void))
{
    int times[64] = {0}, commonest = 0;
    REPEAT(i, 50) {
        cl_long before = driver->count("calls");
        work();
        cl_long calls = driver->count("calls") - before;
        if (calls > 63) calls = 63;
        if (++times[calls] > times[commonest]) commonest = (int)calls;
        usleep(2000);
    }
    printf("calls %d\n", commonest);
}

void run(void)
{
    SCENARIO(nothing_pending) {
        zones("k", 10);
        finish(queue);
        print_calls(collect);
    }
    SCENARIO(nothing_finished) {
        cl_event gate = new_gate();
        zone_with("k", queue, 2, NULL, gate);
        zones("k", 9999);
        print_calls(collect);
        open_gate(gate, CL_COMPLETE);
    }
    SCENARIO(rest) {
        zones("before", 10);
        finish(queue);
        hold();
        cl_long calls = driver->count("calls");
        hold();
        printf("calls %ld\n", driver->count("calls") - calls);
        awaited_zone("after", 20, NULL);
        hold();
    }
    SCENARIO(tight_loop) {
        for (uint64_t done = 1; done <= 1500; done++) {
            zones("k", 1);
            finish(queue);
            collect();
            /* A statistic makes the deferred pass too. The last zone is left to the background. */
            if (done % 400 == 0) CHECK(TracyCLStatistic(TRACY_OPENCL_SHOWN) <= done);
        }
        hold();
    }
    /* Now and then a command of the loop fails, or is still running at Collect. */
    SCENARIO(troubled_loop) REPEAT(round, 4) {
        REPEAT(i, 100) {
            zones("k", 1);
            finish(queue);
            collect();
        }
        zone_with("odd", queue, 2, round % 2 ? "duration=5ms" : "fail=-5", NULL);
        if (round % 2 == 0) finish(queue);
        collect();
        finish(queue);
        collect();
    }
    SCENARIO(inactive) {
        event = launch(queue, 2, NULL, NULL);
        print_calls(inactive_zones);
        OK(clReleaseEvent(event));
    }
    finish(queue);
}
