/* Commands that give no usable times, and drivers that answer oddly. */
#include "support/fixture.h"

static void false_times(const char *script)
{
    zone_with("bad", queue, 20, script, NULL)->has_false_times = true;
    zones("k", 5);
}

/* A driver may answer for the gated command with the times of the one released just before it. */
static void zone_gated_after_a_release(const char *name, Queue *on, cl_event gate)
{
    Zone *zone = begin(name, NULL);
    usleep(1000);
    cl_event earlier = launch(on, 20, NULL, NULL);
    wait_for(on);
    OK(clReleaseEvent(earlier));
    give(zone, launch(on, 50, NULL, gate));
    end(zone);
}

void run(void)
{
    SCENARIO(no_profiling) {
        Queue *plain = new_queue(0);
        zones("k", 5);
        REPEAT(i, 3) zone_with("unprofiled", plain, 2, NULL, NULL);
        zones("k", 5);
        finish(plain);
    }
    SCENARIO(failed) {
        Queue *other = new_queue(PROFILING);
        cl_event gate = new_gate();
        Zone *zone = begin("doomed", NULL);
        cl_event event = launch(other, 2, NULL, gate);
        give(zone, event);
        end(zone);
        open_gate(gate, CL_OUT_OF_RESOURCES);
        wait_for(other);
        printf("status %d\n", status_of(event));
        zones("k", 100);
    }
    SCENARIO(failed_twice) REPEAT(i, 2) {
        zone_with("doomed", queue, 2, "fail=-5", NULL);
        zones("k", 5);
    }
    SCENARIO(false_times) {
        false_times("unset");
        false_times("reversed");
        false_times("absurd");
        false_times("end_shift=1h");
        false_times("start=1");
        false_times("start_shift=-100s");
        false_times("profiling_error=-5");
        finish(queue);
        TracyCLCollect(gpu);
        REPEAT(i, 20) awaited_zone("after", 20, NULL);
    }
    /* The question about "slow" returns once it has finished, which is after "bad" was seen finished. */
    SCENARIO(ends_during_a_pass) {
        Queue *other = new_queue(PROFILING);
        awaited_zone("before", 20, NULL);
        OK(driver->configure("asking_blocks"));
        zone_with("slow", queue, 50000, NULL, NULL);
        zone_with("bad", other, 20, "end_shift=1h", NULL)->has_false_times = true;
        wait_for(other);
        TracyCLCollect(gpu);
    }
    SCENARIO(status_error) {
        zones("k", 5);
        zone_with("bad", queue, 20, "status_error=-6", NULL);
    }
    SCENARIO(user_event) {
        cl_event gate = new_gate();
        Zone *zone = begin("user", NULL);
        TracyCLNamedZoneSetEvent(zone->open, gate);
        end(zone);
        open_gate(gate, CL_COMPLETE);
        zones("k", 5);
    }
    SCENARIO(retain_fails) {
        OK(driver->configure("retain_event_fails"));
        zone_with("bad", queue, 2, NULL, NULL)->has_false_times = true;
        OK(driver->configure("retain_event_fails=0"));
        zones("k", 5);
    }
    SCENARIO(stale_times) {
        Queue *gated = new_queue(PROFILING);
        cl_event gate = new_gate();
        zone_gated_after_a_release("gated", gated, gate);
        zones("k", 20);
        finish(queue);
        TracyCLCollect(gpu);
        hold();
        open_gate(gate, CL_COMPLETE);
        finish(gated);
    }
    SCENARIO(failed_with_stale_times) {
        Queue *gated = new_queue(PROFILING);
        cl_event gate = new_gate();
        zone_gated_after_a_release("doomed", gated, gate);
        open_gate(gate, CL_OUT_OF_RESOURCES);
        wait_for(gated);
        zones("k", 20);
    }
    finish(queue);
    TracyCLCollect(gpu);
}
