// Makes one call into Tracy's client for each word of its arguments, so that a test can state the
// stream it wants. Device times are nanoseconds after the creation of their row.
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <mutex>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

#include "tracy/Tracy.hpp"
#include "tracy/TracyC.h"

namespace {

// As large as NVIDIA's, which no double holds to the nanosecond.
constexpr int64_t epoch = 1800000000000000000;
constexpr uint8_t opencl = 3;
const char* const pool = "pool";

std::stringstream script;
std::vector<TracyCZoneCtx> cpu_zones;
uint8_t row;

template <typename T = int64_t> T next() {
    T value{};
    script >> value;
    return value;
}

uint16_t query() { return next<uint16_t>(); }

uint64_t static_location(const std::string& name) {
    return uint64_t(new ___tracy_source_location_data{strdup(name.c_str()), "submit", "a.c", 7, 0x112233});
}

uint64_t allocated_location(const std::string& name) {
    return ___tracy_alloc_srcloc_name(9, "b.c", 3, "launch", 6, name.data(), name.size(), 0x445566);
}

void begin(uint64_t location, uint16_t id) { ___tracy_emit_gpu_zone_begin_serial({location, id, row}); }
void end(uint16_t id) { ___tracy_emit_gpu_zone_end_serial({id, row}); }
void stamp(uint16_t id, int64_t time) { ___tracy_emit_gpu_time_serial({epoch + time, id, row}); }

void close_zone(int64_t start, int64_t stop) {
    end(1001);
    stamp(1000, start);
    stamp(1001, stop);
}

bool device_step(const std::string& word) {
    if (word == "row") {
        row = uint8_t(next());
    } else if (word == "context") {
        row = uint8_t(next());
        ___tracy_emit_gpu_new_context_serial({epoch, 1.f, row, 0, opencl});
        ___tracy_emit_gpu_context_name_serial({row, "gpu", 3});
    } else if (word == "begin") {
        const auto location = static_location(next<std::string>());
        begin(location, query());
    } else if (word == "begin-allocated") {
        const auto location = allocated_location(next<std::string>());
        ___tracy_emit_gpu_zone_begin_alloc_serial({location, query(), row});
    } else if (word == "begin-stack") {
        const auto location = static_location(next<std::string>());
        ___tracy_emit_gpu_zone_begin_callstack_serial({location, 2, query(), row});
    } else if (word == "end") {
        end(query());
    } else if (word == "time") {
        const auto id = query();
        stamp(id, next());
    } else if (word == "zone") {
        begin(static_location(next<std::string>()), 1000);
        const auto start = next();
        close_zone(start, next());
    } else if (word == "sync") {
        ___tracy_emit_gpu_time_sync_serial({epoch + next(), row});
    } else if (word == "calibrate") {
        ___tracy_emit_gpu_calibration_serial({epoch + 1, 1, row});
    } else if (word == "many" || word == "many-static" || word == "many-allocated") {
        static int64_t now = 0;
        const auto shared = static_location("k");
        for (auto left = next(); left > 0; --left, now += 10) {
            if (word == "many-allocated") {
                ___tracy_emit_gpu_zone_begin_alloc_serial({allocated_location(std::to_string(left)), 1000, row});
            } else {
                begin(word == "many" ? shared : static_location("k"), 1000);
            }
            close_zone(now, now + 7);
        }
    } else {
        return false;
    }
    return true;
}

bool host_step(const std::string& word) {
    if (word == "enter") {
        const auto location = static_location(next<std::string>());
        cpu_zones.push_back(___tracy_emit_zone_begin((___tracy_source_location_data*)location, 1));
    } else if (word == "leave") {
        ___tracy_emit_zone_end(cpu_zones.back());
        cpu_zones.pop_back();
    } else if (word == "leave-outer") {
        ___tracy_emit_zone_end(cpu_zones.front());
        cpu_zones.erase(cpu_zones.begin());
    } else if (word == "annotated") {
        ZoneScopedNS("plain", 2);
        ZoneName("renamed", 7);
        ZoneText("one", 3);
        ZoneText("two", 3);
        ZoneColor(0xabcdef);
        ZoneValue(42);
    } else if (word == "messages") {
        const std::string text(300, 'x');
        TracyAppInfo("info", 4);
        TracyMessageL("literal");
        TracyMessageLC("red", 0xff0000);
        TracyMessage(text.data(), text.size());
        TracyMessageC("blue", 4, 0x0000ff);
    } else if (word == "plot") {
        TracyPlot("load", next());
    } else if (word == "lock") {
        static TracyLockable(std::mutex, mutex);
        const auto hold = [] { std::lock_guard<LockableBase(std::mutex)> held(mutex); };
        hold();
        std::thread(hold).join();
        FrameMark;
    } else if (word == "alloc") {
        const auto address = next();
        TracyAllocN((void*)address, size_t(5) << 32, pool);
    } else if (word == "free") {
        const auto address = next();
        TracyFreeN((void*)address, pool);
    } else {
        return false;
    }
    return true;
}

bool control_step(const std::string& word) {
    if (word == "sleep") {
        std::this_thread::sleep_for(std::chrono::milliseconds(next()));
    } else if (word == "wait") {
        std::string line;
        std::getline(std::cin, line);
    } else if (word == "say") {
        std::cout << next<std::string>() << std::endl;
    } else {
        return false;
    }
    return true;
}

}  // namespace

int main(int argc, char** argv) {
    for (int i = 1; i < argc; ++i) script << argv[i] << ' ';
    for (std::string word; script >> word;) {
        if (!device_step(word) && !host_step(word) && !control_step(word)) {
            std::cerr << "unknown step " << word << '\n';
            return 2;
        }
    }
}
