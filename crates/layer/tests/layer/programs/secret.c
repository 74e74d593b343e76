// A zone whose source file the viewer will ask the client for.
#include "fixture.h"

#include <TracyOpenCL.h>

static void run(const char *scenario)
{
    SCENARIO(zone) {
        TracyCLCtx gpu = TracyCLContext(context, device);
        {
#line 1 "secret.txt"
            TracyCLQueueZone(gpu, queue, "zone");
            launch(blur, 1);
        }
        OK(clFinish(queue));
        TracyCLDestroy(gpu);
    }
}
