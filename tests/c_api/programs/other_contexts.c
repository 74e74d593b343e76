/* 64 Vulkan and OpenGL contexts, numbered as Tracy's back ends do, among more of ours than there are ids. */
#include <tracy/TracyC.h>

#include "TracyOpenCL.h"
#include "device.h"

enum { OPENGL = 1, VULKAN = 2 };

int main(void) {
    static Device d;
    open_device(&d);
    for (int i = 0; i < 210; i++) {
        char name[16];
        if (i % 3 == 0 && i / 3 < 64) {
            struct ___tracy_gpu_new_context_data other = {0, 1.0f, (uint8_t)(i / 3), 0, i % 2 ? OPENGL : VULKAN};
            ___tracy_emit_gpu_new_context_serial(other);
        }
        TracyCLCtx gpu = TracyCLContext(d.context, d.id);
        snprintf(name, sizeof name, "n%d", i);
        TracyCLContextName(gpu, name, sizeof name);
        {
            TracyCLZoneTransient(gpu, zone, name, 1);
            TracyCLNamedZoneSetEvent(zone, work(&d, name));
        }
        finish(&d);
        TracyCLDestroy(gpu);
    }
    return 0;
}
