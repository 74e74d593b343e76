/* Part of TracyOpenCL.h: what the macros are in C.
 *
 * SPDX-License-Identifier: MIT OR Apache-2.0
 */
#ifndef TRACY_OPENCL_FOR_C_H
#define TRACY_OPENCL_FOR_C_H

typedef struct TracyCLContextHandle *TracyCLCtx;

/* The ABI takes any pointer. These let the compiler catch a cl_context in the place of another handle. */
static inline void *tracy_opencl_handle_(TracyCLCtx ctx) { return ctx; }
static inline void *tracy_opencl_queue_(cl_command_queue queue) { return queue; }
#define tracy_opencl_pointee_ tracy_opencl_handle_

static inline void tracy_opencl_open_(TracyCLOpenZone *zone, void *ctx, void *queue, TracyCLLocation *location,
                                      const char *name, int32_t depth, TracyCLDeferred *deferred) {
    if (queue || depth > 0) tracy_opencl_zone_open(zone, ctx, queue, location, name, SIZE_MAX, depth, deferred);
    else tracy_opencl_zone_begin(zone, ctx, location, name, SIZE_MAX);
}

static inline void tracy_opencl_set_event_(const TracyCLOpenZone *zone, cl_event event) {
    if (zone->opaque[0]) tracy_opencl_zone_set_event(zone, event);
}

static inline void tracy_opencl_end_(TracyCLOpenZone *zone) {
    if (zone->opaque[0]) tracy_opencl_zone_end(zone);
}

static inline void tracy_opencl_end_queue_(TracyCLOpenZone *zone) {
    if (zone->opaque[0]) tracy_opencl_queue_zone_end(zone);
}

#if defined __GNUC__ || defined __clang__
#define TRACY_OPENCL_CLEANUP_(function) __attribute__((cleanup(function)))
#else
#define TRACY_OPENCL_CLEANUP_(function) this_compiler_has_no_cleanup_attribute_so_use_TracyCLZoneBegin
#endif
#define TRACY_OPENCL_SCOPED_ TRACY_OPENCL_CLEANUP_(tracy_opencl_end_)
#define TRACY_OPENCL_SCOPED_QUEUE_ TRACY_OPENCL_CLEANUP_(tracy_opencl_end_queue_)

/* Null, with the cause on stderr, if the context cannot be profiled. */
#define TracyCLContext(context, device) ((TracyCLCtx)tracy_opencl_create_(context, device))
#define TracyCLNamedZoneSetEvent(varname, event) tracy_opencl_set_event_(&(varname), event)
#define TracyCLZoneEnd(varname) tracy_opencl_end_(&(varname))
#define TracyCLQueueZoneEnd(varname) tracy_opencl_end_queue_(&(varname))

#define TRACY_OPENCL_ZONE_(lifetime, ctx, varname, name, transient_name, color, depth, active) \
    static TracyCLLocation varname##_location_ = TRACY_OPENCL_LOCATION_(name, color); \
    TracyCLDeferred varname##_deferred_; \
    TracyCLOpenZone varname lifetime; \
    varname.opaque[0] = 0, varname##_deferred_.send = NULL; \
    (active) ? tracy_opencl_open_(&varname, tracy_opencl_handle_(ctx), NULL, &varname##_location_, transient_name, \
                                  depth, &varname##_deferred_) \
             : (void)0; \
    TRACY_OPENCL_SEND_(varname##_deferred_)

#define TRACY_OPENCL_QUEUE_ZONE_(lifetime, ctx, varname, queue, name, transient_name, color, active) \
    static TracyCLLocation varname##_location_ = TRACY_OPENCL_LOCATION_(name, color); \
    void *varname##_ctx_ = NULL, *varname##_queue_ = NULL; \
    TracyCLDeferred varname##_deferred_; \
    TracyCLOpenZone varname lifetime; \
    varname.opaque[0] = 0, varname##_deferred_.send = NULL; \
    (active) ? (varname##_ctx_ = tracy_opencl_handle_(ctx), varname##_queue_ = tracy_opencl_queue_(queue), \
                tracy_opencl_open_(&varname, varname##_ctx_, varname##_queue_, &varname##_location_, \
                                   transient_name, TRACY_OPENCL_DEPTH_, &varname##_deferred_)) \
             : (void)0; \
    TRACY_OPENCL_SEND_(varname##_deferred_); \
    varname.opaque[0] ? tracy_opencl_queue_zone_begin(&varname, varname##_ctx_, varname##_queue_) : (void)0

/* Evaluates an expression that gives a cl_event in a zone, which covers that event, and gives it too. */
#define TracyCLTimed(ctx, name, ...) __extension__({ \
    TracyCLNamedZone(ctx, tracy_opencl_timed_, name, 1); \
    cl_event tracy_opencl_event_ = (__VA_ARGS__); \
    TracyCLNamedZoneSetEvent(tracy_opencl_timed_, tracy_opencl_event_); \
    tracy_opencl_event_; \
})

#endif /* TRACY_OPENCL_FOR_C_H */
