// The workload program. It is the same for every variant, but for what implements zones.h.
#include <algorithm>
#include <vector>

#include "workloads.hpp"

// Prints how many turns of the kernels' loop take a microsecond, and the device's name.
static void describe(const Device &device) {
    constexpr cl_uint SPINS = 500'000;
    cl_command_queue queue = device.profiling_queue();
    cl_kernel kernel = device.kernel("steady", SPINS);
    cl_ulong shortest = CL_ULONG_MAX;
    for (int i = 0; i < 20; i++) {
        cl_event event = enqueue(queue, kernel);
        cl_ulong start, end;
        check(clFinish(queue), "clFinish");
        check(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, nullptr), "reading START");
        check(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, nullptr), "reading END");
        shortest = std::min(shortest, end - start);
        clReleaseEvent(event);
    }
    std::printf("%f %s\n", SPINS * 1e3 / shortest, device.name().c_str());
}

int main(int argc, char **argv) {
    const std::vector<std::string> words(argv + 1, argv + argc);
    auto is = [&](const char *command, size_t arguments) { return words.size() == arguments + 1 && words[0] == command; };
    if (is("describe", 0)) {
        describe(Device());
    } else if (is("launches", 7)) {
        measure_launches(Device(), {words[1], std::stoul(words[2]), std::stoul(words[3]), std::stoul(words[4]),
                                    std::stod(words[5]), std::stod(words[6]), words[7] == "true"});
    } else if (is("whole", 4)) {
        run_whole(Device(), {words[1], 1, std::stoul(words[2]), std::stoul(words[3]), 0, std::stod(words[4]), false});
    } else if (is("inactive", 0) || is("no-viewer", 0)) {
        measure_idle_zones(Device(), words[0] == "no-viewer");
    } else if (is("collect", 1)) {
        measure_futile_collect(Device(), std::stoul(words[1]));
    } else {
        fail("expected describe, inactive, no-viewer, collect PENDING, whole KERNELS WAITS PER_WAIT SPINS_PER_US, or "
             "launches KERNELS THREADS WAITS_PER_BLOCK PER_WAIT SECONDS SPINS_PER_US EVENTS");
    }
}
