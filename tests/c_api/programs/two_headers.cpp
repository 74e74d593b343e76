// Compiled twice, once with each TracyOpenCL.hpp. SHARED says how the user gets the creator's context.
#define CL_TARGET_OPENCL_VERSION 120
#include <tracy/TracyOpenCL.hpp>

#include "device.h"

struct Program {
    Device device;
    TracyCLCtx gpu;
};

#define PARAMETER 1
#define VARIABLE 2
#define MEMBER 3
#define NOTHING 4

#if SHARED == PARAMETER
void use(Program *program, TracyCLCtx gpu);
#else
void use(Program *program);
#endif
extern TracyCLCtx gpu;

#ifdef IS_CREATOR
TracyCLCtx gpu;

int main() {
    static Program program;
    open_device(&program.device);
    gpu = program.gpu = TracyCLContext(program.device.context, program.device.id);
#if SHARED == PARAMETER
    use(&program, gpu);
#else
    use(&program);
#endif
    TracyCLCollect(gpu);
    TracyCLDestroy(gpu);
}
#else
#if SHARED == PARAMETER
void use(Program *program, TracyCLCtx gpu) {
#else
void use(Program *program) {
#endif
#if SHARED == MEMBER
    TracyCLCtx gpu = program->gpu;
#elif SHARED == NOTHING
    TracyCLCtx gpu = TracyCLContext(program->device.context, program->device.id);
#endif
    {
        TracyCLZone(gpu, "copy");
        TracyCLZoneSetEvent(work(&program->device, "copy"));
    }
    finish(&program->device);
    gpu->Collect();
}
#endif
