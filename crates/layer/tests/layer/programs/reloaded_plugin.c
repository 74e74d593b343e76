/* It is built twice, with its call on another line. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

int flush(cl_command_queue queue)
{
#line LINE
    return clFinish(queue) + 1;
}
