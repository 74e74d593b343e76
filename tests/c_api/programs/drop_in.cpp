// Written for Tracy's own header, with the habits of public programs. It builds with either.
#define CL_TARGET_OPENCL_VERSION 120
#include HEADER

#include <cstring>
#include <memory>
#include <string>
#include <type_traits>

#include "device.h"

#if defined EXPECT_BRIDGE != defined TRACY_OPENCL_BRIDGE
#error "the wrong header won"
#endif

struct Destroy {
    void operator()(std::remove_pointer<TracyCLCtx>::type *context) const { TracyCLDestroy(context); }
};

struct Renderer {
    TracyCLCtx gpu;
    Device d;

    void Blur() {
        ZoneScopedN("submit");
        TracyCLZoneC(gpu, __func__, tracy::Color::Yellow);
        TracyCLZoneSetEvent(work(&d, "Blur"));
    }

    template <int Number> void Pass() {
        TracyCLZoneTransient(gpu, zone, ("pass" + std::to_string(Number)).c_str(), true);
        tracy::OpenCLCtxScope &scope = zone;
        scope.SetEvent(work(&d, Number == 1 ? "pass1" : "pass2"));
    }

    void GiveUp(bool early) {
        TracyCLZone(gpu, "early");
        if (early) return;
        TracyCLZoneSetEvent(work(&d, "early"));
    }
};

static_assert(std::is_same<TracyCLCtx, tracy::OpenCLCtx *>::value, "a raw pointer");

int main() {
    static Renderer renderer;
    std::memset(&renderer, 0, sizeof renderer);
    CHECK(renderer.gpu == nullptr);
    open_device(&renderer.d);
    std::unique_ptr<tracy::OpenCLCtx, Destroy> owner(TracyCLContext(renderer.d.context, renderer.d.id));
    renderer.gpu = owner.get();

    char buffer[16] = "GPU";
    TracyCLContextName(owner, buffer, std::strlen(buffer));
    std::strcpy(buffer, "reused");

    renderer.GiveUp(true);
    renderer.Blur();
    renderer.Pass<1>();
    renderer.Pass<2>();
    [] {
        TracyCLZone(renderer.gpu, "lambda");
        TracyCLZoneSetEvent(work(&renderer.d, "lambda"));
    }();
    finish(&renderer.d);
    renderer.gpu->Collect();
    TracyCLCollect(owner);
}
