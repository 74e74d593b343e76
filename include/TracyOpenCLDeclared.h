/* Part of TracyOpenCL.h: on Windows and macOS, a program has a Tracy client if it has Tracy's headers.
 * Define TRACY_OPENCL_BUNDLED_CLIENT where they are on the include path for some other reason.
 *
 * SPDX-License-Identifier: MIT OR Apache-2.0
 */
#ifndef TRACY_OPENCL_DECLARED_H
#define TRACY_OPENCL_DECLARED_H

#if !defined TRACY_OPENCL_BUNDLED_CLIENT && !defined __TRACYC_HPP__ && defined __has_include
#if __has_include(<tracy/TracyC.h>)
#include <tracy/TracyC.h>
#elif __has_include(<TracyC.h>)
#include <TracyC.h>
#endif
#endif

#if defined __TRACYC_HPP__ && !defined TRACY_OPENCL_BUNDLED_CLIENT

#define TRACY_OPENCL_HAND_OVER_(field) client->field = TRACY_OPENCL_FUNCTION_(___tracy_##field);

#ifdef TRACY_OPENCL_HAS_PROFILER_
static inline uint64_t tracy_opencl_connection_id_() { return tracy::GetProfiler().ConnectionId(); }
#endif

static inline void tracy_opencl_find_client_(TracyCLClient *client) {
    TRACY_OPENCL_CLIENT_FUNCTIONS_(TRACY_OPENCL_HAND_OVER_)
#ifdef TracyCZoneTextF /* From 0.14. */
    client->emit_log_string = TRACY_OPENCL_FUNCTION_(___tracy_emit_logString);
#else
    client->emit_message_c = TRACY_OPENCL_FUNCTION_(___tracy_emit_messageC);
#endif
#ifndef TracyCBeginSamplingProfiling
    client->flags |= TRACY_OPENCL_CLIENT_BEFORE_0_13;
#endif
#ifdef TRACY_MANUAL_LIFETIME
    TRACY_OPENCL_HAND_OVER_(profiler_started)
#endif
#ifdef TRACY_ON_DEMAND
    client->only_on_demand = client->connected;
#endif
#ifdef TRACY_OPENCL_HAS_PROFILER_
    client->connection_id = TRACY_OPENCL_FUNCTION_(tracy_opencl_connection_id_);
#elif defined TracyCZoneTextF
    TRACY_OPENCL_HAND_OVER_(emit_zone_text_fmt)
#endif
}

#elif defined __TRACY_HPP__ && !defined TRACY_OPENCL_BUNDLED_CLIENT
#error "This program has a Tracy client: include its TracyC.h first, or put Tracy's public folder on the include path"
#else

static inline void tracy_opencl_find_client_(TracyCLClient *client) { (void)client; }

#endif

#endif /* TRACY_OPENCL_DECLARED_H */
