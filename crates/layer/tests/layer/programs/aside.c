/* The main thread makes no OpenCL call, and is the last to end. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static void *count_platforms(void *unused)
{
    cl_platform_id platform;
    cl_uint count;
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, NULL, &count);
    return unused;
}

int main(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, count_platforms, NULL);
    pthread_join(thread, NULL);
    printf("%d\nresting\n", getpid());
    fflush(stdout);
    getchar();
    pthread_exit(NULL);
}
