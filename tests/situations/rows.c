/* Which rows threads and contexts get, and what they are called. */
#include "support/fixture.h"

static pthread_barrier_t all_are_here;

static void frames_on_a_shared_context(int index)
{
    char frame_name[16], kernel_name[16];
    snprintf(frame_name, sizeof frame_name, "frame%d", index);
    snprintf(kernel_name, sizeof kernel_name, "k%d", index);
    Queue *own = new_queue(PROFILING);
    pthread_barrier_wait(&all_are_here);
    REPEAT(i, 500) {
        Zone *frame = begin(frame_name, NULL), *kernel = begin(kernel_name, frame);
        give(kernel, launch(own, 2, NULL, NULL));
        end(kernel);
        end(frame);
        if (i % 50 == 49) finish(own);
        if (i % 10 == 9) TracyCLCollect(gpu);
    }
}

static void one_zone(int index)
{
    (void)index;
    zones("k", 1);
}

static void one_zone_while_all_live(int index)
{
    char name[16];
    snprintf(name, sizeof name, "k%d", index);
    zones(name, 1);
    pthread_barrier_wait(&all_are_here);
}

static void zones_in_turn(int index)
{
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
    char name[16];
    snprintf(name, sizeof name, "k%d", index);
    REPEAT(round, 30) {
        pthread_mutex_lock(&turn);
        awaited_zone(name, 2, NULL);
        pthread_mutex_unlock(&turn);
        /* Spreads the rounds over several background passes. */
        usleep(20000);
        pthread_barrier_wait(&all_are_here);
    }
}

static void replace_gpu(const char *name)
{
    finish(queue);
    destroy_gpu();
    gpu = new_gpu(name);
}

/* Leaves the context "GPU 144", whose threads get no row. */
static void use_up_the_rows_for_threads(void)
{
    REPEAT(i, 145) {
        char name[16];
        snprintf(name, sizeof name, "GPU %d", i);
        replace_gpu(name);
        zones("k", i < 144);
    }
}

void run(void)
{
    SCENARIO(shared_context) {
        pthread_barrier_init(&all_are_here, NULL, 4);
        in_threads(4, frames_on_a_shared_context);
    }
    SCENARIO(passing_threads) REPEAT(i, argument()) {
        in_threads(1, one_zone);
        if (i % 100 == 0) finish(queue);
    }
    SCENARIO(live_threads) {
        pthread_barrier_init(&all_are_here, NULL, 200);
        in_threads(200, one_zone_while_all_live);
    }
    SCENARIO(live_threads_in_turn) {
        pthread_barrier_init(&all_are_here, NULL, 256);
        in_threads(256, zones_in_turn);
    }
    SCENARIO(contexts) REPEAT(i, 300) {
        replace_gpu("GPU");
        zones("k", 2);
    }
    SCENARIO(named_contexts) REPEAT(i, 300) {
        char name[16];
        snprintf(name, sizeof name, "GPU %d", i);
        replace_gpu(name);
        zones("k", 2);
    }
    SCENARIO(faults_without_a_row) {
        use_up_the_rows_for_threads();
        cl_event gate = new_gate();
        Zone *zone = begin("user", NULL);
        TracyCLNamedZoneSetEvent(zone->open, gate);
        end(zone);
        open_gate(gate, CL_COMPLETE);
        end(begin("empty", NULL));
    }
    SCENARIO(long_parent_without_a_row) {
        use_up_the_rows_for_threads();
        Zone *parent = begin("parent", NULL);
        awaited_zone("early", 2, NULL);
        hold();
        awaited_zone("late", 2, NULL);
        end(parent);
    }
    SCENARIO(unnamed) {
        replace_gpu(NULL);
        zones("k", 2);
    }
    SCENARIO(renamed) {
        zones("before", 2);
        TracyCLContextName(gpu, "Renamed, and more", 7);
        zones("after", 2);
    }
    SCENARIO(renamed_on_a_reused_row) {
        zones("first", 1);
        replace_gpu("GPU");
        zones("before", 1);
        TracyCLContextName(gpu, "Renamed", 7);
        zones("after", 1);
    }
    SCENARIO(renamed_inside_a_zone) {
        zones("first", 1);
        replace_gpu("GPU");
        Zone *parent = begin("parent", NULL);
        TracyCLContextName(gpu, "Renamed", 7);
        Zone *child = begin("child", parent);
        give(child, launch(queue, 2, NULL, NULL));
        end(child);
        end(parent);
        zones("after", 1);
    }
    finish(queue);
}
