/* A driver call that does not return until the program lets it. */

/* Contexts that are created in this file ask for times through the function below. */
#define clGetEventProfilingInfo get_times_or_stick
#include "support/fixture.h"
#undef clGetEventProfilingInfo

extern __typeof__(get_times_or_stick) clGetEventProfilingInfo;

static _Atomic(cl_event) sticky_event;
static _Atomic bool is_stuck;

cl_int get_times_or_stick(cl_event event, cl_profiling_info which, size_t size, void *value, size_t *full_size)
{
    while (event == sticky_event) {
        is_stuck = true;
        usleep(1000);
    }
    return clGetEventProfilingInfo(event, which, size, value, full_size);
}

void create_first_gpu(void)
{
    CHECK(gpu = TracyCLContext(context, device));
    TracyCLContextName(gpu, "GPU", 3);
}

void run(void)
{
    SCENARIO(destroy) {
        Zone *blocked = begin("blocked", NULL);
        cl_event event = launch(new_queue(PROFILING), 2, NULL, new_gate());
        give(blocked, event);
        end(blocked);
        sticky_event = event;
        while (!is_stuck) usleep(1000);
        zones("k", 10);
        finish(queue);
        destroy_gpu();
        printf("shown_while_stuck %lu\n", TracyCLStatistic(TRACY_OPENCL_SHOWN));
        sticky_event = NULL;
        hold();
    }
}
