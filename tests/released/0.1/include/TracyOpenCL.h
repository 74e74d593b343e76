/* OpenCL device zones for the Tracy profiler, for C99 and C++11.
 *
 *     TracyCLCtx gpu = TracyCLContext(context, device);
 *     {
 *         TracyCLZone(gpu, "blur");
 *         clEnqueueNDRangeKernel(queue, blur, 2, NULL, size, NULL, 0, NULL, &event);
 *         TracyCLZoneSetEvent(event);
 *         clReleaseEvent(event);
 *     }
 *     clFinish(queue);
 *     TracyCLCollect(gpu);
 *     TracyCLDestroy(gpu);
 *
 * Queues need CL_QUEUE_PROFILING_ENABLE. Every macro does nothing on a null context, and vanishes
 * without TRACY_ENABLE. Names that end in an underscore are private.
 *
 * SPDX-License-Identifier: MIT OR Apache-2.0
 */
#ifndef TRACY_OPENCL_H
#define TRACY_OPENCL_H

#ifdef __TRACYOPENCL_HPP__
#error "Tracy's own TracyOpenCL.hpp was included first: put tracy-opencl's -I flags before Tracy's"
#endif
/* Keeps Tracy's own header out from here on. */
#define __TRACYOPENCL_HPP__

/* Defined by this header and not by Tracy's own. */
#define TRACY_OPENCL_BRIDGE 1

#ifndef CL_TARGET_OPENCL_VERSION
#ifdef CL_HPP_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION CL_HPP_TARGET_OPENCL_VERSION
#else
#define CL_TARGET_OPENCL_VERSION 300
#endif
#endif
#include <CL/cl.h>

#include "TracyOpenCLAbi.h"

#ifdef __cplusplus
#define TRACY_OPENCL_NULL_ nullptr
#define TRACY_OPENCL_CAST_(type, value) static_cast<type>(value)
#else
#define TRACY_OPENCL_NULL_ NULL
#define TRACY_OPENCL_CAST_(type, value) ((type)(value))
#endif

#ifdef TRACY_CALLSTACK
#define TRACY_OPENCL_DEPTH_ TRACY_CALLSTACK
#else
#define TRACY_OPENCL_DEPTH_ 0
#endif

/* Scoped zones. C = with a colour, S = with a call stack, Transient = with a run-time name. */
#define TracyCLZone(ctx, name) TracyCLNamedZoneCS(ctx, __tracy_gpu_zone, name, 0, TRACY_OPENCL_DEPTH_, 1)
#define TracyCLZoneC(ctx, name, color) TracyCLNamedZoneCS(ctx, __tracy_gpu_zone, name, color, TRACY_OPENCL_DEPTH_, 1)
#define TracyCLZoneS(ctx, name, depth) TracyCLNamedZoneCS(ctx, __tracy_gpu_zone, name, 0, depth, 1)
#define TracyCLZoneCS(ctx, name, color, depth) TracyCLNamedZoneCS(ctx, __tracy_gpu_zone, name, color, depth, 1)
#define TracyCLNamedZone(ctx, varname, name, active) TracyCLNamedZoneCS(ctx, varname, name, 0, TRACY_OPENCL_DEPTH_, active)
#define TracyCLNamedZoneC(ctx, varname, name, color, active) TracyCLNamedZoneCS(ctx, varname, name, color, TRACY_OPENCL_DEPTH_, active)
#define TracyCLNamedZoneS(ctx, varname, name, depth, active) TracyCLNamedZoneCS(ctx, varname, name, 0, depth, active)
#define TracyCLNamedZoneCS(ctx, varname, name, color, depth, active) \
    TRACY_OPENCL_ZONE_(TRACY_OPENCL_SCOPED_, ctx, varname, name, TRACY_OPENCL_NULL_, color, depth, active)
#define TracyCLZoneTransient(ctx, varname, name, active) TracyCLZoneTransientS(ctx, varname, name, TRACY_OPENCL_DEPTH_, active)
#define TracyCLZoneTransientS(ctx, varname, name, depth, active) \
    TRACY_OPENCL_ZONE_(TRACY_OPENCL_SCOPED_, ctx, varname, TRACY_OPENCL_NULL_, name, 0, depth, active)
#define TracyCLZoneSetEvent(event) TracyCLNamedZoneSetEvent(__tracy_gpu_zone, event)

/* Zones that TracyCLZoneEnd(varname) ends, for C without the `cleanup` attribute. */
#define TracyCLZoneBegin(ctx, varname, name) TracyCLZoneBeginCS(ctx, varname, name, 0, TRACY_OPENCL_DEPTH_, 1)
#define TracyCLZoneBeginCS(ctx, varname, name, color, depth, active) \
    TRACY_OPENCL_ZONE_(, ctx, varname, name, TRACY_OPENCL_NULL_, color, depth, active)
#define TracyCLZoneBeginTransient(ctx, varname, name, active) \
    TRACY_OPENCL_ZONE_(, ctx, varname, TRACY_OPENCL_NULL_, name, 0, TRACY_OPENCL_DEPTH_, active)

#ifndef TRACY_ENABLE

#ifdef __GNUC__
typedef void *TracyCLCtx __attribute__((unused));
#else
typedef void *TracyCLCtx;
#endif

#ifdef __cplusplus
namespace tracy {
class OpenCLCtx;
class OpenCLCtxScope {};
}
#endif

#define TracyCLContext(context, device) TRACY_OPENCL_NULL_
#define TracyCLDestroy(ctx)
#define TracyCLContextName(ctx, name, size)
#define TracyCLCollect(ctx)
#define TracyCLNamedZoneSetEvent(varname, event)
#define TracyCLZoneEnd(varname)
#define TracyCLStatistic(which) TRACY_OPENCL_CAST_(uint64_t, 0)
#define TracyCLViewerVersion() ""
#define TRACY_OPENCL_ZONE_(lifetime, ctx, varname, name, transient_name, color, depth, active)

#else

#include "TracyOpenCLHost.h"

/* Null, with the cause on stderr, if the context cannot be profiled. */
#define TracyCLContext(context, device) TRACY_OPENCL_CAST_(TracyCLCtx, tracy_opencl_create_(context, device))
#define TracyCLDestroy(ctx) tracy_opencl_destroy(tracy_opencl_handle_(ctx))
#define TracyCLContextName(ctx, name, size) tracy_opencl_set_name(tracy_opencl_pointee_(ctx), name, size)
#define TracyCLCollect(ctx) tracy_opencl_collect(tracy_opencl_pointee_(ctx))
/* `which` is one of enum TracyCLStatistic. */
#define TracyCLStatistic(which) tracy_opencl_statistic(which)
#define TracyCLViewerVersion() tracy_opencl_viewer_version()

#define TRACY_OPENCL_LOCATION_(name, color) \
    {name, __func__, __FILE__, __LINE__, TRACY_OPENCL_CAST_(uint32_t, color), TRACY_OPENCL_NULL_}

#ifdef __cplusplus

namespace tracy {

/* It exists only behind a pointer, which is the same in C and C++. */
class OpenCLCtx {
public:
    OpenCLCtx() = delete;
    OpenCLCtx(const OpenCLCtx &) = delete;
    OpenCLCtx &operator=(const OpenCLCtx &) = delete;
    ~OpenCLCtx() = delete;

    void Name(const char *name, size_t size) { tracy_opencl_set_name(this, name, size); }
    void Collect() { tracy_opencl_collect(this); }
};

class OpenCLCtxScope {
public:
    __attribute__((always_inline))
    OpenCLCtxScope(OpenCLCtx *ctx, TracyCLLocation *location, const char *name, int32_t depth, bool active) {
        zone_.opaque[0] = 0;
        if (active) tracy_opencl_zone_begin(&zone_, ctx, location, name, SIZE_MAX, depth);
    }
    OpenCLCtxScope(const OpenCLCtxScope &) = delete;
    OpenCLCtxScope &operator=(const OpenCLCtxScope &) = delete;
    ~OpenCLCtxScope() { End(); }

    void SetEvent(cl_event event) {
        if (zone_.opaque[0]) tracy_opencl_zone_set_event(&zone_, event);
    }
    void End() {
        if (zone_.opaque[0]) tracy_opencl_zone_end(&zone_);
    }

private:
    TracyCLOpenZone zone_;
};

static inline OpenCLCtx *CreateCLContext(cl_context context, cl_device_id device) {
    return static_cast<OpenCLCtx *>(tracy_opencl_create_(context, device));
}

static inline void DestroyCLContext(OpenCLCtx *ctx) { tracy_opencl_destroy(ctx); }

}

typedef tracy::OpenCLCtx *TracyCLCtx;

/* Tracy's macros for naming and collecting expand to `ctx->`, so they take smart pointers too. */
static inline void *tracy_opencl_pointee_(TracyCLCtx ctx) { return ctx; }
template <class Pointer> static inline auto tracy_opencl_pointee_(const Pointer &ctx) -> decltype(ctx.operator->()) {
    return ctx ? ctx.operator->() : nullptr;
}

#define TRACY_OPENCL_SCOPED_
/* The constant refuses a run-time name, of which the zone would keep the first for good. */
#define TRACY_OPENCL_ZONE_(lifetime, ctx, varname, name, transient_name, color, depth, active) \
    static constexpr TracyCLLocation varname##_constant_ = TRACY_OPENCL_LOCATION_(name, color); \
    static TracyCLLocation varname##_location_ = varname##_constant_; \
    tracy::OpenCLCtxScope varname(ctx, &varname##_location_, transient_name, depth, active)
#define TracyCLNamedZoneSetEvent(varname, event) (varname).SetEvent(event)
#define TracyCLZoneEnd(varname) (varname).End()

#else

typedef struct TracyCLContextHandle *TracyCLCtx;

#define tracy_opencl_pointee_ tracy_opencl_handle_

static inline void tracy_opencl_set_event_(const TracyCLOpenZone *zone, cl_event event) {
    if (zone->opaque[0]) tracy_opencl_zone_set_event(zone, event);
}

static inline void tracy_opencl_end_(TracyCLOpenZone *zone) {
    if (zone->opaque[0]) tracy_opencl_zone_end(zone);
}

#ifdef __GNUC__
#define TRACY_OPENCL_SCOPED_ __attribute__((cleanup(tracy_opencl_end_)))
#else
#define TRACY_OPENCL_SCOPED_ this_compiler_has_no_cleanup_attribute_so_use_TracyCLZoneBegin
#endif
#define TRACY_OPENCL_ZONE_(lifetime, ctx, varname, name, transient_name, color, depth, active) \
    static TracyCLLocation varname##_location_ = TRACY_OPENCL_LOCATION_(name, color); \
    TracyCLOpenZone varname lifetime; \
    varname.opaque[0] = 0; \
    (active) ? tracy_opencl_zone_begin(&varname, tracy_opencl_handle_(ctx), &varname##_location_, transient_name, \
                                       SIZE_MAX, depth) \
             : (void)0
#define TracyCLNamedZoneSetEvent(varname, event) tracy_opencl_set_event_(&(varname), event)
#define TracyCLZoneEnd(varname) tracy_opencl_end_(&(varname))

#endif /* __cplusplus */

/* The ABI takes any pointer. This lets the compiler catch a cl_context in the place of a TracyCLCtx. */
static inline void *tracy_opencl_handle_(TracyCLCtx ctx) { return ctx; }

#endif /* TRACY_ENABLE */
#endif /* TRACY_OPENCL_H */
