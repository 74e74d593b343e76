#include "fixture.h"

#include <time.h>

#ifdef _WIN32
#include <fcntl.h>
#include <windows.h>
#define CLOCK_MONOTONIC_RAW CLOCK_MONOTONIC
#define gettid GetCurrentThreadId
#endif

enum { MAX_GATES = 16 };

const ScriptedDriver *driver;
cl_device_id device;
cl_context context;
Queue *queue;
TracyCLCtx gpu;

static char **arguments;
static bool scenario_ran;
static pid_t first_process;
static pthread_mutex_t fixture_lock = PTHREAD_MUTEX_INITIALIZER;
static Queue *all_queues;
static cl_event gates[MAX_GATES];
static bool is_open[MAX_GATES];
static int gate_count;
static cl_program program;
static cl_kernel kernel;
static cl_mem buffer;
static double rounds_per_microsecond = 1;

void fail(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: %s\n", file, line, condition);
    _exit(1);
}

bool is_scenario(const char *name) { return strcmp(arguments[1], name) == 0 && (scenario_ran = true); }

long argument(void)
{
    CHECK(arguments[2]);
    return atol(arguments[2]);
}

cl_ulong host_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_RAW, &now);
    return (cl_ulong)now.tv_sec * 1000000000 + (cl_ulong)now.tv_nsec;
}

void hold(void)
{
    static int count;
    char line[16];
    printf("held %d\n", ++count);
    fflush(stdout);
    CHECK(fgets(line, sizeof line, stdin));
}

TracyCLCtx new_gpu(const char *name)
{
    TracyCLCtx made = TracyCLContext(context, device);
    CHECK(made);
    if (name) TracyCLContextName(made, name, strlen(name));
    return made;
}

__attribute__((weak)) void create_first_gpu(void) { gpu = new_gpu("GPU"); }

void destroy_gpu(void)
{
    TracyCLDestroy(gpu);
    gpu = NULL;
}

typedef struct Worker {
    pthread_t thread;
    void (*work)(int);
    int index;
} Worker;

static void *start_worker(void *worker)
{
    ((Worker *)worker)->work(((Worker *)worker)->index);
    return NULL;
}

void in_threads(int count, void (*work)(int))
{
    Worker *workers = calloc((size_t)count, sizeof *workers);
    REPEAT(i, count) {
        workers[i] = (Worker){.work = work, .index = i};
        CHECK(pthread_create(&workers[i].thread, NULL, start_worker, &workers[i]) == 0);
    }
    REPEAT(i, count) CHECK(pthread_join(workers[i].thread, NULL) == 0);
    free(workers);
}

Queue *new_queue(cl_command_queue_properties properties)
{
    Queue *made = calloc(1, sizeof *made);
    made->handle = clCreateCommandQueue(context, device, properties, NULL);
    CHECK(made->handle);
    pthread_mutex_lock(&fixture_lock);
    made->next = all_queues;
    all_queues = made;
    pthread_mutex_unlock(&fixture_lock);
    return made;
}

static cl_event enqueue(Queue *on, cl_event after)
{
    size_t size = 1;
    cl_event event;
    OK(clEnqueueNDRangeKernel(on->handle, kernel, 1, NULL, &size, NULL, after ? 1 : 0, after ? &after : NULL, &event));
    on->commands++;
    return event;
}

cl_event launch(Queue *on, long microseconds, const char *script, cl_event after)
{
    static cl_ulong last_rounds;
    if (driver) {
        char text[200];
        snprintf(text, sizeof text, "duration=%ldus%s%s", microseconds, script ? "," : "", script ? script : "");
        OK(driver->script(on->handle, text));
        return enqueue(on, after);
    }
    CHECK(!script);
    cl_ulong rounds = 1 + (cl_ulong)((double)microseconds * rounds_per_microsecond);
    pthread_mutex_lock(&fixture_lock);
    if (rounds != last_rounds) OK(clSetKernelArg(kernel, 1, sizeof rounds, &rounds));
    last_rounds = rounds;
    cl_event event = enqueue(on, after);
    pthread_mutex_unlock(&fixture_lock);
    return event;
}

static cl_ulong time_a_kernel(long microseconds)
{
    cl_ulong began = host_now();
    OK(clReleaseEvent(launch(queue, microseconds, NULL, NULL)));
    wait_for(queue);
    return host_now() - began;
}

void calibrate(void)
{
    if (driver) return;
    cl_ulong quickest;
    for (long rounds = 1000;; rounds *= 2) {
        quickest = CL_ULONG_MAX;
        REPEAT(i, 3) {
            cl_ulong took = time_a_kernel(rounds);
            if (took < quickest) quickest = took;
        }
        if (quickest < 20000000) continue;
        rounds_per_microsecond = (double)rounds * 1000 / (double)quickest;
        return;
    }
}

void flush(Queue *on)
{
    on->flushes++;
    OK(clFlush(on->handle));
}

/* It gives an error after a failed command, on some drivers. */
void wait_for(Queue *on)
{
    on->waits++;
    clFinish(on->handle);
}

void finish(Queue *on)
{
    wait_for(on);
    account_for_finished();
}

cl_int status_of(cl_event event)
{
    cl_int status;
    cl_int error = clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    return error == CL_SUCCESS ? status : error;
}

cl_event new_gate(void)
{
    CHECK(gate_count < MAX_GATES);
    gates[gate_count] = clCreateUserEvent(context, NULL);
    CHECK(gates[gate_count]);
    return gates[gate_count++];
}

void open_gate(cl_event gate, cl_int status)
{
    REPEAT(i, gate_count) is_open[i] |= gates[i] == gate;
    OK(clSetUserEventStatus(gate, status));
}

static void print_statistics(void)
{
    if (getpid() != first_process) return;
    printf("statistics");
    for (unsigned which = TRACY_OPENCL_SHOWN; which <= TRACY_OPENCL_RENAMED; which++)
        printf(" %" PRIu64, TracyCLStatistic(which));
    printf("\n");
}

static void set_up(void)
{
    const char *source = "kernel void spin(global uint *out, ulong rounds) {\n"
                         "    uint x = 1;\n"
                         "    for (ulong i = 0; i < rounds; i++) x = (x ^ x >> 7) * 2654435761u + 1;\n"
                         "    *out = x;\n"
                         "}";
    cl_platform_id platform;
    char name[256];
    OK(clGetPlatformIDs(1, &platform, NULL));
    if (getenv("SCRIPTED_DRIVER")) CHECK(driver = scripted_driver(platform));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    OK(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL));
    printf("device %s\n", name);
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = new_queue(PROFILING);
    program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    kernel = clCreateKernel(program, "spin", NULL);
    buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof(cl_uint), NULL, NULL);
    OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    /* A driver may compile the kernel at its first launch. */
    time_a_kernel(1);
}

static void tear_down(void)
{
    REPEAT(i, gate_count) if (!is_open[i]) open_gate(gates[i], CL_COMPLETE);
    for (Queue *each = all_queues; each; each = each->next) {
        if (driver) {
            CHECK(driver->queue_count(each->handle, "commands") == each->commands);
            CHECK(driver->queue_count(each->handle, "flushes") == each->flushes);
            CHECK(driver->queue_count(each->handle, "waits") == each->waits);
        } else {
            wait_for(each);
        }
        OK(clReleaseCommandQueue(each->handle));
    }
    REPEAT(i, gate_count) OK(clReleaseEvent(gates[i]));
    OK(clReleaseMemObject(buffer));
    OK(clReleaseKernel(kernel));
    OK(clReleaseProgram(program));
    OK(clReleaseContext(context));
}

int main(int argc, char **argv)
{
    CHECK(argc >= 2);
    arguments = argv;
#ifdef _WIN32
    _setmode(_fileno(stdout), _O_BINARY);
#endif
    first_process = getpid();
    printf("main_thread %ld\n", (long)gettid());
    /* Registered first, it runs after the library's own handler. */
    atexit(print_statistics);
    set_up();
    create_first_gpu();
    run();
    CHECK(scenario_ran);
    destroy_gpu();
    print_ledger();
    tear_down();
    return 0;
}
