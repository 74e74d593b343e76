/* Counts the layer's reallocations, and those that a signal handler could have interrupted. */
#include "fixture.h"

#include <signal.h>

void *__libc_realloc(void *block, size_t size);

static __thread int all, interruptible;

void *realloc(void *block, size_t size)
{
    sigset_t blocked;
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    all++;
    interruptible += !sigismember(&blocked, SIGTERM);
    return __libc_realloc(block, size);
}

static void run(const char *scenario)
{
    SCENARIO(calls) {
        all = interruptible = 0;
        for (int i = 0; i < 5000; i++) OK(clGetPlatformIDs(1, &platform, NULL));
        printf("%d %d", all, interruptible);
    }
}
