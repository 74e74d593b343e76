/* Asks for a context that cannot be had, then uses every macro on the null that it gets. */
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <TracyOpenCL.h>
#include <stdio.h>
#include <string.h>

static void use_every_macro(TracyCLCtx gpu)
{
    TracyCLContextName(gpu, "GPU", 3);
    { TracyCLZone(gpu, "a"); TracyCLZoneSetEvent(NULL); }
    { TracyCLZoneC(gpu, "b", 0xff0000); }
    { TracyCLZoneS(gpu, "c", 5); }
    { TracyCLZoneCS(gpu, "d", 0xff0000, 5); }
    TracyCLNamedZone(gpu, e, "e", 1);
    TracyCLNamedZoneC(gpu, f, "f", 0xff0000, 1);
    TracyCLNamedZoneS(gpu, g, "g", 5, 1);
    TracyCLNamedZoneCS(gpu, h, "h", 0xff0000, 5, 1);
    TracyCLZoneTransient(gpu, i, "i", 1);
    TracyCLZoneTransientS(gpu, j, "j", 5, 1);
    TracyCLZoneBegin(gpu, k, "k");
    TracyCLNamedZoneSetEvent(k, NULL);
    TracyCLZoneEnd(k);
    TracyCLCollect(gpu);
    TracyCLDestroy(gpu);
}

int main(int argc, char **argv)
{
    const char *mistake = argc > 1 ? argv[1] : "";
    cl_platform_id platform;
    cl_device_id devices[2] = {NULL, NULL};
    cl_context context = NULL;
    if (clGetPlatformIDs(1, &platform, NULL) == CL_SUCCESS) {
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 2, devices, NULL);
        context = clCreateContext(NULL, 1, devices, NULL, NULL, NULL);
    }
    cl_device_id device = strcmp(mistake, "null_device") == 0 ? NULL : devices[strcmp(mistake, "other_device") == 0];
    TracyCLCtx gpu = TracyCLContext(strcmp(mistake, "null_context") == 0 ? NULL : context, device);
    use_every_macro(gpu);
    if (context) clReleaseContext(context);
    puts(gpu ? "a context" : "no context");
    return 0;
}
