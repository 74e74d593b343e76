// The measurements. Each prints its figures, which crates/bench reads.
#pragma once

#include "clocks.hpp"
#include "device.hpp"

struct Launches {
    // "tiny", "1ms" or "mixed".
    std::string kernels;
    size_t threads, waits_per_block, per_wait;
    double seconds, spins_per_us;
    // Whether a program without zones asks for events all the same.
    bool events;
};

// Alternates blocks of each Mode, so that noise slower than a block cancels out in their differences.
void measure_launches(const Device &device, const Launches &launches);
// As an ordinary program runs them, on a queue without profiling. Prints what they took beyond untraced ones.
void run_whole(const Device &device, const Launches &launches);
// A zone that does nothing, being inactive or having no viewer.
void measure_idle_zones(const Device &device, bool active);
void measure_futile_collect(const Device &device, size_t pending);

// The runner closes stdin once its viewer has connected.
inline void wait_for_viewer() {
    while (std::getchar() != EOF) {}
    ProfilerThreads().wait_until_quiet();
}
