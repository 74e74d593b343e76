#include <algorithm>
#include <array>
#include <barrier>
#include <thread>

#include "submitter.hpp"
#include "workloads.hpp"

namespace {

constexpr size_t WARM_UP_CYCLES = 1, FEWEST_CYCLES = 3;
// Bounds the client's queue on a driver that is faster than the viewer.
constexpr size_t MOST_LAUNCHES = 500'000;
// Processes differ by more than a budget, so a whole run has an untraced block for so many others.
constexpr int PER_UNTRACED = 4;
// Lets Tracy's thread, which wakes every 10 ms, send the last zones.
constexpr std::chrono::milliseconds DRAIN{25};

std::vector<cl_kernel> period_of(const Device &device, const Launches &launches) {
    auto lasting = [&](const char *name, double us) { return device.kernel(name, us * launches.spins_per_us); };
    if (launches.kernels == "tiny") return {device.kernel("tiny", 1)};
    if (launches.kernels == "1ms") return {lasting("steady", 1000)};
    if (launches.kernels != "mixed") fail("no kernels are called " + launches.kernels);
    // Timing every 100th launch would see one kernel only, and every 100th of a kernel one of its lengths.
    std::vector<cl_kernel> period(100, lasting("steady", 10));
    const cl_kernel varied[] = {lasting("varied", 20), lasting("varied", 30)};
    for (size_t i = 0; i < 20; i++) period[5 * i + 1] = varied[i % 2];
    period[37] = lasting("rare", 200);
    return period;
}

// Decides which block the threads run next, and keeps the results. A cycle is a block of each mode.
class Schedule {
public:
    std::vector<Block> blocks;
    bool is_over = false;

    explicit Schedule(const Launches &launches)
        : blocks(launches.threads),
          per_block(launches.threads * launches.waits_per_block * launches.per_wait),
          duration(launches.seconds * 1e9) {}

    Mode mode() const { return order[done % MODES]; }

    // Runs while every thread waits.
    void end_block() {
        const int64_t cpu = read_clock(CLOCK_PROCESS_CPUTIME_ID) - profiler.cpu_time();
        if (done >= WARM_UP_CYCLES * MODES) record(cpu - cpu_before);
        cpu_before = cpu;
        if (++done % MODES != 0) return;
        std::next_permutation(order.begin(), order.end());
        const size_t cycles = done / MODES;
        if (cycles == WARM_UP_CYCLES) start_measuring();
        is_over = cycles >= WARM_UP_CYCLES + FEWEST_CYCLES && (now() > deadline || cycles * per_block > MOST_LAUNCHES);
    }

    void print() const {
        std::this_thread::sleep_for(DRAIN);
        const double measured = results[SUBJECT].size() * per_block;
        std::printf(R"({"launches":%zu,"profiler_cpu":%.2f,"cycles":[)", done / MODES * per_block,
                    (profiler.cpu_time() - profiler_before) / measured);
        for (size_t i = 0; i < results[SUBJECT].size(); i++) {
            std::printf(R"(%s{"untraced":%s,"floor":%s,"subject":%s})", i ? "," : "", results[UNTRACED][i].c_str(),
                        results[FLOOR][i].c_str(), results[SUBJECT][i].c_str());
        }
        std::puts("]}");
    }

private:
    void start_measuring() {
        profiler = ProfilerThreads();
        profiler_before = profiler.cpu_time();
        cpu_before = read_clock(CLOCK_PROCESS_CPUTIME_ID) - profiler_before;
        deadline = now() + duration;
    }

    void record(int64_t cpu) {
        Block all{INT64_MAX, 0, 0};
        for (const Block &block : blocks) {
            all = {std::min(all.start, block.start), std::max(all.end, block.end), all.direct + block.direct};
        }
        const double count = per_block;
        char text[128];
        std::snprintf(text, sizeof text, R"({"wall":%.2f,"cpu":%.2f,"direct":%.2f})", (all.end - all.start) / count,
                      cpu / count, all.direct / count);
        results[mode()].push_back(text);
    }

    const size_t per_block;
    const int64_t duration;
    std::array<Mode, MODES> order{UNTRACED, FLOOR, SUBJECT};
    std::vector<std::string> results[MODES];
    ProfilerThreads profiler;
    size_t done = 0;
    int64_t deadline = 0, cpu_before = 0, profiler_before = 0;
};

}

void run_whole(const Device &device, const Launches &launches) {
    const std::vector<cl_kernel> period = period_of(device, launches);
    const size_t waits = std::max<size_t>(1, launches.waits_per_block / 500), one = 1;
    auto time_of = [&](cl_command_queue queue, auto enqueue, auto finish) {
        const int64_t start = now();
        for (size_t wait = 0, launch = 0; wait < waits; wait++) {
            for (size_t i = 0; i < launches.per_wait; i++) {
                check(enqueue(queue, period[launch++ % period.size()], 1, nullptr, &one, &one, 0, nullptr, nullptr),
                      "clEnqueueNDRangeKernel");
            }
            check(finish(queue), "clFinish");
        }
        return now() - start;
    };
    cl_command_queue queue = clCreateCommandQueue(device.context, device.id, 0, nullptr), untraced = device.untraced_queue();
    int64_t excess = 0;
    for (size_t done = 0; done < launches.waits_per_block; done += PER_UNTRACED * waits) {
        excess -= PER_UNTRACED * time_of(untraced, device.driver->clEnqueueNDRangeKernel, device.driver->clFinish);
        for (int i = 0; i < PER_UNTRACED; i++) excess += time_of(queue, clEnqueueNDRangeKernel, clFinish);
    }
    std::printf("launches_ms %.3f\n", excess / 1e6);
}

void measure_launches(const Device &device, const Launches &launches) {
    std::vector<void *> contexts;
    std::vector<Submitter> submitters;
    for (size_t i = 0; i < launches.threads; i++) {
        if (i == 0 || !zones_are_thread_safe()) contexts.push_back(zones_create(device.context, device.id));
        submitters.emplace_back(device, contexts.back(), period_of(device, launches), launches.events || contexts.back());
    }
    wait_for_viewer();

    Schedule schedule(launches);
    std::barrier barrier(launches.threads, [&]() noexcept { schedule.end_block(); });
    std::vector<std::thread> threads;
    for (size_t i = 0; i < launches.threads; i++) {
        threads.emplace_back([&, i] {
            while (!schedule.is_over) {
                schedule.blocks[i] = submitters[i].run(schedule.mode(), launches.waits_per_block, launches.per_wait);
                barrier.arrive_and_wait();
            }
        });
    }
    for (std::thread &thread : threads) thread.join();
    schedule.print();
    for (void *zones : contexts) zones_destroy(zones);
}
