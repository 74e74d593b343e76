// Two long kernels, and what the stand-in for NVML is to say of each.
#include "fixture.h"

#include <dlfcn.h>

static void run(const char *scenario)
{
    SCENARIO(bounds) {
        void (*set_use)(int dram, int fp32) = dlsym(dlopen("libnvidia-ml.so.1", RTLD_NOW), "set_use");
        OK(driver->configure("duration=1500ms"));
        set_use(90, 5);
        complete(blur, 1);
        set_use(3, 80);
        complete(sharpen, 1);
    }
}
