// A little of everything that the page shows, with text that looks like markup.
#include "fixture.h"

static void narrow(cl_kernel kernel, int times)
{
    while (times--) OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL)); // <blink>narrow</blink>
}

static void with_options(const char *options)
{
    const char *source = "kernel void fill(global int *a) { a[0] = N; }";
    cl_program its = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    OK(clBuildProgram(its, 0, NULL, options, NULL, NULL));
    cl_kernel fill = with_buffer(clCreateKernel(its, "fill", NULL));
    complete(fill, 1);
    OK(clReleaseKernel(fill));
    OK(clReleaseProgram(its));
}

static void leak(void)
{
    for (int i = 0; i < 200; i++) CHECK(clCreateBuffer(context, 0, 1 << 16, NULL, NULL)); // <blink>leak</blink>
}

static void run(const char *scenario)
{
    SCENARIO(answers) {
        static char mine[2000000];
        cl_mem shared = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, sizeof mine, mine, NULL);
        OK(driver->configure("duration=30ms"));
        with_options("-DN=1");
        OK(driver->configure("duration=10ms"));
        with_options("-DN=2");
        leak();
        OK(clReleaseMemObject(shared));
    }
    SCENARIO(page) {
        #define TEN(text) text text text text text text text text text text
        const char *source = "// odd() { comes last }\nkernel void odd(global int *a);\n"
                             "kernel void oddly(global int *a) {" TEN(TEN("\n")) "odd(a); }\n"
                             "kernel void odd(global int *a) { /* </pre></script><img src=x onerror=alert(1)> */ }";
        cl_program its = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
        OK(clBuildProgram(its, 0, NULL, "-DA=\"><marquee>", NULL, NULL));
        cl_kernel odd = with_buffer(clCreateKernel(its, "odd", NULL));
        OK(driver->configure("duration=40ms"));
        narrow(odd, 2);
        OK(driver->configure("duration=2ms"));
        launch(blur, 9);
        complete(sharpen, 10);
        OK(clReleaseKernel(odd));
        OK(clReleaseProgram(its));
    }
}
