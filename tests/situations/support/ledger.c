/* Zones, and the driver's own account of their commands. */
#include "fixture.h"

typedef struct Command {
    cl_event event;
    Zone *zone;
    struct Command *next;
} Command;

static pthread_mutex_t ledger_lock = PTHREAD_MUTEX_INITIALIZER;
static Zone *all_zones;
static Command *pending;

Zone *begin(const char *name, Zone *parent)
{
    Zone *zone = calloc(1, sizeof *zone);
    snprintf(zone->name, sizeof zone->name, "%s", name);
    zone->parent = parent;
    pthread_mutex_lock(&ledger_lock);
    zone->next = all_zones;
    all_zones = zone;
    pthread_mutex_unlock(&ledger_lock);

    zone->before = host_now();
    TracyCLZoneBeginTransient(gpu, open, name, 1);
    zone->after = host_now();
    zone->open = open;
    return zone;
}

static void enter(Zone *zone, cl_event event)
{
    Command *command = malloc(sizeof *command);
    pthread_mutex_lock(&ledger_lock);
    *command = (Command){event, zone, pending};
    pending = command;
    pthread_mutex_unlock(&ledger_lock);
}

void give(Zone *zone, cl_event event)
{
    TracyCLNamedZoneSetEvent(zone->open, event);
    enter(zone, event);
}

void end(Zone *zone) { TracyCLZoneEnd(zone->open); }

Zone *zone_with(const char *name, Queue *on, long microseconds, const char *script, cl_event after)
{
    Zone *zone = begin(name, NULL);
    give(zone, launch(on, microseconds, script, after));
    end(zone);
    return zone;
}

void zones(const char *name, int count)
{
    REPEAT(i, count) zone_with(name, queue, 2, NULL, NULL);
}

Zone *awaited_zone(const char *name, long microseconds, const char *script)
{
    Zone *zone = begin(name, NULL);
    cl_event event = launch(queue, microseconds, script, NULL);
    TracyCLNamedZoneSetEvent(zone->open, event);
    wait_for(queue);
    end(zone);
    enter(zone, event);
    account_for_finished();
    return zone;
}

static cl_ulong stamp(cl_event event, cl_profiling_info which)
{
    cl_ulong value;
    return clGetEventProfilingInfo(event, which, sizeof value, &value, NULL) == CL_SUCCESS ? value : 0;
}

static void account_for(const Command *command)
{
    cl_ulong start = stamp(command->event, CL_PROFILING_COMMAND_START);
    cl_ulong end = stamp(command->event, CL_PROFILING_COMMAND_END);
    ScriptedTimes truth = {0, 0, 0};
    if (!start || !end || command->zone->has_false_times) return;
    if (driver) OK(driver->true_times(command->event, &truth));
    Zone *zone = command->zone;
    if (!zone->own_start || start < zone->own_start) zone->own_start = start;
    if (end > zone->own_end) zone->own_end = end;
    for (; zone; zone = zone->parent) {
        if (!zone->start || start < zone->start) zone->start = start, zone->true_start = truth.start;
        if (end > zone->end) zone->end = end;
    }
}

static void release_events(bool unfinished_too)
{
    pthread_mutex_lock(&ledger_lock);
    for (Command **link = &pending; *link;) {
        Command *command = *link;
        cl_int status = status_of(command->event);
        if (status > CL_COMPLETE && !unfinished_too) {
            link = &command->next;
            continue;
        }
        if (status == CL_COMPLETE) account_for(command);
        OK(clReleaseEvent(command->event));
        *link = command->next;
        free(command);
    }
    pthread_mutex_unlock(&ledger_lock);
}

void account_for_finished(void) { release_events(false); }

void print_ledger(void)
{
    release_events(true);
    for (const Zone *zone = all_zones; zone; zone = zone->next)
        printf("zone %s %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 "\n",
               zone->name, zone->before, zone->after, zone->start,
               zone->end, zone->true_start, zone->own_end - zone->own_start);
}
