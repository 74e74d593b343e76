/* Commands of every kind. */
#include "fixture.h"

#include <CL/cl_ext.h>

static char host[BYTES];
static const size_t origin[3] = {0, 0, 0};

static void buffers(void)
{
    const size_t region[3] = {16, 4, 2};
    cl_mem other = clCreateBuffer(context, CL_MEM_READ_WRITE, BYTES, NULL, NULL);
    OK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 1000, host, 0, NULL, NULL));
    OK(clEnqueueFillBuffer(queue, other, host, 4, 0, 400, 0, NULL, NULL));
    OK(clEnqueueCopyBuffer(queue, buffer, other, 0, 0, 300, 0, NULL, NULL));
    OK(clEnqueueWriteBufferRect(queue, buffer, CL_TRUE, origin, origin, region, 0, 0, 0, 0, host, 0, NULL, NULL));
    OK(clEnqueueCopyBufferRect(queue, buffer, other, origin, origin, region, 0, 0, 0, 0, 0, NULL, NULL));
    OK(clEnqueueReadBufferRect(queue, other, CL_TRUE, origin, origin, region, 0, 0, 0, 0, host, 0, NULL, NULL));
    void *mapped = clEnqueueMapBuffer(queue, other, CL_TRUE, CL_MAP_READ, 0, 200, 0, NULL, NULL, NULL);
    OK(clEnqueueUnmapMemObject(queue, other, mapped, 0, NULL, NULL));
    OK(clEnqueueMigrateMemObjects(queue, 1, &other, 0, 0, NULL, NULL));
    OK(clEnqueueReadBuffer(queue, other, CL_TRUE, 0, 100, host, 0, NULL, NULL));
    OK(clReleaseMemObject(other));
}

static void images(void)
{
    const cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
    const cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 8, .image_height = 8};
    const size_t region[3] = {8, 2, 1};
    size_t pitch;
    cl_mem image = clCreateImage(context, CL_MEM_READ_WRITE, &format, &shape, NULL, NULL);
    cl_mem other = clCreateImage(context, CL_MEM_READ_WRITE, &format, &shape, NULL, NULL);
    OK(clEnqueueWriteImage(queue, image, CL_TRUE, origin, region, 0, 0, host, 0, NULL, NULL));
    OK(clEnqueueFillImage(queue, other, host, origin, region, 0, NULL, NULL));
    OK(clEnqueueCopyImage(queue, image, other, origin, origin, region, 0, NULL, NULL));
    OK(clEnqueueCopyImageToBuffer(queue, other, buffer, origin, region, 0, 0, NULL, NULL));
    OK(clEnqueueCopyBufferToImage(queue, buffer, image, 0, origin, region, 0, NULL, NULL));
    void *mapped = clEnqueueMapImage(queue, image, CL_TRUE, CL_MAP_READ, origin, region, &pitch, NULL, 0, NULL, NULL, NULL);
    OK(clEnqueueUnmapMemObject(queue, image, mapped, 0, NULL, NULL));
    OK(clEnqueueReadImage(queue, image, CL_TRUE, origin, region, 0, 0, host, 0, NULL, NULL));
    OK(clReleaseMemObject(image));
    OK(clReleaseMemObject(other));
}

static void shared_virtual_memory(void)
{
    void *shared = clSVMAlloc(context, CL_MEM_READ_WRITE, 2048, 0);
    OK(clEnqueueSVMMemFill(queue, shared, host, 4, 512, 0, NULL, NULL));
    OK(clEnqueueSVMMemcpy(queue, CL_TRUE, host, shared, 256, 0, NULL, NULL));
    OK(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, shared, 128, 0, NULL, NULL));
    OK(clEnqueueSVMUnmap(queue, shared, 0, NULL, NULL));
    OK(clFinish(queue));
    clSVMFree(context, shared);
}

static void unified_shared_memory(void)
{
    EXTENSION(clDeviceMemAllocINTEL);
    EXTENSION(clEnqueueMemFillINTEL);
    EXTENSION(clEnqueueMemcpyINTEL);
    EXTENSION(clMemBlockingFreeINTEL);
    void *memory = clDeviceMemAllocINTEL(context, device, NULL, 2048, 0, NULL);
    OK(clEnqueueMemFillINTEL(queue, memory, host, 4, 512, 0, NULL, NULL));
    OK(clEnqueueMemcpyINTEL(queue, CL_TRUE, host, memory, 256, 0, NULL, NULL));
    OK(clMemBlockingFreeINTEL(context, memory));
}

static void command_buffer(void)
{
    EXTENSION(clCreateCommandBufferKHR);
    EXTENSION(clFinalizeCommandBufferKHR);
    EXTENSION(clEnqueueCommandBufferKHR);
    EXTENSION(clReleaseCommandBufferKHR);
    /* Headers differ in the types of its arguments. */
    cl_int (*record)(cl_command_buffer_khr, cl_command_queue, const void *, cl_kernel, cl_uint, const size_t *,
                     const size_t *, const size_t *, cl_uint, const void *, void *, void *) =
        clGetExtensionFunctionAddressForPlatform(platform, "clCommandNDRangeKernelKHR");
    size_t size = 1;
    cl_command_buffer_khr commands = clCreateCommandBufferKHR(1, &queue, NULL, NULL);
    OK(record(commands, NULL, NULL, blur, 1, NULL, &size, NULL, 0, NULL, NULL, NULL));
    OK(clFinalizeCommandBufferKHR(commands));
    OK(clEnqueueCommandBufferKHR(0, NULL, commands, 0, NULL, NULL));
    OK(clFinish(queue));
    OK(clReleaseCommandBufferKHR(commands));
}

static void CL_CALLBACK native(void *unused) { (void)unused; }

static void others(void)
{
    OK(clEnqueueTask(queue, blur, 0, NULL, NULL));
    OK(clEnqueueNativeKernel(queue, native, host, 4, 0, NULL, NULL, 0, NULL, NULL));
    OK(clEnqueueMarkerWithWaitList(queue, 0, NULL, NULL));
    OK(clEnqueueBarrierWithWaitList(queue, 0, NULL, NULL));
    OK(clEnqueueBarrier(queue));
    OK(clFinish(queue));
}

static void run(const char *scenario)
{
    SCENARIO(buffers) buffers();
    SCENARIO(images) images();
    SCENARIO(svm) shared_virtual_memory();
    SCENARIO(usm) unified_shared_memory();
    SCENARIO(command_buffer) command_buffer();
    SCENARIO(others) others();
}
