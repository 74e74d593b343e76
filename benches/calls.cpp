// Calls that should cost next to nothing.
#include "clocks.hpp"
#include "workloads.hpp"
#include "zones.h"

namespace {

// `action` makes `calls` calls.
template <class Action> void print_time_per_call(size_t zones, size_t calls, Action action) {
    std::printf(R"({"launches":%zu,"calls":[)", zones);
    for (int i = 0; i < 21; i++) {
        const int64_t start = now();
        action();
        std::printf("%s%.3f", i ? "," : "", double(now() - start) / calls);
    }
    std::puts("]}");
}

struct BlockedQueue {
    cl_command_queue queue;
    cl_kernel kernel;
    cl_event gate;
    std::vector<cl_event> events;

    static cl_event launch(void *blocked) {
        BlockedQueue &self = *static_cast<BlockedQueue *>(blocked);
        return self.events.emplace_back(enqueue(self.queue, self.kernel, self.events.empty() ? self.gate : nullptr));
    }
};

}

void measure_idle_zones(const Device &device, bool active) {
    constexpr size_t ZONES = 200'000;
    void *zones = zones_create(device.context, device.id);
    cl_command_queue queue = device.profiling_queue();
    cl_event event = enqueue(queue, device.kernel("tiny", 1));
    check(clFinish(queue), "clFinish");
    wait_for_viewer();
    print_time_per_call(0, ZONES, [&] { zones_repeat(zones, ZONES, event, active); });
    zones_destroy(zones);
}

void measure_futile_collect(const Device &device, size_t pending) {
    constexpr size_t COLLECTS = 200;
    void *zones = zones_create(device.context, device.id);
    cl_int status;
    BlockedQueue blocked{device.profiling_queue(), device.kernel("tiny", 1), clCreateUserEvent(device.context, &status), {}};
    check(status, "clCreateUserEvent");
    wait_for_viewer();
    zones_submit(zones, pending, BlockedQueue::launch, &blocked);
    print_time_per_call(pending, COLLECTS, [&] {
        for (size_t i = 0; i < COLLECTS; i++) zones_collect(zones);
    });
    check(clSetUserEventStatus(blocked.gate, CL_COMPLETE), "clSetUserEventStatus");
    check(clFinish(blocked.queue), "clFinish");
    zones_collect(zones);
    for (cl_event event : blocked.events) clReleaseEvent(event);
    zones_destroy(zones);
}
