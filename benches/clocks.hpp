// Wall and CPU time, in nanoseconds.
#pragma once

#include <cstdint>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <string>
#include <thread>
#include <vector>

inline int64_t read_clock(clockid_t clock) {
    timespec time{};
    clock_gettime(clock, &time);
    return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

inline int64_t now() { return read_clock(CLOCK_MONOTONIC); }

// Tracy's threads and ours. Their work lags behind the launches that cause it, so it is counted apart.
class ProfilerThreads {
public:
    ProfilerThreads() {
        for (const auto &task : std::filesystem::directory_iterator("/proc/self/task")) {
            std::string name;
            std::getline(std::ifstream(task.path() / "comm"), name);
            if (name.starts_with("Tracy ") || name.starts_with("tracy-opencl")) {
                clocks.push_back(clock_of(std::stoi(task.path().filename())));
            }
        }
    }

    int64_t cpu_time() const {
        int64_t sum = 0;
        for (clockid_t clock : clocks) sum += read_clock(clock);
        return sum;
    }

    // A new client reads the program's symbols, which takes long and is no launch's cost.
    void wait_until_quiet() const {
        constexpr int64_t WINDOW = 30'000'000;
        for (int attempt = 0; attempt < 100 && !clocks.empty(); attempt++) {
            const int64_t before = cpu_time();
            std::this_thread::sleep_for(std::chrono::nanoseconds(WINDOW));
            if (cpu_time() - before < WINDOW / 10) return;
        }
    }

private:
    // Linux's encoding, since pthread_getcpuclockid needs a pthread_t.
    static clockid_t clock_of(int thread_id) { return (~thread_id << 3) | 6; }

    std::vector<clockid_t> clocks;
};
