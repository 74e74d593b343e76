/* A program whose time goes to its own code. */
#include "fixture.h"
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <time.h>

#define APART __attribute__((noipa))

#ifdef UNREADABLE
__attribute__((constructor)) static void hide(void)
{
    CHECK(prctl(PR_SET_DUMPABLE, 0) == 0);
}
#endif

static double seconds_run(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}

APART static void parse_input(double seconds)
{
    volatile long sum = 0;
    for (double end = seconds_run() + seconds; seconds_run() < end;)
        for (int i = 0; i < 3000000; i++) sum += i; // parse
}

APART static void wait_for_frame(void)
{
    char room[2000];
    CHECK(usleep(120000) == 0); // sleep
    __asm__ volatile("" : : "r"(room));
}

static void *help(void *unused)
{
    parse_input(0.3);
    return unused;
}

static void *help_briefly(void *unused)
{
    parse_input(0.005);
    return unused;
}

APART static void load(int file)
{
    static char bytes[1 << 20];
    CHECK(read(file, bytes, sizeof bytes) > 0);
}

APART static void verify(void)
{
    for (volatile int i = 0; i < 100000; i++) {}
}

static void *idle(void *unused)
{
    pause();
    return unused;
}

static void *drain(void *ends)
{
    static char bytes[4096];
    while (read(*(int *)ends, bytes, sizeof bytes) > 0) {}
    return NULL;
}

static void on_signal(int signal)
{
    _exit(100 + signal);
}

static void run(const char *scenario)
{
    pthread_t thread;
    SCENARIO(frames) for (int frame = 0; frame < 4; frame++) {
        complete(blur, 1);
        parse_input(0.2); // frame
        wait_for_frame(); // pace
    }
    SCENARIO(threads) {
        CHECK(pthread_create(&thread, NULL, idle, NULL) == 0);
        complete(blur, 1);
        CHECK(pthread_create(&thread, NULL, help, NULL) == 0);
        CHECK(pthread_join(thread, NULL) == 0); // join
    }
    SCENARIO(brief_threads) for (int i = 0; i < 80; i++) {
        CHECK(pthread_create(&thread, NULL, help_briefly, NULL) == 0);
        CHECK(pthread_join(thread, NULL) == 0);
        complete(blur, 1);
    }
    SCENARIO(system_calls) {
        int file = open("/dev/urandom", O_RDONLY);
        complete(blur, 1);
        for (double end = seconds_run() + 0.7; seconds_run() < end; verify()) load(file);
    }
    SCENARIO(graphics) for (int frame = 0; frame < 5; frame++) {
        int (*swap_buffers)(void) = dlsym(dlopen(arguments[2], RTLD_NOW), "swap_buffers");
        complete(blur, 1);
        CHECK(swap_buffers()); // swap
    }
    /* A ptrace stop makes the first call fail, and the second come up short. */
    SCENARIO(fragile) {
        static char bytes[1 << 18];
        struct epoll_event event;
        int ends[2], set = epoll_create1(0);
        for (int number = 1; number < 32; number++) signal(number, on_signal);
        CHECK(pipe(ends) == 0 && pthread_create(&thread, NULL, drain, ends) == 0);
        for (int i = 0; i < 150; i++) {
            CHECK(epoll_wait(set, &event, 1, 2) == 0); // poll
            CHECK(write(ends[1], bytes, sizeof bytes) == sizeof bytes);
        }
    }
}
