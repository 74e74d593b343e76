// Tracy's client with our settings, and with stand-ins for some of its calls into the system.

#define TRACY_ENABLE
#define TRACY_DELAYED_INIT
#define TRACY_MANUAL_LIFETIME
#define TRACY_NO_BROADCAST
#define TRACY_NO_CONTEXT_SWITCH
#define TRACY_NO_CRASH_HANDLER
#define TRACY_NO_SAMPLING
#define TRACY_NO_SYSTEM_TRACING
#define TRACY_NO_VERIFY
#define TRACY_NO_WAIT_STACKS
#define TRACY_ONLY_IPV4
#define TRACY_ONLY_LOCALHOST
// Without it the client ends the program on a processor with no invariant TSC.
#define TRACY_TIMER_FALLBACK
// From 0.14 the client can read our own clock, which spares it 200 ms of calibration and its error.
#define TRACY_DISALLOW_HW_TIMER
// A failed assertion would abort the program.
#define NDEBUG 1

// The system's headers come first, so that the macros below change only Tracy's own calls.
#ifdef _WIN32
#define NOMINMAX 1
#include <winsock2.h>
#include <ws2tcpip.h>
#include <windows.h>
#else
#include <pthread.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>
#endif
#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <mutex>
#include <shared_mutex>
#include <string>
#include <thread>

namespace stand_in {

// As in lib.rs.
struct Hooks {
    intptr_t (*listener)();
    intptr_t (*accept)();
    intptr_t (*receive)(intptr_t socket, void *to, size_t size);
    intptr_t (*send)(intptr_t socket, const void *from, size_t size);
    FILE *(*open)(const char *path, const char *mode);
};

static Hooks hooks;
static std::atomic<uint64_t> times_idle, bytes_taken;
static thread_local bool is_worker;

// With broadcast off, the one socket that the client makes is its worker's listener.
static int listener() {
    is_worker = true;
    return static_cast<int>(hooks.listener());
}

// The worker sleeps only when it has sent everything.
template <class Time> static Time idle(Time time) {
    if (is_worker) times_idle.fetch_add(1, std::memory_order_relaxed);
    return time;
}

static size_t taken(size_t bytes) {
    bytes_taken.fetch_add(bytes, std::memory_order_relaxed);
    return bytes;
}

#ifdef __linux__
// With a manual lifetime the client asks for the thread's id in each Begin and End, which costs
// more than the rest of a zone. That is its one call with no arguments.
static long system_call(long number) {
    static thread_local long id;
    return id ? id : id = syscall(number);
}

template <class... Arguments> static long system_call(long number, Arguments... arguments) {
    return syscall(number, arguments...);
}
#define syscall(...) stand_in::system_call(__VA_ARGS__)
#endif

#ifdef _WIN32
// To name frames the client would take over the process's one DbgHelp session, which has no lock.
static DWORD setting(const char *name, char *to, DWORD size) {
    const DWORD length = GetEnvironmentVariableA(name, to, size);
    if (length > 0 || lstrcmpA(name, "TRACY_SYMBOL_OFFLINE_RESOLVE") != 0) return length;
    return lstrcpynA(to, "1", size) ? 1 : 0;
}
#define GetEnvironmentVariableA(name, to, size) stand_in::setting(name, to, size)
#endif

#ifdef __ELF__
// The client's threads outlive the modules' destructors, so its static objects are never destroyed.
extern "C" __attribute__((used, visibility("hidden"))) int tracy_opencl_never_destroy() { return 0; }
__asm__(".set __cxa_atexit, tracy_opencl_never_destroy");

// C++ takes the dynamic linker's lock to register a thread-local's destructor, which the client
// does while a lock of ours is held. It has one such variable and is never unloaded, so a key serves.
extern "C" __attribute__((used, visibility("hidden"))) int tracy_opencl_at_thread_exit(void (*destroy)(void *), void *object) {
    static pthread_key_t key;
    static void (*const known)(void *) = pthread_key_create(&key, destroy) == 0 ? destroy : nullptr;
    return known == destroy ? pthread_setspecific(key, object) : 0;
}
__asm__(".set __cxa_thread_atexit, tracy_opencl_at_thread_exit");
#endif

}

#define socket(family, type, protocol) stand_in::listener()
#define bind(socket, address, size) 0
#define accept(socket, peer, size) static_cast<int>((stand_in::hooks.accept)())
#define recv(socket, to, size, flags) static_cast<int>(stand_in::hooks.receive(socket, to, size))
#define send(socket, from, size, flags) static_cast<int>((stand_in::hooks.send)(socket, from, size))
#define fopen(path, mode) stand_in::hooks.open(path, mode)
#define sleep_for(time) sleep_for(stand_in::idle(time))
// The client's allocator gets all its memory from these.
#define mmap(at, size, access, flags, file, offset) \
    mmap(at, (flags) & MAP_ANON ? stand_in::taken(size) : (size), access, flags, file, offset)
#define VirtualAlloc(at, size, flags, access) VirtualAlloc(at, stand_in::taken(size), flags, access)
// In GCC's library this is the wall clock, which can be set.
#define high_resolution_clock steady_clock
// The allocator asks for static thread-local storage, of which a process has about 1.6 kB for all
// that it loads with dlopen. We would fail to load, or make a later library fail.
#define tls_model(model)
#if defined __MINGW64_VERSION_MAJOR && __MINGW64_VERSION_MAJOR < 11
#define RelationProcessorDie static_cast<LOGICAL_PROCESSOR_RELATIONSHIP>(5)
#endif

#include <TracyClient.cpp>

extern "C" {

void tracy_opencl_client_start(const stand_in::Hooks *hooks) {
    stand_in::hooks = *hooks;
    tracy::StartupProfiler();
}

// Unlike ShutdownProfiler, it frees nothing that other threads may still use.
void tracy_opencl_client_finish() {
    // The viewer opens on the last whole frames. With none, it shows only Tracy's own start.
    tracy::Profiler::SendFrameMark(nullptr);
    tracy::GetProfiler().RequestShutdown();
}

bool tracy_opencl_client_has_finished() { return tracy::GetProfiler().HasShutdownFinished(); }
uint64_t tracy_opencl_client_times_idle() { return stand_in::times_idle.load(std::memory_order_relaxed); }
uint64_t tracy_opencl_client_bytes_taken() { return stand_in::bytes_taken.load(std::memory_order_relaxed); }

}
