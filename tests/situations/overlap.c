/* Commands that are blocked, overlap, or run long. */
#include "support/fixture.h"

static void overlapping(Queue *on, int count, long microseconds, cl_event gate)
{
    REPEAT(i, count) {
        char name[16];
        snprintf(name, sizeof name, "k%d", i);
        zone_with(name, on, microseconds, NULL, gate);
    }
}

void run(void)
{
    Queue *other = new_queue(PROFILING);
    SCENARIO(blocked) {
        cl_event gate = new_gate();
        zone_with("blocked", other, 20, NULL, gate);
        zones("k", 100);
        finish(queue);
        hold();
        open_gate(gate, CL_COMPLETE);
        finish(other);
        hold();
    }
    SCENARIO(blocked_for_ever) {
        zone_with("blocked", other, 20, NULL, new_gate());
        zones("k", 100);
    }
    SCENARIO(blocked_at_both_ends) {
        cl_event gate = new_gate();
        zone_with("blocked", other, 20, NULL, gate);
        zones("k", 100);
        zone_with("blocked", other, 20, NULL, gate);
        finish(queue);
        hold();
    }
    SCENARIO(blocked_child) {
        cl_event gate = new_gate();
        Zone *frame = begin("frame", NULL), *blocked = begin("blocked", frame);
        give(blocked, launch(other, 20, NULL, gate));
        end(blocked);
        Zone *quick = begin("quick", frame);
        give(quick, launch(queue, 20, NULL, NULL));
        end(quick);
        end(frame);
        finish(queue);
        hold();
        open_gate(gate, CL_COMPLETE);
        finish(other);
    }
    SCENARIO(two_queues) {
        calibrate();
        cl_event gate = new_gate();
        REPEAT(i, 20) {
            zone_with("a", queue, 2000, NULL, gate);
            zone_with("b", other, 2000, NULL, gate);
        }
        open_gate(gate, CL_COMPLETE);
        flush(queue);
        finish(other);
    }
    SCENARIO(out_of_order) {
        Queue *unordered = new_queue(OUT_OF_ORDER);
        calibrate();
        cl_event gate = new_gate();
        overlapping(unordered, (int)argument(), 2000, gate);
        open_gate(gate, CL_COMPLETE);
        finish(unordered);
    }
    SCENARIO(three_seconds) {
        calibrate();
        REPEAT(i, 10) awaited_zone("short", 20, NULL);
        zone_with("long", other, 3000000, NULL, NULL);
        flush(other);
        REPEAT(i, 100) {
            awaited_zone("short", 20, NULL);
            TracyCLCollect(gpu);
            usleep(28000);
        }
        finish(other);
        TracyCLCollect(gpu);
        REPEAT(i, 10) awaited_zone("short", 20, NULL);
    }
    SCENARIO(an_hour) {
        zone_with("long", other, 3600000000, NULL, NULL);
        REPEAT(i, 20) {
            awaited_zone("short", 20, NULL);
            TracyCLCollect(gpu);
            usleep(argument());
        }
        if (argument() >= 100000000) finish(other);
    }
    finish(queue);
}
