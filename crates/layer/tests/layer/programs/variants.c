// Kernels that share a name.
#include "fixture.h"

static const char *const SOURCE = "// the text of our kernel\n"
                                  "kernel void work(global int *a) {\n"
                                  "    local int shared[N];\n"
                                  "    shared[get_local_id(0)] = a[0];\n"
                                  "    barrier(CLK_LOCAL_MEM_FENCE);\n"
                                  "    a[get_global_id(0)] = shared[a[1] & 1];\n"
                                  "}\n";

static void launch_work(const char *source, const char *options, size_t items, int times)
{
    cl_program its = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    OK(clBuildProgram(its, 0, NULL, options, NULL, NULL));
    cl_kernel work = with_buffer(clCreateKernel(its, "work", NULL));
    OK(clReleaseProgram(its));
    while (times--) OK(clEnqueueNDRangeKernel(queue, work, 1, NULL, &items, &(size_t){2}, 0, NULL, NULL));
    OK(clReleaseKernel(work));
}

static void run(const char *scenario)
{
    SCENARIO(variants) {
        launch_work(SOURCE, "-DN=64", 8, 3);
        launch_work(SOURCE, "-DN=64", 16, 4);
        launch_work(SOURCE, "-DN=128", 8, 5);
        launch_work("kernel void work(global int *a) { a[0] = 1; }", "-DN=64", 8, 2);
    }
    SCENARIO(first) {
        OK(driver->script(queue, "delay=30ms,duration=9ms"));
        launch(blur, 5);
        launch(sharpen, 1);
    }
    SCENARIO(mangled) {
        cl_program its = build(context, "kernel void _Z5scaleIfEvPT_(global float *a) {}");
        cl_kernel scale = with_buffer(clCreateKernel(its, "_Z5scaleIfEvPT_", NULL));
        launch(scale, 1);
        OK(clReleaseKernel(scale));
        OK(clReleaseProgram(its));
    }
    OK(clFinish(queue));
}
