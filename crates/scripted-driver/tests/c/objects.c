#include "fixture.h"
#include <CL/cl_ext.h>
#include <sys/wait.h>
#include <unistd.h>

#define LOAD(name) \
    name##_fn name; \
    *(void **)&name = clGetExtensionFunctionAddressForPlatform(platform, #name)

static cl_event kept;

static void release_kept(void) { clReleaseEvent(kept); }

static int is_named(cl_kernel which, const char *name)
{
    char actual[64];
    OK(clGetKernelInfo(which, CL_KERNEL_FUNCTION_NAME, sizeof actual, actual, NULL));
    return strcmp(actual, name) == 0;
}

static void run(const char *scenario)
{
    SCENARIO(devices_share_a_name_and_sub_devices_know_their_parent) {
        cl_device_partition_property halves[] = {CL_DEVICE_PARTITION_EQUALLY, 4, 0};
        cl_device_id roots[2], parts[2], parent;
        char name[16];
        OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 2, roots, NULL));
        OK(clCreateSubDevices(roots[1], halves, 2, parts, NULL));
        OK(clGetDeviceInfo(parts[1], CL_DEVICE_PARENT_DEVICE, sizeof parent, &parent, NULL));
        OK(clGetDeviceInfo(parts[1], CL_DEVICE_NAME, sizeof name, name, NULL));
        CHECK(parent == roots[1] && parent != roots[0] && strcmp(name, "Twin") == 0);
        CHECK(!clCreateCommandQueue(context, roots[1], 0, NULL));
        OK(clReleaseDevice(parts[0]));
        CHECK(driver->count("live.device") == 1);
    }
    SCENARIO(queues_give_back_the_properties_they_were_made_with) {
        cl_queue_properties asked[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0}, got[3];
        cl_command_queue listed = clCreateCommandQueueWithProperties(context, device, asked, NULL);
        size_t size;
        OK(clGetCommandQueueInfo(listed, CL_QUEUE_PROPERTIES_ARRAY, sizeof got, got, &size));
        CHECK(size == sizeof asked && memcmp(asked, got, size) == 0);
        OK(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, 0, NULL, &size));
        CHECK(size == 0);
        CHECK(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, 1, got, NULL) == CL_INVALID_VALUE);
    }
    SCENARIO(kernels_keep_their_names_at_a_reused_address) {
        cl_kernel all[2], clone;
        OK(clCreateKernelsInProgram(program, 2, all, NULL));
        CHECK(is_named(all[0], "blur") && is_named(all[1], "sharpen"));
        OK(clReleaseKernel(all[0]));
        clone = clCloneKernel(all[1], NULL);
        CHECK(clone == all[0] && is_named(clone, "sharpen"));
        CHECK(!clCreateKernel(program, "absent", NULL));
    }
    SCENARIO(transfers_move_bytes) {
        char text[] = "abcd", *mapped, *shared;
        cl_mem from = clCreateBuffer(context, 0, 4, NULL, NULL), to = clCreateBuffer(context, 0, 4, NULL, NULL);
        LOAD(clHostMemAllocINTEL);
        LOAD(clEnqueueMemcpyINTEL);
        LOAD(clMemFreeINTEL);
        OK(clEnqueueWriteBuffer(queue, from, CL_FALSE, 0, 4, text, 0, NULL, NULL));
        OK(clEnqueueFillBuffer(queue, to, "x", 1, 0, 4, 0, NULL, NULL));
        OK(clEnqueueCopyBuffer(queue, from, to, 2, 1, 2, 0, NULL, NULL));
        OK(clEnqueueReadBuffer(queue, to, CL_TRUE, 0, 4, text, 0, NULL, NULL));
        CHECK(strcmp(text, "xcdx") == 0);
        CHECK(clEnqueueReadBuffer(queue, to, CL_TRUE, 1, 4, text, 0, NULL, NULL) == CL_INVALID_VALUE);
        mapped = clEnqueueMapBuffer(queue, to, CL_TRUE, CL_MAP_READ, 1, 2, 0, NULL, NULL, NULL);
        shared = clHostMemAllocINTEL(context, NULL, 3, 0, NULL);
        OK(clEnqueueMemcpyINTEL(queue, CL_TRUE, shared, mapped, 2, 0, NULL, NULL));
        CHECK(strcmp(shared, "cd") == 0);
        OK(clEnqueueUnmapMemObject(queue, to, mapped, 0, NULL, NULL));
        OK(clMemFreeINTEL(context, shared));
        CHECK(driver->count("queue0.commands") == 7 && driver->count("queue0.waits") == 3);
    }
    SCENARIO(other_entry_points_give_an_error) {
        cl_int error;
        cl_ulong time;
        CHECK(!clCreateSampler(context, CL_TRUE, CL_ADDRESS_NONE, CL_FILTER_LINEAR, &error));
        CHECK(error == CL_INVALID_OPERATION && driver->count("calls.clCreateSampler") == 1);
        CHECK(clGetDeviceAndHostTimer(device, &time, &time) == CL_INVALID_OPERATION);
    }
    SCENARIO(dead_handles_and_bad_text_are_faults) {
        cl_command_queue draining = new_queue(0);
        cl_event event = launch_after(draining, "hold=1,duration=0", NULL);
        OK(clReleaseCommandQueue(draining));
        OK(clFlush(draining));
        driver->release(1);
        CHECK(clFlush(draining) == CL_INVALID_COMMAND_QUEUE);
        OK(clReleaseEvent(event));
        CHECK(clReleaseEvent(event) == CL_INVALID_EVENT);
        CHECK(clRetainEvent((cl_event)kernel) == CL_INVALID_EVENT);
        CHECK(driver->script(NULL, "duration=soon") == CL_INVALID_VALUE);
        CHECK(driver->configure("fast") == CL_INVALID_VALUE && driver->count("typo") == -1);
    }
    SCENARIO(one_event_leaks_and_one_is_released_at_exit) {
        kept = finished("");
        OK(clRetainEvent(launch("")));
        OK(clFlush(queue));
        if (fork() == 0) exit(0);
        CHECK(wait(NULL) > 0);
        atexit(release_kept);
    }
}
