/* Counts the layer's reallocations, and those that a signal handler could have interrupted. */
#include "fixture.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>

void *__libc_malloc(size_t size);
void *__libc_realloc(void *block, size_t size);

static __thread int all, interruptible, allocations;

void *realloc(void *block, size_t size)
{
    sigset_t blocked;
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    all++;
    interruptible += !sigismember(&blocked, SIGTERM);
    return __libc_realloc(block, size);
}

static __thread int gets_stuck;
static sem_t stuck;

/* Only the layer allocates with signals blocked. */
void *malloc(size_t size)
{
    sigset_t blocked;
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    allocations += sigismember(&blocked, SIGTERM);
    if (gets_stuck && sigismember(&blocked, SIGTERM) && sem_post(&stuck) == 0)
        for (;;) pause();
    return __libc_malloc(size);
}

/* The first call of each further function adds to the thread's figures. */
static void *get_stuck(void *unused)
{
    OK(clFlush(queue));
    gets_stuck = 1;
    for (;;) {
        clRetainKernel(NULL), clRetainProgram(NULL), clRetainContext(NULL), clRetainSampler(NULL);
        clRetainMemObject(NULL), clRetainEvent(NULL), clRetainDevice(NULL), clRetainCommandQueue(NULL);
        clReleaseKernel(NULL), clReleaseProgram(NULL), clReleaseContext(NULL), clReleaseSampler(NULL);
        clReleaseMemObject(NULL), clReleaseEvent(NULL), clReleaseDevice(NULL), clReleaseCommandQueue(NULL);
    }
    return unused;
}

static void run(const char *scenario)
{
    SCENARIO(stuck) {
        pthread_t thread;
        sem_init(&stuck, 0, 0);
        pthread_create(&thread, NULL, get_stuck, NULL);
        sem_wait(&stuck);
        exit(0);
    }
    SCENARIO(waits) {
        /* The first rounds take checkpoints. */
        for (int i = 0; i < 30000; i++) {
            cl_event event;
            if (i == 20000) allocations = 0;
            launch_on(queue, blur, NULL, &event);
            OK(clWaitForEvents(1, &event));
            OK(clReleaseEvent(event));
        }
        printf("%d", allocations);
    }
    SCENARIO(calls) {
        all = interruptible = 0;
        for (int i = 0; i < 5000; i++) OK(clGetPlatformIDs(1, &platform, NULL));
        printf("%d %d", all, interruptible);
    }
}
