// One thread's launches.
#pragma once

#include <vector>

#include "clocks.hpp"
#include "device.hpp"
#include "zones.h"

enum Mode {
    // No event, no profiling queue, and straight to the driver.
    UNTRACED,
    // An event is requested and released, straight to the driver.
    FLOOR,
    // Through the loader, with the program's zones if it has any.
    SUBJECT,
    MODES
};

struct Block {
    int64_t start = 0, end = 0;
    // The time outside the enqueue calls and the waits: zones, collecting and releasing.
    int64_t direct = 0;
};

class Submitter {
public:
    // Launches go round `period`.
    Submitter(const Device &device, void *zones, std::vector<cl_kernel> period, bool subject_has_events)
        : zones(zones), period(std::move(period)) {
        const cl_icd_dispatch &driver = *device.driver;
        cl_command_queue queue = device.profiling_queue();
        routes[FLOOR] = {queue, true, driver.clEnqueueNDRangeKernel, driver.clFinish, driver.clReleaseEvent};
        routes[UNTRACED] = {device.untraced_queue(), false, driver.clEnqueueNDRangeKernel, driver.clFinish, nullptr};
        routes[SUBJECT] = {queue, subject_has_events, clEnqueueNDRangeKernel, clFinish, clReleaseEvent};
    }

    Block run(Mode mode, size_t waits, size_t per_wait) {
        const bool has_zones = mode == SUBJECT && zones;
        route = routes[mode];
        in_driver = 0;
        next = 0;
        events.reserve(per_wait);
        const int64_t start = now();
        for (size_t wait = 0; wait < waits; wait++) {
            if (has_zones) {
                zones_submit(zones, per_wait, launch, this);
            } else {
                for (size_t i = 0; i < per_wait; i++) launch(this);
            }
            in_driver -= now();
            check(route.finish(route.queue), "clFinish");
            in_driver += now();
            if (has_zones) zones_collect(zones);
            for (cl_event event : events) route.release(event);
            events.clear();
        }
        const int64_t end = now();
        return {start, end, end - start - in_driver};
    }

private:
    struct Route {
        cl_command_queue queue;
        bool has_events;
        decltype(&clEnqueueNDRangeKernel) enqueue;
        decltype(&clFinish) finish;
        decltype(&clReleaseEvent) release;
    };

    // Every mode makes this same call, so that its clock reads cancel out.
    [[gnu::noinline]] static cl_event launch(void *submitter) {
        Submitter &self = *static_cast<Submitter *>(submitter);
        const Route &route = self.route;
        const size_t one = 1;
        cl_kernel kernel = self.period[self.next];
        if (++self.next == self.period.size()) self.next = 0;
        cl_event event = nullptr;
        self.in_driver -= now();
        check(route.enqueue(route.queue, kernel, 1, nullptr, &one, &one, 0, nullptr, route.has_events ? &event : nullptr),
              "clEnqueueNDRangeKernel");
        self.in_driver += now();
        if (event) self.events.push_back(event);
        return event;
    }

    // Aligned so that threads share no cache line.
    alignas(128) void *zones;
    std::vector<cl_kernel> period;
    std::vector<cl_event> events;
    Route routes[MODES], route{};
    size_t next = 0;
    int64_t in_driver = 0;
};
