// Two long kernels, and what the stand-in for NVML is to say of each.
#include "fixture.h"

static void set_use(int dram, int fp32)
{
    FILE *use = fopen("use", "w");
    fprintf(use, "%d %d", dram, fp32);
    fclose(use);
}

static void run(const char *scenario)
{
    SCENARIO(bounds) {
        OK(driver->configure("duration=1500ms"));
        set_use(90, 5);
        complete(blur, 1);
        set_use(3, 80);
        complete(sharpen, 1);
    }
}
