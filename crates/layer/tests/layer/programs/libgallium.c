/* By its name, a driver of both OpenCL and OpenGL. */
#include <unistd.h>

int swap_buffers(void)
{
    return usleep(100000) == 0;
}
