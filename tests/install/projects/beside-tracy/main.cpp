#define CL_TARGET_OPENCL_VERSION 120
#include <tracy/TracyOpenCL.hpp>

#ifndef TRACY_OPENCL_BRIDGE
#error "Tracy's own header won"
#endif

#define main pipeline
#include "pipeline.c"
#undef main

int main() {
    { ZoneScopedN("start"); }
    return pipeline();
}
