// A program that already uses Tracy.
#include "fixture.h"

#include <tracy/Tracy.hpp>

static void run(const char *scenario)
{
    SCENARIO(frame) {
        ZoneScopedN("frame");
        complete(blur, 10);
    }
}
