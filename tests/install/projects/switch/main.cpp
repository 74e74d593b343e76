#define CL_TARGET_OPENCL_VERSION 120
#include HEADER

// Before the example includes our header by a name that only ours has.
extern TracyCLCtx unused;

#include "pipeline.c"
