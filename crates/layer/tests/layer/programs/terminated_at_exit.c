/* Gets SIGTERM on the thread that finishes the outputs, as a worker of a pool may. */
#include "fixture.h"

#include <fcntl.h>
#include <signal.h>

static __thread int is_exiting;

/* The layer's last checkpoint gets its name so. */
int rename(const char *from, const char *to)
{
    if (is_exiting) raise(SIGTERM);
    return renameat(AT_FDCWD, from, AT_FDCWD, to);
}

static void run(const char *scenario)
{
    SCENARIO(exit) {
        for (int i = 0; i < 10; i++) complete(blur, 1);
        is_exiting = 1;
    }
}
