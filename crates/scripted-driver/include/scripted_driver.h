/* The scripted driver: an OpenCL ICD for tests. This header is its manual.
 *
 *     cargo build -p tracy-opencl-scripted-driver
 *     OCL_ICD_VENDORS=$PWD/target/debug/libtracy_opencl_scripted_driver.so \
 *         SCRIPTED_DRIVER=ppm=100,offset=1.8e18,audit ./program
 *
 * It runs no kernels. A command's state follows from its script and the host
 * clock, CLOCK_MONOTONIC_RAW. Transfers move their bytes during the enqueue call. A program's
 * kernels are the names after "kernel void" in its source, and a source with "#error" fails to
 * build. Images, samplers, pipes and rectangles answer CL_INVALID_OPERATION, as
 * does clGetDeviceAndHostTimer.
 *
 * Settings and scripts are lists of "key=value" joined by commas. A switch is "key", or "key=0" to
 * turn it off. A TIME is in nanoseconds, or ends in us, ms, s or h. A CODE is negative.
 *
 * SETTINGS, in SCRIPTED_DRIVER only. A bad one is named on stderr, and there is no platform.
 *   devices=N               how many devices, each of 8 compute units (1)
 *   name=TEXT               their name ("Scripted Device")
 *   platform=TEXT, version=TEXT   the platform's name, and the devices' version. With a name that
 *                           begins with AMD, an unfinished command has its QUEUED stamp.
 *   offset=TIME             device clock minus host clock when the driver loads (0)
 *   tick=TIME               stamps are rounded down to a multiple of this (1)
 *   audit, audit=FILE       write the audit's line to stderr, or append it to FILE, after the
 *                           atexit handlers. A forked child writes none.
 *   fast                    for soak tests and benchmarks: commands complete at once, last 10 ns,
 *                           ascend without overlap on each queue, and ignore scripts and wait
 *                           lists. No lock is taken. Dead objects are freed, so using one is
 *                           undefined rather than a fault. Build with --release.
 *
 * SETTINGS, in SCRIPTED_DRIVER or through configure()
 *   ppm=X                   the device clock's rate error from now on, without a jump (0)
 *   duration=TIME           how long a command runs (1us)
 *   enqueue=TIME            how long an enqueue call takes at least (0)
 *   timed_event=TIME        how much longer it takes with an event, on a profiling queue (NVIDIA)
 *   profiling=TIME          how much longer any takes on a profiling queue (PoCL)
 *   processor               a device says that its type is CPU
 *   vendor=N                the devices' vendor id (0). NVIDIA's is 4318.
 *   queued_at=PERCENT       how far into that time QUEUED is stamped (50)
 *   discrete                a device has memory of its own, and a UUID of the bytes 0 to 15
 *   device_sources          a write does not read its source, which only a device may (Intel's USM)
 *   reuse_addresses         a new object takes the address of the latest dead one of its kind
 *   unfinished_times_zero   an unfinished command's times are CL_SUCCESS and 0 (NVIDIA)
 *   unfinished_times_stale  ... or CL_SUCCESS and plausible, from 1 ms before it was enqueued
 *   recycled_times          a blocked or failed command's times are CL_SUCCESS, with QUEUED 0 and
 *                           the START and END of the last event released before it (NVIDIA)
 *   failed_looks_complete   a failed command has status CL_COMPLETE and START 0 (Intel)
 *   queued_when_ready       QUEUED is taken when nothing holds the command back (NVIDIA, behind a user event)
 *   failed_times_zero       a failed command's times are CL_SUCCESS and 0 (Oclgrind)
 *   marker_queued_zero      a marker's QUEUED is 0 (Intel)
 *   needs_flush             nothing starts before its queue is flushed, waited on or released
 *   refuse_profiling        creating a profiling queue gives CL_INVALID_QUEUE_PROPERTIES
 *   queue_creation_fails    creating any queue gives CL_OUT_OF_RESOURCES
 *   retain_event_fails      clRetainEvent gives CL_OUT_OF_RESOURCES
 *   build=TIME              a build's callback comes this long after its call, on a thread of its own
 *   status_flushes          asking an unfinished command's status flushes its queue (AMD, Intel)
 *   asking_calls_back       event callbacks are accepted, and run inside any later question for a
 *                           status or a time (Intel)
 *   asking_blocks           such a question about a running command waits for it (newer rusticl)
 *
 * HABITS of the stamps, set in the same ways. They need an `offset` of 0. This library is also a loader
 * layer: named in OPENCL_LAYERS, it gives a real driver all of these but batch_times. With
 * truth=FILE it writes there the real QUEUED and length of each command whose START is asked.
 *   suspended=TIME          START and END are this much later, for commands from now on (AMD)
 *   early_markers=TIME      a marker's START is this much before its QUEUED (AMD)
 *   untimed_markers         a marker's START and END are 0
 *   queued_offset=TIME      QUEUED is on a clock that is this much ahead
 *   queued_step=TIME        QUEUED is rounded down to a multiple of this (Intel)
 *   late_queued             about one command in four has its QUEUED after its END
 *   start_at_queued         START is QUEUED, and so before the END of the command before (Intel)
 *   constant_times=N        every command's stamps are N, N+1, N+2 and N+3 (older rusticl)
 *   batch_times             the commands before each clFinish share a START and an END (clvk)
 *   stamp_unit=X            stamps count ticks of X nanoseconds (Apple)
 *   child_kernels=TIME      END comes this much early, and COMPLETE is the true end
 *
 * SCRIPT of one command
 *   duration=TIME, enqueue=TIME   as above
 *   delay=TIME              it starts this long after it could
 *   hold=N                  it cannot start before release(N)
 *   fail=CODE               it ends with this status. Commands with it in their wait list fail
 *                           too; those merely behind it in the queue do not.
 *   status_error=CODE       asking for its status gives this error
 *   profiling_error=CODE    asking for its times gives this error
 * These change what it reports, not when it runs:
 *   unset                   all four stamps are 0
 *   reversed                START and END are swapped
 *   absurd                  START and END are just below 2^64
 *   queued=TIME, submit=TIME, start=TIME, end=TIME
 *                           that stamp is this value
 *   queued_shift=TIME, submit_shift=TIME, start_shift=TIME, end_shift=TIME, shift=TIME
 *                           that stamp, or all four, is moved, forwards or back. "end_shift=1h" is
 *                           a command that claims an hour; "queued_shift=-5s" is one stray stamp.
 *
 * AUDIT. The line is "scripted-driver: name=count name=count ...", and count() takes the same names.
 *   faults                  uses, retains and releases of dead handles or handles of another kind,
 *                           and bad text given to this header's functions; each is told on stderr
 *   live                    objects that somebody still has a reference to
 *   live.K, created.K, retains.K, releases.K
 *                           K is device, context, queue, buffer, program, kernel, event or
 *                           allocation (SVM and USM). Only sub-devices are created or live.
 *   calls                   calls into the driver, but for this header's functions
 *   calls.clFlush, ...      calls of one entry point; the line leaves out those never called
 *   queueN.commands         commands enqueued on the Nth queue created, from 0
 *   queueN.flushes          its clFlush calls
 *   queueN.waits            its clFinish calls, blocking commands, and clWaitForEvents calls
 * An event is dead after its last release. A queue lasts until its commands have ended as well, a
 * program as long as its kernels, and a context as long as anything made in it.
 */
#ifndef SCRIPTED_DRIVER_H
#define SCRIPTED_DRIVER_H

#include <CL/cl.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

/* When a command really ran, on the host clock. `start` and `end` are 0 while it waits for a
 * release, a flush or a user event, and may lie in the future after that. */
typedef struct ScriptedTimes {
    cl_ulong queued, start, end;
} ScriptedTimes;

/* Any thread may call these. */
typedef struct ScriptedDriver {
    /* Changes SETTINGS. Bad text gives CL_INVALID_VALUE and a fault. */
    cl_int (*configure)(const char *settings);
    /* Sets the SCRIPT of the next command that this thread enqueues on `queue`, or on any queue if
     * that is NULL. Bad text gives CL_INVALID_VALUE and a fault. */
    cl_int (*script)(cl_command_queue queue, const char *script);
    /* Lets go of the commands now held by "hold=N", and returns how many they were. */
    cl_uint (*release)(cl_uint n);
    /* Makes the device clock jump at a host time, or now if that time has passed. */
    void (*step_clock)(cl_ulong at_host_ns, cl_long by_ns);
    cl_ulong (*host_now)(void);
    /* What the device clock reads at a host time. */
    cl_ulong (*device_time)(cl_ulong host_ns);
    cl_int (*true_times)(cl_event event, ScriptedTimes *times);
    /* One number of the AUDIT. An unknown name gives -1 and a fault. */
    cl_long (*count)(const char *name);
    /* A live queue's "commands", "flushes" or "waits". Anything else gives -1 and a fault. */
    cl_long (*queue_count)(cl_command_queue queue, const char *name);
} ScriptedDriver;

/* The controls, or NULL if `platform` is another driver's. */
static inline const ScriptedDriver *scripted_driver(cl_platform_id platform)
{
    const ScriptedDriver *(*get)(void);
    void *address = clGetExtensionFunctionAddressForPlatform(platform, "clGetControlsSCRIPTED");
    if (!address) return NULL;
    memcpy(&get, &address, sizeof get); /* ISO C has no cast from data to function pointers. */
    return get();
}

#ifdef __cplusplus
}
#endif

#endif
