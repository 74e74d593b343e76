#include "TracyOpenCL.h"
#include "device.h"

void run_plugin(Device *d) {
    TracyCLCtx gpu = TracyCLContext(d->context, d->id);
    TracyCLContextName(gpu, NAME, sizeof NAME);
    {
        TracyCLZone(gpu, NAME);
        TracyCLZoneSetEvent(work(d, NAME));
    }
    finish(d);
    TracyCLDestroy(gpu);
}
