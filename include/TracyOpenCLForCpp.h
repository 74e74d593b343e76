/* Part of TracyOpenCL.h: what the macros are in C++.
 *
 * SPDX-License-Identifier: MIT OR Apache-2.0
 */
#ifndef TRACY_OPENCL_FOR_CPP_H
#define TRACY_OPENCL_FOR_CPP_H

#include <type_traits>

#ifdef __GNUC__
#define TRACY_OPENCL_TAG_ __attribute__((abi_tag("tracy_opencl")))
#else
#define TRACY_OPENCL_TAG_
#endif

namespace tracy {

/* Tracy's own header has a class OpenCLCtx too. With this one, a function or a variable that a module
 * built with that header shares with ours is a link error. */
namespace opencl_bridge {

/* A handle, from itself or from a wrapper of opencl.hpp, cl.hpp or Boost.Compute. */
template <class Handle> class Unwrap {
    template <class Wrapper> static auto inner(Wrapper &wrapper, int) -> decltype(wrapper()) { return wrapper(); }
    template <class Wrapper> static auto inner(Wrapper &wrapper, long) -> decltype(wrapper.get()) { return wrapper.get(); }

public:
    static Handle of(Handle handle) { return handle; }
    template <class Wrapper, class = typename std::enable_if<!std::is_convertible<Wrapper, Handle>::value>::type>
    static auto of(Wrapper &&wrapper) -> decltype(static_cast<Handle>(inner(wrapper, 0))) {
        return inner(wrapper, 0);
    }
};

/* It exists only behind a pointer, which is the same in C and C++. */
class TRACY_OPENCL_TAG_ OpenCLCtx {
public:
    OpenCLCtx() = delete;
    OpenCLCtx(const OpenCLCtx &) = delete;
    OpenCLCtx &operator=(const OpenCLCtx &) = delete;
    ~OpenCLCtx() = delete;

    void Name(const char *name, size_t size) { tracy_opencl_set_name(this, name, size); }
    void Collect() { tracy_opencl_collect(this); }
};

class QueueScope {
public:
    QueueScope(void *ctx, cl_command_queue queue, TracyCLLocation *location, const char *name, int32_t depth,
               bool active, TracyCLDeferred *deferred)
        : ctx_(ctx), queue_(queue) {
        zone_.opaque[0] = 0, deferred->send = nullptr;
        if (active) tracy_opencl_zone_open(&zone_, ctx, queue, location, name, SIZE_MAX, depth, deferred);
    }
    QueueScope(const QueueScope &) = delete;
    QueueScope &operator=(const QueueScope &) = delete;
    ~QueueScope() { End(); }

    void Begin_() {
        if (zone_.opaque[0]) tracy_opencl_queue_zone_begin(&zone_, ctx_, queue_);
    }
    void End() {
        if (zone_.opaque[0]) tracy_opencl_queue_zone_end(&zone_);
    }

private:
    void *ctx_;
    cl_command_queue queue_;
    TracyCLOpenZone zone_;
};

}

/* Unlike an inline namespace, this gives way to a program's own declaration of tracy::OpenCLCtx. */
using namespace opencl_bridge;

/* Here only the functions are tagged, so that the linker takes none of Tracy's for them. */
class OpenCLCtxScope {
public:
    TRACY_OPENCL_TAG_ OpenCLCtxScope(void *ctx, TracyCLLocation *location, const char *name, int32_t depth,
                                     bool active, TracyCLDeferred *deferred) {
        zone_.opaque[0] = 0, deferred->send = nullptr;
        if (!active) return;
        if (depth > 0) tracy_opencl_zone_open(&zone_, ctx, nullptr, location, name, SIZE_MAX, depth, deferred);
        else tracy_opencl_zone_begin(&zone_, ctx, location, name, SIZE_MAX);
    }
    OpenCLCtxScope(const OpenCLCtxScope &) = delete;
    OpenCLCtxScope &operator=(const OpenCLCtxScope &) = delete;
    TRACY_OPENCL_TAG_ ~OpenCLCtxScope() { End(); }

    TRACY_OPENCL_TAG_ void SetEvent(cl_event event) {
        if (zone_.opaque[0]) tracy_opencl_zone_set_event(&zone_, event);
    }
    void End() {
        if (zone_.opaque[0]) tracy_opencl_zone_end(&zone_);
    }

private:
    TracyCLOpenZone zone_;
};

}

typedef tracy::OpenCLCtx *TracyCLCtx;

namespace tracy {

static inline TracyCLCtx CreateCLContext(cl_context context, cl_device_id device) {
    return static_cast<TracyCLCtx>(tracy_opencl_create_(context, device));
}

static inline void DestroyCLContext(TracyCLCtx ctx) { tracy_opencl_destroy(ctx); }

}

/* The ABI takes any pointer, and this lets the compiler refuse others. `Declared` is the program's own
 * tracy::OpenCLCtx, if it declares one. Tracy's macros for naming and collecting take smart pointers too. */
template <class Declared> struct TracyCLHandle_ {
    static void *of(TracyCLCtx ctx) { return ctx; }
    template <class = void> static void *of(Declared *ctx) { return ctx; }

    static void *pointee(TracyCLCtx ctx) { return ctx; }
    template <class = void> static void *pointee(Declared *ctx) { return ctx; }
    template <class Pointer> static auto pointee(const Pointer &ctx) -> decltype(of(ctx.operator->())) {
        return ctx ? ctx.operator->() : nullptr;
    }
};

#define tracy_opencl_handle_ ::TracyCLHandle_<::tracy::OpenCLCtx>::of
#define tracy_opencl_pointee_ ::TracyCLHandle_<::tracy::OpenCLCtx>::pointee
#define TRACY_OPENCL_UNWRAP_(Handle, ...) ::tracy::opencl_bridge::Unwrap<Handle>::of(__VA_ARGS__)

/* Null, with the cause on stderr, if the context cannot be profiled. */
#define TracyCLContext(context, device) \
    static_cast<::tracy::OpenCLCtx *>( \
        tracy_opencl_create_(TRACY_OPENCL_UNWRAP_(cl_context, context), TRACY_OPENCL_UNWRAP_(cl_device_id, device)))
#define TracyCLNamedZoneSetEvent(varname, event) (varname).SetEvent(TRACY_OPENCL_UNWRAP_(cl_event, event))
#define TracyCLZoneEnd(varname) (varname).End()
#define TracyCLQueueZoneEnd(varname) (varname).End()

#define TRACY_OPENCL_SCOPED_
#define TRACY_OPENCL_SCOPED_QUEUE_
/* The constant refuses a run-time name, of which the zone would keep the first for good. */
#define TRACY_OPENCL_PLACE_(varname, name, color) \
    static constexpr TracyCLLocation varname##_constant_ = TRACY_OPENCL_LOCATION_(name, color); \
    static TracyCLLocation varname##_location_ = varname##_constant_; \
    TracyCLDeferred varname##_deferred_

#define TRACY_OPENCL_ZONE_(lifetime, ctx, varname, name, transient_name, color, depth, active) \
    TRACY_OPENCL_PLACE_(varname, name, color); \
    ::tracy::OpenCLCtxScope varname(tracy_opencl_handle_(ctx), &varname##_location_, transient_name, depth, \
                                                 active, &varname##_deferred_); \
    TRACY_OPENCL_SEND_(varname##_deferred_)

#define TRACY_OPENCL_QUEUE_ZONE_(lifetime, ctx, varname, queue, name, transient_name, color, active) \
    TRACY_OPENCL_PLACE_(varname, name, color); \
    ::tracy::opencl_bridge::QueueScope varname(tracy_opencl_handle_(ctx), TRACY_OPENCL_UNWRAP_(cl_command_queue, queue), \
                                             &varname##_location_, transient_name, TRACY_OPENCL_DEPTH_, active, \
                                             &varname##_deferred_); \
    TRACY_OPENCL_SEND_(varname##_deferred_); \
    varname.Begin_()

/* Evaluates an expression that gives an event in a zone, which covers that event, and gives its value. */
#define TracyCLTimed(ctx, name, ...) \
    [&](const char *tracy_opencl_function_) { \
        static constexpr const char *tracy_opencl_name_ = name; \
        static TracyCLLocation tracy_opencl_location_ = {tracy_opencl_name_, tracy_opencl_function_, __FILE__, \
                                                         TRACY_OPENCL_UNSIGNED_(__LINE__), 0, nullptr}; \
        TracyCLDeferred tracy_opencl_deferred_; \
        ::tracy::OpenCLCtxScope tracy_opencl_timed_(tracy_opencl_handle_(ctx), &tracy_opencl_location_, nullptr, \
                                                                 TRACY_OPENCL_DEPTH_, true, &tracy_opencl_deferred_); \
        TRACY_OPENCL_SEND_(tracy_opencl_deferred_); \
        auto tracy_opencl_value_ = (__VA_ARGS__); \
        TracyCLNamedZoneSetEvent(tracy_opencl_timed_, tracy_opencl_value_); \
        return tracy_opencl_value_; \
    }(__func__)

#endif /* TRACY_OPENCL_FOR_CPP_H */
