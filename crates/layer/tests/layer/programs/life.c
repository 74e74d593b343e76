/* The ways in which a process goes on, and ends. */
#include "fixture.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

static void *wait_for_ever(void *unused)
{
    launch_blocked(sharpen, NULL);
    clFinish(queue);
    return unused;
}

static void *call_for_ever(void *unused)
{
    for (;;) complete(sharpen, 10);
    return unused;
}

static void exit_beside(void *(*work)(void *))
{
    cl_long waits = driver->count("calls.clFinish");
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    while (driver->count("calls.clFinish") == waits) usleep(1000);
    puts("exiting");
    exit(0);
}

static void expect_success(pid_t child)
{
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static void call_once_more(void) { clGetPlatformIDs(1, &platform, NULL); }

static void exit_with_7(int unused)
{
    (void)unused;
    exit(7);
}

static void print_network_sockets(const char *who)
{
    int count = 0, family;
    for (int i = 3; i < 1024; i++)
        count += !getsockopt(i, SOL_SOCKET, SO_DOMAIN, &family, &(socklen_t){sizeof family}) && family == AF_INET;
    printf("%s %d\n", who, count);
}

static pthread_t main_thread;

static void *work_later(void *unused)
{
    pthread_join(main_thread, NULL);
    /* Long enough for the layer to look for the program's last thread. No result depends on it. */
    usleep(300000);
    complete(sharpen, 3);
    return unused;
}

static void *interrupt_enqueue(void *unused)
{
    while (driver->count("calls.clEnqueueNDRangeKernel") == 10) usleep(1000);
    pthread_kill(main_thread, SIGALRM);
    return unused;
}

static void run(const char *scenario)
{
    complete(blur, 10);
    SCENARIO(plain) {}
    SCENARIO(fork_after_counting) {}
    /* Prints by how many KiB it grew. */
    SCENARIO(flood) {
        struct rusage before, after;
        converse("ready");
        getrusage(RUSAGE_SELF, &before);
        for (int i = 0; i < 15000; i++) {
            for (int k = 0; k < 200; k++) with_buffer(blur);
            complete(sharpen, 100);
        }
        getrusage(RUSAGE_SELF, &after);
        printf("grew %ld\n", after.ru_maxrss - before.ru_maxrss);
        converse("flooded");
        complete(blur, 5);
    }
    SCENARIO(plugin) CHECK(dlopen(arguments[2], RTLD_NOW));
    SCENARIO(exit_without_waiting) {
        launch_blocked(sharpen, NULL);
        launch(sharpen, 4);
        exit(0);
    }
    SCENARIO(exit_beside_a_wait) exit_beside(wait_for_ever);
    SCENARIO(exit_beside_a_loop) exit_beside(call_for_ever);
    SCENARIO(exit_beside_a_wait_after_much) {
        converse("ready");
        for (int i = 0; i < 200; i++) complete(sharpen, 100);
        exit_beside(wait_for_ever);
    }
    SCENARIO(fork) {
        pid_t child = fork();
        if (child == 0) {
            if (driver) complete(sharpen, 2);
            exit(0);
        }
        expect_success(child);
        complete(blur, 5);
    }
    SCENARIO(exec) {
        complete(sharpen, 1);
        converse("ready");
        execl(arguments[0], arguments[0], "plain", NULL);
    }
    SCENARIO(spawn) {
        pid_t child = fork();
        if (child == 0) execl(arguments[0], arguments[0], "plain", NULL);
        expect_success(child);
        complete(blur, 5);
    }
    SCENARIO(sleep) {
        puts("ready");
        for (;;) pause();
    }
    SCENARIO(wait) {
        launch_blocked(sharpen, NULL);
        puts("ready");
        clFinish(queue);
    }
    SCENARIO(loop) {
        complete(sharpen, 1);
        puts("ready");
        call_for_ever(NULL);
    }
    SCENARIO(own_handler) {
        atexit(call_once_more);
        signal(SIGTERM, exit_with_7);
        puts("ready");
        for (;;) clGetPlatformIDs(1, &platform, NULL);
    }
    SCENARIO(crash) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        converse("ready");
        OK(clFlush(queue));
        raise(SIGSEGV);
    }
    SCENARIO(sockets_in_a_child) {
        print_network_sockets("parent");
        pid_t child = fork();
        if (child == 0) print_network_sockets("child"), _exit(0);
        expect_success(child);
        complete(blur, 5);
    }
    SCENARIO(worker) {
        complete(sharpen, 1000);
        _exit(0);
    }
    SCENARIO(worker_that_ends) {
        usleep(1000);
        complete(sharpen, 1000);
    }
    SCENARIO(abrupt) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        launch(sharpen, 777);
        OK(clFlush(queue));
        if (strcmp(arguments[2], "kill") == 0) raise(SIGKILL);
        if (strcmp(arguments[2], "abort") == 0) abort();
        if (strcmp(arguments[2], "exec") == 0) execlp("true", "true", NULL);
        _exit(0);
    }
    SCENARIO(steady) for (int i = 0; i < 10000; i++) {
        cl_event event;
        launch_on(queue, with_buffer(blur), NULL, &event);
        launch(sharpen, 1);
        OK(clWaitForEvents(1, &event));
        OK(clReleaseEvent(event));
        OK(clFinish(queue));
    }
    SCENARIO(main_thread_ends) {
        pthread_t thread;
        main_thread = pthread_self();
        pthread_create(&thread, NULL, work_later, NULL);
        pthread_exit(NULL);
    }
    SCENARIO(exit_in_enqueue) {
        pthread_t thread;
        OK(driver->configure("enqueue=100s"));
        signal(SIGALRM, exit_with_7);
        main_thread = pthread_self();
        pthread_create(&thread, NULL, interrupt_enqueue, NULL);
        launch(sharpen, 1);
    }
    SCENARIO(close_descriptors) {
        converse("ready");
        for (int i = 3; i < 1024; i++) close(i);
        for (int i = 0; i < 20; i++) CHECK(open("data", O_WRONLY | O_CREAT | O_APPEND, 0600) >= 0);
        complete(sharpen, 3);
        usleep(300000);
    }
    /* It gives up all that it can. */
    SCENARIO(daemon) {
        for (int i = 3; i < 1024; i++) close(i);
        CHECK(chdir("/") == 0 && setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0}) == 0);
        CHECK(geteuid() != 0 || (setgid(65534) == 0 && setuid(65534) == 0));
        for (int i = 0; i < 1000; i++) complete(sharpen, 1);
    }
    SCENARIO(no_children) {
        sigset_t pending;
        CHECK(wait(NULL) == -1 && sigpending(&pending) == 0 && !sigismember(&pending, SIGCHLD));
    }
    /* Each further argument is a plugin, which takes the place of the one before. */
    SCENARIO(reload) for (char **next = arguments + 2; *next; next++) {
        CHECK(rename(*next, "plugin.so") == 0);
        void *plugin = dlopen("./plugin.so", RTLD_NOW);
        ((int (*)(cl_command_queue))dlsym(plugin, "flush"))(queue);
        CHECK(dlclose(plugin) == 0);
        converse("flushed");
    }
    SCENARIO(from_device_memory) {
        void *unreadable = mmap(NULL, BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        OK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, BYTES, unreadable, 0, NULL, NULL));
    }
    SCENARIO(two_queues_then_kill) {
        cl_event events[2];
        launch_on(clCreateCommandQueue(context, device, 0, NULL), sharpen, NULL, events);
        launch_on(queue, sharpen, NULL, events + 1);
        OK(clWaitForEvents(2, events));
        raise(SIGKILL);
    }
    /* Its records take 400 MB. */
    SCENARIO(long_records) {
        static char options[200000];
        memset(options, ' ', sizeof options - 1);
        converse("ready");
        for (int i = 0; i < 2000; i++) clBuildProgram(NULL, 0, NULL, options, NULL, NULL);
        converse("flooded");
    }
    SCENARIO(no_waits) {
        launch(sharpen, 300000);
        OK(clFinish(queue));
    }
    SCENARIO(print) {
        puts("a line of the program's own");
        complete(sharpen, 1);
    }
    /* A round for each line on stdin. */
    SCENARIO(rounds) {
        char line[32] = "ready";
        for (int round = 1; converse(line); round++) {
            complete(sharpen, 20);
            sprintf(line, "round %d", round);
        }
    }
    /* Works until a line comes. */
    SCENARIO(busy) {
        pthread_t thread;
        pthread_create(&thread, NULL, call_for_ever, NULL);
        converse("ready");
        exit(0);
    }
    /* Prints by how many KiB it grew once it was warm. It never waits. */
    SCENARIO(long_run) {
        struct rusage warm, end;
        launch(sharpen, 200000);
        getrusage(RUSAGE_SELF, &warm);
        launch(sharpen, 4000000);
        getrusage(RUSAGE_SELF, &end);
        printf("%ld\n", end.ru_maxrss - warm.ru_maxrss);
    }
    SCENARIO(late_work) {
        sleep(5);
        complete(sharpen, 3);
    }
}
