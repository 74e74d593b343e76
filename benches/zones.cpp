// Zones through TracyOpenCL.hpp. The include path decides whether that is Tracy's or ours.
#include "zones.h"

#include <tracy/TracyOpenCL.hpp>

bool zones_are_thread_safe() {
#ifdef TRACY_OPENCL_BRIDGE
    return true;
#else
    return false;
#endif
}

void *zones_create([[maybe_unused]] cl_context context, [[maybe_unused]] cl_device_id device) {
    return TracyCLContext(context, device);
}

void zones_destroy([[maybe_unused]] void *zones) { TracyCLDestroy(static_cast<TracyCLCtx>(zones)); }

void zones_submit([[maybe_unused]] void *zones, size_t count, Launch launch, void *submitter) {
    for (size_t i = 0; i < count; i++) {
        TracyCLZone(static_cast<TracyCLCtx>(zones), "launch");
        [[maybe_unused]] cl_event event = launch(submitter);
        TracyCLZoneSetEvent(event);
    }
}

void zones_repeat([[maybe_unused]] void *zones, size_t count, [[maybe_unused]] cl_event event, bool active) {
    // Keeps the compiler from taking the test out of the loop.
    [[maybe_unused]] volatile bool is_active = active;
    for (size_t i = 0; i < count; i++) {
        TracyCLNamedZone(static_cast<TracyCLCtx>(zones), zone, "repeat", is_active);
        TracyCLNamedZoneSetEvent(zone, event);
    }
}

void zones_collect([[maybe_unused]] void *zones) {
    [[maybe_unused]] TracyCLCtx context = static_cast<TracyCLCtx>(zones);
    TracyCLCollect(context);
}
