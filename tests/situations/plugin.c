/* A module that opens a zone and is then unloaded. */
#include <TracyOpenCL.h>

void trace_in_plugin(TracyCLCtx gpu, cl_event (*launch)(void))
{
    TracyCLZone(gpu, "in the plugin");
    cl_event event = launch();
    TracyCLZoneSetEvent(event);
    clReleaseEvent(event);
}
