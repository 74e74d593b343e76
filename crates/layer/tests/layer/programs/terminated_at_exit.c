/* Gets SIGTERM on the thread that is exiting, as a worker of a pool may. */
#include "fixture.h"

#include <signal.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static __thread int is_exiting;

/* The layer reads the clock as it waits for its last work. */
int clock_gettime(clockid_t clock, struct timespec *time)
{
    if (is_exiting) is_exiting = 0, raise(SIGTERM);
    return (int)syscall(SYS_clock_gettime, clock, time);
}

static void run(const char *scenario)
{
    SCENARIO(exit) {
        for (int i = 0; i < 10; i++) complete(blur, 1);
        is_exiting = 1;
    }
}
