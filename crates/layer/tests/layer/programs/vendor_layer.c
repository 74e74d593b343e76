/* A layer below ours that gives a driver two more enqueue functions: a known one, and one that nobody knows. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <string.h>

static cl_icd_dispatch below, own;

static cl_int enqueue(cl_command_queue queue, cl_uint count, void *objects, void *payloads, cl_uint wait_count,
                      const cl_event *wait_list, cl_event *event)
{
    (void)count, (void)objects, (void)payloads;
    return below.clEnqueueBarrierWithWaitList(queue, wait_count, wait_list, event);
}

static void *look_up(cl_platform_id platform, const char *name)
{
    int is_ours = !strcmp(name, "clEnqueueSignalSemaphoresKHR") || !strcmp(name, "clEnqueueMagicACME");
    return is_ours ? (void *)enqueue : below.clGetExtensionFunctionAddressForPlatform(platform, name);
}

cl_int clGetLayerInfo(cl_layer_info name, size_t size, void *value, size_t *needed)
{
    if (name != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
    if (needed) *needed = sizeof(cl_layer_api_version);
    if (value && size) *(cl_layer_api_version *)value = CL_LAYER_API_VERSION_100;
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *target, cl_uint *own_count, const cl_icd_dispatch **table)
{
    const cl_uint known = sizeof own / sizeof(void *);
    *own_count = count < known ? count : known;
    memcpy(&below, target, *own_count * sizeof(void *));
    own = below;
    own.clGetExtensionFunctionAddressForPlatform = look_up;
    *table = &own;
    return CL_SUCCESS;
}
