#include "mixed.h"

TracyCLCtx gpu;

void work_in_c(TracyCLCtx context, Device *d) {
    CHECK(context == gpu);
    TracyCLZone(context, "c");
    TracyCLZoneSetEvent(work(d, "c"));
}
