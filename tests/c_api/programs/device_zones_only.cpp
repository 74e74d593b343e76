// Written for Tracy's own header. Nothing else in it needs the client.
#include <tracy/TracyOpenCL.hpp>

#include "device.h"

int main() {
    static Device d;
    open_device(&d);
    TracyCLCtx gpu = TracyCLContext(d.context, d.id);
    {
        TracyCLZone(gpu, "only");
        TracyCLZoneSetEvent(work(&d, "only"));
    }
    finish(&d);
    TracyCLDestroy(gpu);
}
