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

#ifdef TRACY_OPENCL_SWITCHED_
/* CMake's tracy_opencl_switch has kept Tracy's own header out, and made this name an error until now. */
#undef TracyCLCtx
#elif defined __TRACYOPENCL_HPP__
#error "Tracy's own TracyOpenCL.hpp was included first: put tracy-opencl's -I flags before Tracy's"
#else
/* Keeps Tracy's own header out from here on. */
#define __TRACYOPENCL_HPP__
#endif

/* Defined by this header and not by Tracy's own. */
#define TRACY_OPENCL_BRIDGE 1

#ifndef CL_TARGET_OPENCL_VERSION
#ifdef CL_HPP_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION CL_HPP_TARGET_OPENCL_VERSION
#else
#define CL_TARGET_OPENCL_VERSION 300
#endif
#endif
/* With profiling off nothing here needs it, but programs rely on getting it from this header. */
#ifdef __has_include
#if __has_include(<CL/cl.h>)
#include <CL/cl.h>
#elif __has_include(<OpenCL/cl.h>)
#include <OpenCL/cl.h>
#elif defined TRACY_ENABLE
#include <CL/cl.h>
#endif
#else
#include <CL/cl.h>
#endif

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

/* Scoped zones that cover all that `queue` is given, with no event. They put markers on it. */
#define TracyCLQueueZone(ctx, queue, name) TracyCLNamedQueueZone(ctx, __tracy_gpu_queue_zone, queue, name, 1)
#define TracyCLQueueZoneC(ctx, queue, name, color) TracyCLNamedQueueZoneC(ctx, __tracy_gpu_queue_zone, queue, name, color, 1)
#define TracyCLNamedQueueZone(ctx, varname, queue, name, active) TracyCLNamedQueueZoneC(ctx, varname, queue, name, 0, active)
#define TracyCLNamedQueueZoneC(ctx, varname, queue, name, color, active) \
    TRACY_OPENCL_QUEUE_ZONE_(TRACY_OPENCL_SCOPED_QUEUE_, ctx, varname, queue, name, TRACY_OPENCL_NULL_, color, active)
#define TracyCLQueueZoneTransient(ctx, varname, queue, name, active) \
    TRACY_OPENCL_QUEUE_ZONE_(TRACY_OPENCL_SCOPED_QUEUE_, ctx, varname, queue, TRACY_OPENCL_NULL_, name, 0, active)
/* One that TracyCLQueueZoneEnd(varname) ends. */
#define TracyCLQueueZoneBegin(ctx, varname, queue, name) \
    TRACY_OPENCL_QUEUE_ZONE_(, ctx, varname, queue, name, TRACY_OPENCL_NULL_, 0, 1)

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
#define TracyCLQueueZoneEnd(varname)
#define TracyCLStatistic(which) TRACY_OPENCL_CAST_(uint64_t, 0)
#define TracyCLViewerVersion() ""
#define TracyCLTimed(ctx, name, ...) (__VA_ARGS__)
#define TRACY_OPENCL_ZONE_(lifetime, ctx, varname, name, transient_name, color, depth, active)
#define TRACY_OPENCL_QUEUE_ZONE_(lifetime, ctx, varname, queue, name, transient_name, color, active)

#else

#include "TracyOpenCLHost.h"

#define TracyCLDestroy(ctx) tracy_opencl_destroy(tracy_opencl_handle_(ctx))
#define TracyCLContextName(ctx, name, size) tracy_opencl_set_name(tracy_opencl_pointee_(ctx), name, size)
#define TracyCLCollect(ctx) tracy_opencl_collect(tracy_opencl_pointee_(ctx))
/* `which` is one of enum TracyCLStatistic. */
#define TracyCLStatistic(which) tracy_opencl_statistic(which)
#define TracyCLViewerVersion() tracy_opencl_viewer_version()

/* With MSVC's Edit and Continue, __LINE__ is a constant only once it is pasted. */
#define TRACY_OPENCL_PASTE_(a, b) a##b
#define TRACY_OPENCL_UNSIGNED_(number) TRACY_OPENCL_PASTE_(number, U)
#define TRACY_OPENCL_LOCATION_(name, color) \
    {name, __func__, __FILE__, TRACY_OPENCL_UNSIGNED_(__LINE__), TRACY_OPENCL_CAST_(uint32_t, color), TRACY_OPENCL_NULL_}

/* A macro, so that the call stack starts in the program's own function. */
#define TRACY_OPENCL_SEND_(deferred) \
    (deferred.send ? (deferred.send(deferred.begin), tracy_opencl_sent(&deferred)) : TRACY_OPENCL_CAST_(void, 0))

#ifdef __cplusplus
#include "TracyOpenCLForCpp.h"
#else
#include "TracyOpenCLForC.h"
#endif

#endif /* TRACY_ENABLE */
#endif /* TRACY_OPENCL_H */
