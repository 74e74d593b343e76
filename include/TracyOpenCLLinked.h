/* Part of TracyOpenCL.h: on Linux and Android, the linker tells whether the program has a Tracy client.
 *
 * SPDX-License-Identifier: MIT OR Apache-2.0
 */
#ifndef TRACY_OPENCL_LINKED_H
#define TRACY_OPENCL_LINKED_H

/* A weak reference is null where the program has no client. Unlike a weak declaration, it clashes
 * with none of Tracy's headers and leaves the program's own references strong. */
#define TRACY_OPENCL_WEAK_AS_(field, symbol) static void tracy_opencl_weak_##field(void) __attribute__((weakref(symbol)));
#define TRACY_OPENCL_WEAK_(field) TRACY_OPENCL_WEAK_AS_(field, "___tracy_" #field)
#define TRACY_OPENCL_HAND_OVER_(field) client->field = tracy_opencl_weak_##field;

TRACY_OPENCL_CLIENT_FUNCTIONS_(TRACY_OPENCL_WEAK_)
TRACY_OPENCL_WEAK_(emit_zone_text_fmt)
TRACY_OPENCL_WEAK_(profiler_started)
TRACY_OPENCL_WEAK_AS_(emit_log_string, "___tracy_emit_logString")
TRACY_OPENCL_WEAK_AS_(emit_message_c, "___tracy_emit_messageC")
TRACY_OPENCL_WEAK_AS_(only_on_demand, "_ZN5tracy15GetLuaZoneStateEv")

#ifdef TRACY_OPENCL_HAS_PROFILER_
static tracy::Profiler &tracy_opencl_weak_profiler_() __attribute__((weakref("_ZN5tracy11GetProfilerEv")));
TRACY_OPENCL_WEAK_AS_(from_0_13, "___tracy_begin_sampling_profiling")
static inline uint64_t tracy_opencl_connection_id_() { return tracy_opencl_weak_profiler_().ConnectionId(); }
#endif

static inline void tracy_opencl_find_client_(TracyCLClient *client) {
    TRACY_OPENCL_CLIENT_FUNCTIONS_(TRACY_OPENCL_HAND_OVER_)
    TRACY_OPENCL_HAND_OVER_(emit_zone_text_fmt)
    TRACY_OPENCL_HAND_OVER_(profiler_started)
    TRACY_OPENCL_HAND_OVER_(emit_log_string)
    TRACY_OPENCL_HAND_OVER_(emit_message_c)
    TRACY_OPENCL_HAND_OVER_(only_on_demand)
#ifdef TRACY_OPENCL_HAS_PROFILER_
    if (tracy_opencl_weak_profiler_) client->connection_id = TRACY_OPENCL_FUNCTION_(tracy_opencl_connection_id_);
    if (!tracy_opencl_weak_from_0_13) client->flags |= TRACY_OPENCL_CLIENT_BEFORE_0_13;
#endif
}

#endif /* TRACY_OPENCL_LINKED_H */
