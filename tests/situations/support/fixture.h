/* What every scenario shares: one device, a kernel of any length, and a ledger of what the driver
 * itself says of each zone. A program defines run(), and is told its scenario as an argument.
 *
 * On the scripted driver the fixture also checks that nobody else used the program's queues.
 */
#ifndef FIXTURE_H
#define FIXTURE_H

#define _GNU_SOURCE
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <TracyOpenCL.h>
#include <inttypes.h>
#include <pthread.h>
#include <scripted_driver.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))
#define OK(call) CHECK((call) == CL_SUCCESS)
#define SCENARIO(name) if (is_scenario(#name))
#define REPEAT(index, count) for (int index = 0; index < (count); index++)
#define PROFILING CL_QUEUE_PROFILING_ENABLE
#define OUT_OF_ORDER (PROFILING | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)

typedef struct Queue {
    cl_command_queue handle;
    _Atomic long commands, flushes, waits;
    struct Queue *next;
} Queue;

typedef struct Zone {
    TracyCLOpenZone open;
    char name[40];
    /* Host times around the call that began it. */
    cl_ulong before, after;
    /* The driver's stamps over all its finished commands, and the host time of the start. */
    cl_ulong start, end, true_start;
    /* The same stamps, without its children's commands. */
    cl_ulong own_start, own_end;
    /* Set it where the script falsifies the stamps. */
    bool has_false_times;
    struct Zone *parent, *next;
} Zone;

/* Null on a real driver. */
extern const ScriptedDriver *driver;
extern cl_device_id device;
extern cl_context context;
extern Queue *queue;
/* Named "GPU". */
extern TracyCLCtx gpu;

void run(void);
/* Sets `gpu` before run(). A program may define its own. */
void create_first_gpu(void);

_Noreturn void fail(const char *file, int line, const char *condition);
bool is_scenario(const char *name);
/* The number given after the scenario's name. */
long argument(void);
cl_ulong host_now(void);
/* Prints "held N", counting from 1, and waits for a line on stdin. */
void hold(void);

TracyCLCtx new_gpu(const char *name);
void destroy_gpu(void);
void in_threads(int count, void (*work)(int index));

Queue *new_queue(cl_command_queue_properties properties);
/* A kernel of about that length. Only the scripted driver takes a `script`. Either may be null. */
cl_event launch(Queue *on, long microseconds, const char *script, cl_event after);
/* Has a real driver's kernels last as long as they are asked to, rather than a moment. */
void calibrate(void);
void flush(Queue *on);
/* Waits, and does nothing else. */
void wait_for(Queue *on);
/* Waits, then enters the finished commands in the ledger and releases their events. */
void finish(Queue *on);
cl_int status_of(cl_event event);

/* A user event. The fixture completes it at the end, unless it was opened. */
cl_event new_gate(void);
void open_gate(cl_event gate, cl_int status);

Zone *begin(const char *name, Zone *parent);
/* Takes over the caller's reference. */
void give(Zone *zone, cl_event event);
void end(Zone *zone);
/* One zone around one kernel. */
Zone *zone_with(const char *name, Queue *on, long microseconds, const char *script, cl_event after);
/* That many zones, each around a short kernel on `queue`. */
void zones(const char *name, int count);
/* A zone that lasts from just before its enqueue call until just after the wait for it. */
Zone *awaited_zone(const char *name, long microseconds, const char *script);

void account_for_finished(void);
/* Prints the ledger and releases its events. The fixture does so when run() returns. */
void print_ledger(void);

#endif
