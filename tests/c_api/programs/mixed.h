#include "TracyOpenCL.h"

#include "device.h"

#ifdef __cplusplus
extern "C" {
#endif
extern TracyCLCtx gpu;
void work_in_c(TracyCLCtx context, Device *d);
#ifdef __cplusplus
}
#endif
