/* Contexts, modules and processes that end with zones under way. */
#include "support/fixture.h"

#ifdef _WIN32
#include <windows.h>
#define dlopen(path, flags) LoadLibraryA(path)
#define dlsym(module, name) (void *)GetProcAddress(module, name)
#define unload(module, path) (FreeLibrary(module) && !GetModuleHandleA(path))
#else
#include <dlfcn.h>
#include <sys/wait.h>
#define unload(module, path) (dlclose(module) == 0 && !dlopen(path, RTLD_NOW | RTLD_NOLOAD))
#endif

static _Atomic long submitted;

static cl_event launch_short(void) { return launch(queue, 2, NULL, NULL); }

static void finished_and_blocked(void)
{
    zones("k", 100);
    finish(queue);
    Queue *other = new_queue(PROFILING);
    cl_event gate = new_gate();
    REPEAT(i, 3) zone_with("blocked", other, 2, NULL, gate);
}

static Zone *open_zones(void)
{
    Zone *outer = begin("outer", NULL), *inner = begin("inner", outer);
    give(inner, launch_short());
    finish(queue);
    return inner;
}

static void *submit_for_ever(void *own)
{
    for (long count = 1;; count++, submitted++) {
        TracyCLZone(gpu, "k");
        cl_event event = launch(own, 1, NULL, NULL);
        TracyCLZoneSetEvent(event);
        OK(clReleaseEvent(event));
        if (count % 20) continue;
        wait_for(own);
        TracyCLCollect(gpu);
        usleep(200);
    }
    return NULL;
}

#ifndef _WIN32
static void use_everything_in_a_child(Zone *open)
{
    cl_long calls = driver ? driver->count("calls") : 0;
    {
        TracyCLZone(gpu, "in the child");
    }
    end(open);
    TracyCLContextName(gpu, "child", 5);
    TracyCLCollect(gpu);
    CHECK(!TracyCLContext(context, device));
    TracyCLDestroy(gpu);
    if (!driver) _exit(0); /* A real driver's exit handlers wait for threads that the child lacks. */
    CHECK(driver->count("calls") == calls);
    exit(0);
}
#endif

void run(void)
{
    SCENARIO(destroy) finished_and_blocked();
    SCENARIO(exit) {
        finished_and_blocked();
        print_ledger();
        printf("gates stay shut\n");
        exit(0);
    }
    SCENARIO(destroy_in_zone) {
        Zone *inner = open_zones();
        destroy_gpu();
        /* The next context takes over what the old one's zones point to. */
        gpu = new_gpu("GPU");
        Zone *next = begin("next", NULL);
        cl_event event = launch_short();
        TracyCLNamedZoneSetEvent(inner->open, event);
        end(inner);
        end(inner->parent);
        give(next, event);
        end(next);
        finish(queue);
    }
    SCENARIO(exit_in_zone) {
        open_zones();
        print_ledger();
        exit(0);
    }
    SCENARIO(exit_among_threads) {
        pthread_t thread;
        REPEAT(i, 3) CHECK(pthread_create(&thread, NULL, submit_for_ever, new_queue(PROFILING)) == 0);
        while (submitted < 2000) usleep(1000);
        printf("others_run_on %ld\n", submitted);
        exit(0);
    }
    SCENARIO(main_thread_ends) {
        zones("k", 100);
        finish(queue);
        print_ledger();
        pthread_exit(NULL);
    }
#ifndef _WIN32
    SCENARIO(fork) {
        int status;
        zones("before", 10);
        Zone *open = begin("across", NULL);
        give(open, launch_short());
        fflush(stdout);
        pid_t child = fork();
        if (child == 0) use_everything_in_a_child(open);
        CHECK(waitpid(child, &status, 0) == child && status == 0);
        end(open);
        zones("after", 10);
        finish(queue);
    }
#endif
    SCENARIO(unload) {
        void *plugin = dlopen(getenv("PLUGIN"), RTLD_NOW);
        CHECK(plugin);
        void (*trace)(TracyCLCtx, cl_event (*)(void)) = dlsym(plugin, "trace_in_plugin");
        trace(gpu, launch_short);
        CHECK(unload(plugin, getenv("PLUGIN")));
        hold();
        zones("k", 1);
        finish(queue);
    }
}
