/* Part of TracyOpenCL.h: the library's ABI. Generated from src/ffi.rs by `make header`.
 *
 * SPDX-License-Identifier: MIT OR Apache-2.0
 */

#ifndef TRACY_OPENCL_ABI_H
#define TRACY_OPENCL_ABI_H

#include <stddef.h>
#include <stdint.h>

// The module that creates the context was compiled with `TRACY_ON_DEMAND`.
#define TRACY_OPENCL_MODULE_ON_DEMAND 1

// The client is older than Tracy 0.13.
#define TRACY_OPENCL_CLIENT_BEFORE_0_13 2

// What `tracy_opencl_statistic` counts, over all contexts.
typedef enum TracyCLStatistic {
  // Zones on the timeline with their device times.
  TRACY_OPENCL_SHOWN = 0,
  // Those of them that are on an overlap row.
  TRACY_OPENCL_SPILLED = 1,
  // Zones that had neither an event nor a child.
  TRACY_OPENCL_NO_EVENT = 2,
  // Commands on a queue without `CL_QUEUE_PROFILING_ENABLE`.
  TRACY_OPENCL_NO_PROFILING = 3,
  // Commands that failed.
  TRACY_OPENCL_FAILED = 4,
  // Commands for which the driver gave no times, or impossible ones.
  TRACY_OPENCL_BAD_TIMES = 5,
  // Commands that were given up before they finished.
  TRACY_OPENCL_UNFINISHED = 6,
  // Zones that are not on the timeline at all.
  TRACY_OPENCL_DROPPED = 7,
  // Uses of a name past the limit on distinct names.
  TRACY_OPENCL_RENAMED = 8,
} TracyCLStatistic;

// Any function. Each field that holds one is named after it.
typedef void (*TracyCLFunction)(void);

// The program's own Tracy client. The functions are null where it has none.
typedef struct TracyCLClient {
  uint32_t size;
  uint32_t flags;
  TracyCLFunction emit_gpu_new_context_serial;
  TracyCLFunction emit_gpu_context_name_serial;
  TracyCLFunction emit_gpu_zone_begin_serial;
  TracyCLFunction emit_gpu_zone_begin_callstack_serial;
  TracyCLFunction emit_gpu_zone_end_serial;
  TracyCLFunction emit_gpu_time_serial;
  TracyCLFunction emit_gpu_time_sync_serial;
  TracyCLFunction connected;
  // From Tracy 0.14.
  TracyCLFunction emit_log_string;
  // Up to Tracy 0.13.
  TracyCLFunction emit_message_c;
  // From Tracy 0.14.
  TracyCLFunction emit_zone_text_fmt;
  // Only with `TRACY_MANUAL_LIFETIME`.
  TracyCLFunction profiler_started;
  // Any function that only an on-demand client has. It is never called.
  TracyCLFunction only_on_demand;
  // Returns `GetProfiler().ConnectionId()` as a `uint64_t`. Only C++ can supply it.
  TracyCLFunction connection_id;
  // Those from here on serve `tracy-opencl run --join`.
  TracyCLFunction emit_zone_begin;
  TracyCLFunction emit_zone_end;
  TracyCLFunction emit_zone_text;
  TracyCLFunction emit_zone_value;
  TracyCLFunction emit_zone_color;
  TracyCLFunction emit_plot_int;
  TracyCLFunction emit_plot_config;
  TracyCLFunction emit_memory_alloc_named;
  TracyCLFunction emit_memory_free_named;
  TracyCLFunction emit_message_appinfo;
  // On Windows, the module's `atexit`. A DLL's own handlers run after all threads have been ended.
  TracyCLFunction at_exit;
} TracyCLClient;

// The OpenCL functions, as the program reaches them. Those for user events and markers may be null.
typedef struct TracyCLLoader {
  uint32_t size;
  TracyCLFunction get_platform_ids;
  TracyCLFunction get_device_info;
  TracyCLFunction get_context_info;
  TracyCLFunction retain_context;
  TracyCLFunction release_context;
  TracyCLFunction create_command_queue;
  TracyCLFunction release_command_queue;
  TracyCLFunction flush;
  TracyCLFunction create_buffer;
  TracyCLFunction release_mem_object;
  TracyCLFunction enqueue_write_buffer;
  TracyCLFunction retain_event;
  TracyCLFunction release_event;
  TracyCLFunction get_event_info;
  TracyCLFunction get_event_profiling_info;
  TracyCLFunction create_user_event;
  TracyCLFunction set_user_event_status;
  TracyCLFunction enqueue_marker_with_wait_list;
  TracyCLFunction get_platform_info;
  TracyCLFunction get_command_queue_info;
  TracyCLFunction retain_command_queue;
} TracyCLLoader;

// An open zone. `opaque[0]` is zero where there is nothing to do for it.
typedef struct TracyCLOpenZone {
  uint64_t opaque[6];
} TracyCLOpenZone;

// A zone's place in the source. The library copies it, and remembers the copy in `cache`.
typedef struct TracyCLLocation {
  const char *name;
  const char *function;
  const char *file;
  uint32_t line;
  uint32_t color;
  // Null at first.
  void *cache;
} TracyCLLocation;

// Tracy's `___tracy_gpu_zone_begin_callstack_data`.
typedef struct TracyCLBegin {
  uint64_t location;
  int32_t depth;
  uint16_t query;
  uint8_t row;
} TracyCLBegin;

// A call that the header makes in the program's own frame, so that the call stack starts there.
typedef struct TracyCLDeferred {
  // Unless it is null, call it with `begin`, and then `tracy_opencl_sent`, before anything else.
  void (*send)(struct TracyCLBegin);
  struct TracyCLBegin begin;
  uint64_t opaque[4];
} TracyCLDeferred;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Tells of the program's client as the program loads, for `tracy-opencl run --join`.
void tracy_opencl_offer_client(const struct TracyCLClient *client);

// Returns null, and says why on stderr, if the context cannot be profiled.
void *tracy_opencl_create(const struct TracyCLClient *client,
                          const struct TracyCLLoader *loader,
                          void *context,
                          void *device);

// Shows the zones that have finished and counts the rest, without waiting for them.
void tracy_opencl_destroy(void *context);

// The name is copied. It ends after `size` bytes, or at a NUL before that.
void tracy_opencl_set_name(void *context, const char *name, size_t size);

void tracy_opencl_collect(void *context);

// With a `name`, the zone is called that, and `location` need not be static.
void tracy_opencl_zone_begin(struct TracyCLOpenZone *zone,
                             void *context,
                             struct TracyCLLocation *location,
                             const char *name,
                             size_t name_size);

// As `tracy_opencl_zone_begin`, with a call stack, and fills `deferred`. The zone is for that `queue` alone, unless it is null.
void tracy_opencl_zone_open(struct TracyCLOpenZone *zone,
                            void *context,
                            void *queue,
                            struct TracyCLLocation *location,
                            const char *name,
                            size_t name_size,
                            int32_t call_stack_depth,
                            struct TracyCLDeferred *deferred);

void tracy_opencl_sent(struct TracyCLDeferred *deferred);

// Follows `tracy_opencl_zone_open` where that has opened the zone, with the same context and queue.
void tracy_opencl_queue_zone_begin(struct TracyCLOpenZone *zone, void *context, void *queue);

// Ending a zone again does nothing.
void tracy_opencl_queue_zone_end(struct TracyCLOpenZone *zone);

// The zone takes its own reference to the event. Null is ignored.
void tracy_opencl_zone_set_event(const struct TracyCLOpenZone *zone, void *event);

// Ending a zone again does nothing.
void tracy_opencl_zone_end(struct TracyCLOpenZone *zone);

// `which` is a `TracyCLStatistic`. One that this release does not know reads as zero.
uint64_t tracy_opencl_statistic(uint32_t which);

// The version of Tracy's viewer that the bundled client needs, such as "0.15".
// A program with its own client needs that client's version instead.
const char *tracy_opencl_viewer_version(void);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* TRACY_OPENCL_ABI_H */
