/* Very many zones, and programs that never collect. */
#include "support/fixture.h"

static void gated_zones(long count, cl_event gate)
{
    zone_with("k", queue, 2, NULL, gate);
    zones("k", (int)count - 1);
}

/* Each batch fits in the ring, and leaves its row only because a later command finishes first. */
static void overtaken_zones(int batches, cl_event blocked)
{
    REPEAT(batch, batches) {
        REPEAT(i, 26500) {
            TracyCLZone(gpu, "blocked");
            /* A zone counts once, even if it is collected before it has its event. */
            if (i == 1000) TracyCLCollect(gpu);
            TracyCLZoneSetEvent(blocked);
        }
        awaited_zone("k", 2, NULL);
        while (TracyCLStatistic(TRACY_OPENCL_SHOWN) <= (unsigned)batch) usleep(1000);
    }
}

static cl_uint references_to(cl_event event)
{
    cl_uint count;
    OK(clGetEventInfo(event, CL_EVENT_REFERENCE_COUNT, sizeof count, &count, NULL));
    return count;
}

static _Atomic bool has_input;

static void *await_input(void *nothing)
{
    getchar();
    has_input = true;
    return nothing;
}

void run(void)
{
    SCENARIO(never_collects) REPEAT(round, 2) {
        zones("k", 10);
        finish(queue);
        hold();
    }
    SCENARIO(never_collects_nor_rests) {
        /* The viewer's first zone is what lets it end. */
        pthread_t reader;
        CHECK(pthread_create(&reader, NULL, await_input, NULL) == 0);
        do {
            awaited_zone("k", 20, NULL);
            usleep(2000);
        } while (!has_input);
        CHECK(pthread_join(reader, NULL) == 0);
    }
    SCENARIO(finished) REPEAT(batch, 100) {
        zones("k", 1000);
        finish(queue);
    }
    SCENARIO(blocked) {
        cl_event gate = new_gate();
        gated_zones(argument(), gate);
        TracyCLCollect(gpu);
        hold();
        open_gate(gate, CL_COMPLETE);
    }
    SCENARIO(one_parent) {
        Zone *parent = begin("parent", NULL);
        REPEAT(batch, 50) {
            zones("k", 1000);
            finish(queue);
        }
        end(parent);
    }
    SCENARIO(never_finishing) {
        Queue *other = new_queue(PROFILING);
        gated_zones(argument(), new_gate());
        printf("given_up %" PRIu64 "\n", TracyCLStatistic(TRACY_OPENCL_UNFINISHED));
        zone_with("after", other, 2, NULL, NULL);
        finish(other);
        return;
    }
    SCENARIO(overtaken) {
        cl_event blocked = launch(new_queue(PROFILING), 2, NULL, new_gate());
        cl_uint own = references_to(blocked);
        overtaken_zones(10, blocked);
        while (references_to(blocked) - own > (cl_uint)argument()) usleep(1000);
        printf("kept %u\n", references_to(blocked) - own);
        OK(clReleaseEvent(blocked));
    }
    SCENARIO(names) REPEAT(i, 33000) {
        char name[16];
        snprintf(name, sizeof name, "k%d", i);
        zones(name, 1);
        if (i % 1000 == 0) finish(queue);
    }
    finish(queue);
    TracyCLCollect(gpu);
}
