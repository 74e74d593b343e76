/* Calls from a plugin's constructor, which runs under the dynamic loader's lock. */
#include "support/fixture.h"

#include <dlfcn.h>

static void (*constructor_work)(void);
static _Atomic bool is_constructing, other_is_done;
static _Atomic pid_t other_thread;

void in_constructor(void) { constructor_work(); }

static void load_plugin_that_runs(void (*work)(void))
{
    constructor_work = work;
    CHECK(dlopen(getenv("PLUGIN"), RTLD_NOW));
}

static void create_and_use_a_context(void)
{
    gpu = new_gpu("GPU");
    zones("constructor", 1);
}

void create_first_gpu(void)
{
    SCENARIO(first_context) load_plugin_that_runs(create_and_use_a_context);
    else gpu = new_gpu("GPU");
}

static bool is_asleep(pid_t thread)
{
    char path[64], state = 0;
    snprintf(path, sizeof path, "/proc/self/task/%d/stat", thread);
    FILE *file = fopen(path, "r");
    if (!file) return false;
    bool was_read = fscanf(file, "%*d (%*[^)]) %c", &state) == 1;
    fclose(file);
    return was_read && state == 'S';
}

static void *open_a_first_zone(void *own_queue)
{
    while (!is_constructing) usleep(1000);
    other_thread = gettid();
    zone_with("other", own_queue, 2, NULL, NULL);
    other_is_done = true;
    return NULL;
}

/* The other thread gets as far as it can first: to its end, or to the loader's lock. */
static void open_a_zone_after_the_other_thread(void)
{
    is_constructing = true;
    while (!other_is_done && !(other_thread && is_asleep(other_thread))) usleep(1000);
    zones("constructor", 1);
}

static void exit_with_three(void) { exit(3); }

void run(void)
{
    SCENARIO(first_context) zones("after", 1);
    SCENARIO(beside_a_first_zone) {
        pthread_t thread;
        Queue *other = new_queue(PROFILING);
        CHECK(pthread_create(&thread, NULL, open_a_first_zone, other) == 0);
        load_plugin_that_runs(open_a_zone_after_the_other_thread);
        CHECK(pthread_join(thread, NULL) == 0);
        finish(other);
    }
    SCENARIO(exit) {
        zones("k", 1);
        finish(queue);
        hold();
        load_plugin_that_runs(exit_with_three);
    }
    finish(queue);
}
