/* Uses the macros where there is neither Tracy nor OpenCL. */
#include <TracyOpenCL.h>

int main(void) {
    TracyCLCtx gpu = TracyCLContext(context, device);
    TracyCLZone(gpu, "zone");
    TracyCLZoneSetEvent(event);
    TracyCLQueueZoneBegin(gpu, all, queue, "all");
    TracyCLQueueZoneEnd(all);
    TracyCLCollect(gpu);
    TracyCLDestroy(gpu);
    return (int)TracyCLStatistic(TRACY_OPENCL_SHOWN);
}
