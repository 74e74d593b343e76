// What the workload program asks of a way to annotate. Each build links one implementation.
#pragma once

#include <CL/cl.h>

extern "C" {

// Enqueues the next kernel and returns its event, which the caller does not own.
typedef cl_event (*Launch)(void *submitter);

// Whether one context may serve several threads.
bool zones_are_thread_safe();
// Null in the program that has no zones.
void *zones_create(cl_context context, cl_device_id device);
void zones_destroy(void *zones);
// Calls `launch` that many times, each in a zone.
void zones_submit(void *zones, size_t count, Launch launch, void *submitter);
// Opens that many zones and gives each the event, with no command between them.
void zones_repeat(void *zones, size_t count, cl_event event, bool active);
void zones_collect(void *zones);
}
