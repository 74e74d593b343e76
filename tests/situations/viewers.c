/* On demand: viewers come and go while the program is held. */
#include "support/fixture.h"

static bool shows_more(void)
{
    uint64_t before = TracyCLStatistic(TRACY_OPENCL_SHOWN);
    REPEAT(i, 1000) {
        TracyCLZone(gpu, "k");
        cl_event event = launch(queue, 0, NULL, NULL);
        TracyCLZoneSetEvent(event);
        OK(clReleaseEvent(event));
    }
    TracyCLCollect(gpu);
    return TracyCLStatistic(TRACY_OPENCL_SHOWN) > before;
}

void run(void)
{
    SCENARIO(come_and_go) {
        Queue *other = new_queue(PROFILING);
        zones("unseen", 10);
        finish(queue);
        hold();
        REPEAT(viewer, 3) {
            char name[16];
            snprintf(name, sizeof name, "seen%d", viewer);
            zones(name, 10);
            finish(queue);
            cl_event gate = new_gate();
            REPEAT(i, 5) zone_with("pending", other, 2, NULL, gate);
            Zone *open = begin("open", NULL);
            hold();
            give(open, launch(queue, 2, NULL, NULL));
            end(open);
            open_gate(gate, CL_COMPLETE);
            finish(other);
        }
        zones("last", 10);
        finish(queue);
    }
    SCENARIO(no_viewer) {
        cl_event event = launch(queue, 2, NULL, NULL);
        cl_long calls = driver->count("calls");
        REPEAT(i, 100000) {
            TracyCLZone(gpu, "unseen");
            TracyCLZoneSetEvent(event);
            TracyCLCollect(gpu);
        }
        usleep(1200000);
        printf("calls %" PRId64 "\n", driver->count("calls") - calls);
        OK(clReleaseEvent(event));
        hold();
        zones("k", 10);
        finish(queue);
    }
    SCENARIO(viewer_stalls) {
        hold();
        /* Until none has shown for long enough that the background thread would have gone to sleep. */
        for (cl_ulong last_shown = host_now(); host_now() - last_shown < 1000000000;) {
            if (shows_more()) last_shown = host_now();
        }
        hold();
        while (!shows_more()) usleep(10000);
    }
    SCENARIO(viewer_leaves) {
        hold();
        cl_event gate = new_gate();
        REPEAT(i, 100) {
            TracyCLZone(gpu, "pending");
            cl_event event = launch(queue, 2, NULL, gate);
            TracyCLZoneSetEvent(event);
            OK(clReleaseEvent(event));
        }
        hold();
        while (driver->count("live.event") > 1) usleep(10000);
        hold();
    }
}
