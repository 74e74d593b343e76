/* Part of TracyOpenCL.h: hands the program's Tracy client and OpenCL loader to the library.
 *
 * SPDX-License-Identifier: MIT OR Apache-2.0
 */
#ifndef TRACY_OPENCL_HOST_H
#define TRACY_OPENCL_HOST_H

#include <string.h>
#ifdef _WIN32
#include <stdlib.h>
#endif

#ifdef __cplusplus
#define TRACY_OPENCL_FUNCTION_(function) reinterpret_cast<TracyCLFunction>(function)
#else
#define TRACY_OPENCL_FUNCTION_(function) ((TracyCLFunction)(function))
#endif

/* Every supported client has these. Each is named ___tracy_ and its field's name. */
#define TRACY_OPENCL_CLIENT_FUNCTIONS_(each) \
    each(emit_gpu_new_context_serial) each(emit_gpu_context_name_serial) each(emit_gpu_zone_begin_serial) \
    each(emit_gpu_zone_begin_callstack_serial) each(emit_gpu_zone_end_serial) each(emit_gpu_time_serial) \
    each(emit_gpu_time_sync_serial) each(connected) each(emit_zone_begin) each(emit_zone_end) \
    each(emit_zone_text) each(emit_zone_value) each(emit_zone_color) each(emit_plot_int) each(emit_plot_config) \
    each(emit_memory_alloc_named) each(emit_memory_free_named) each(emit_message_appinfo)

/* Up to 0.13, Tracy tells its connection id to C++ alone, and on Windows later ones do too. */
#if defined __cplusplus && defined TRACY_ON_DEMAND && defined __has_include
#if __has_include(<tracy/Tracy.hpp>)
#include <tracy/Tracy.hpp>
#define TRACY_OPENCL_HAS_PROFILER_
#elif __has_include(<Tracy.hpp>)
#include <Tracy.hpp>
#define TRACY_OPENCL_HAS_PROFILER_
#endif
#endif

#if defined __ELF__ && defined __GNUC__
#include "TracyOpenCLLinked.h"
#else
#include "TracyOpenCLDeclared.h"
#endif

static inline TracyCLClient tracy_opencl_client_(void) {
    TracyCLClient client;
    memset(&client, 0, sizeof client);
    client.size = sizeof client;
#ifdef TRACY_ON_DEMAND
    client.flags = TRACY_OPENCL_MODULE_ON_DEMAND;
#endif
#ifdef _WIN32
    client.at_exit = TRACY_OPENCL_FUNCTION_(atexit);
#endif
    tracy_opencl_find_client_(&client);
    return client;
}

#if defined __ELF__ && defined __GNUC__
/* `tracy-opencl run --join` needs the client at the first OpenCL call. This runs after the client's
 * constructors and before the program's. The reference is weak, since a file may open no zone. */
static void tracy_opencl_weak_offer_(const TracyCLClient *) __attribute__((weakref("tracy_opencl_offer_client")));
__attribute__((constructor(200))) static void tracy_opencl_offer_(void) {
    TracyCLClient client = tracy_opencl_client_();
    if (tracy_opencl_weak_offer_) tracy_opencl_weak_offer_(&client);
}
#elif defined _WIN32
/* The same. Tracy gives its own constructors a higher priority than this. */
#ifdef __GNUC__
__attribute__((constructor(200)))
#endif
static void tracy_opencl_offer_(void) {
    TracyCLClient client = tracy_opencl_client_();
    tracy_opencl_offer_client(&client);
}
#if !defined __GNUC__ && defined __cplusplus
static const struct TracyOpenCLOffer_ {
    explicit TracyOpenCLOffer_(void (*offer)()) { offer(); }
} tracy_opencl_offered_(tracy_opencl_offer_);
#elif !defined __GNUC__
#pragma section(".CRT$XCU", read)
#ifdef __has_attribute
__attribute__((used))
#endif
__declspec(allocate(".CRT$XCU")) static void (*const tracy_opencl_offered_)(void) = tracy_opencl_offer_;
#endif
#endif

#if defined __GNUC__ || defined __clang__
#pragma GCC diagnostic push
/* clCreateCommandQueue is the one way to make a queue that every driver has. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#elif defined _MSC_VER
#pragma warning(push)
#pragma warning(disable : 4996)
#endif

static inline void *tracy_opencl_create_(cl_context context, cl_device_id device) {
    TracyCLClient client = tracy_opencl_client_();
    TracyCLLoader loader;

#ifdef TRACY_OPENCL_NEEDS_OWN_CLIENT_
    /* With weak references alone, the linker leaves out a client that is in a library. */
    tracy::Profiler &(*volatile keeps_the_client_linked)() = tracy::GetProfiler;
    static_cast<void>(keeps_the_client_linked);
#endif

    memset(&loader, 0, sizeof loader);
    loader.size = sizeof loader;
    loader.get_platform_ids = TRACY_OPENCL_FUNCTION_(clGetPlatformIDs);
    loader.get_platform_info = TRACY_OPENCL_FUNCTION_(clGetPlatformInfo);
    loader.get_device_info = TRACY_OPENCL_FUNCTION_(clGetDeviceInfo);
    loader.get_context_info = TRACY_OPENCL_FUNCTION_(clGetContextInfo);
    loader.retain_context = TRACY_OPENCL_FUNCTION_(clRetainContext);
    loader.release_context = TRACY_OPENCL_FUNCTION_(clReleaseContext);
    loader.create_command_queue = TRACY_OPENCL_FUNCTION_(clCreateCommandQueue);
    loader.release_command_queue = TRACY_OPENCL_FUNCTION_(clReleaseCommandQueue);
    loader.flush = TRACY_OPENCL_FUNCTION_(clFlush);
    loader.create_buffer = TRACY_OPENCL_FUNCTION_(clCreateBuffer);
    loader.release_mem_object = TRACY_OPENCL_FUNCTION_(clReleaseMemObject);
    loader.enqueue_write_buffer = TRACY_OPENCL_FUNCTION_(clEnqueueWriteBuffer);
    loader.retain_event = TRACY_OPENCL_FUNCTION_(clRetainEvent);
    loader.release_event = TRACY_OPENCL_FUNCTION_(clReleaseEvent);
    loader.get_event_info = TRACY_OPENCL_FUNCTION_(clGetEventInfo);
    loader.get_event_profiling_info = TRACY_OPENCL_FUNCTION_(clGetEventProfilingInfo);
    loader.get_command_queue_info = TRACY_OPENCL_FUNCTION_(clGetCommandQueueInfo);
    loader.retain_command_queue = TRACY_OPENCL_FUNCTION_(clRetainCommandQueue);
#ifdef CL_VERSION_1_1
    loader.create_user_event = TRACY_OPENCL_FUNCTION_(clCreateUserEvent);
    loader.set_user_event_status = TRACY_OPENCL_FUNCTION_(clSetUserEventStatus);
#endif
#ifdef CL_VERSION_1_2
    loader.enqueue_marker_with_wait_list = TRACY_OPENCL_FUNCTION_(clEnqueueMarkerWithWaitList);
#endif

    return tracy_opencl_create(&client, &loader, context, device);
}

#if defined __GNUC__ || defined __clang__
#pragma GCC diagnostic pop
#elif defined _MSC_VER
#pragma warning(pop)
#endif

#endif /* TRACY_OPENCL_HOST_H */
