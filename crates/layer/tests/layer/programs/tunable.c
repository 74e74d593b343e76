/* Kernels in poor work-groups. They include step.h from the current folder. */
#include "fixture.h"

/* A product of two primes, so that there is one other size to compile for. */
enum { ITEMS = 251 * 8209 };

/* It starts with a byte order mark, as files from some editors do. */
static const char *const source =
    "\xef\xbb\xbf"
    "#include \"step.h\"\n"
    "kernel void add(global uchar *a) { a[get_global_id(0)] += STEP; }\n"
    "int lane(void) { return get_local_id(0); }\n"
    "kernel void scale(global uchar *a) { a[get_global_id(0)] *= 1 + lane(); }\n"
    "kernel void measure(global int *a) { a[0] = get_local_size(0); }\n";

static void enqueue(cl_kernel kernel, cl_mem memory, size_t global, size_t local)
{
    OK(clSetKernelArg(kernel, 0, sizeof memory, &memory));
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, local ? &local : NULL, 0, NULL, NULL)); // launch
}

static void run(const char *scenario)
{
    static unsigned char bytes[ITEMS];
    cl_program made = clCreateProgramWithSource(context, 1, (const char *[]){source}, NULL, NULL);
    OK(clBuildProgram(made, 0, NULL, "-I .", NULL, NULL));
    cl_mem memory = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, ITEMS, bytes, NULL);
    cl_kernel add = clCreateKernel(made, "add", NULL), scale = clCreateKernel(made, "scale", NULL);
    cl_kernel measure = clCreateKernel(made, "measure", NULL);

    SCENARIO(slow) {
        /* On these zeros any size gives the same outputs. */
        for (int i = 0; i < 3; i++) enqueue(scale, memory, ITEMS, 1);
        enqueue(add, memory, 7, 1);
        for (int i = 0; i < 6; i++) enqueue(add, memory, ITEMS, 1);
        enqueue(scale, memory, 251, 1);
        OK(clEnqueueReadBuffer(queue, memory, CL_TRUE, 0, ITEMS, bytes, 0, NULL, NULL));
        long sum = 0;
        for (int i = 0; i < ITEMS; i++) sum += bytes[i];
        printf("%ld\n", sum);
    }
    /* Prints the size that each launch had. The arguments are pairs of a global and a local size. */
    SCENARIO(sizes) for (char **size = arguments + 2; *size; size += 2) {
        int had;
        enqueue(measure, memory, atoi(size[0]), atoi(size[1]));
        OK(clEnqueueReadBuffer(queue, memory, CL_TRUE, 0, sizeof had, &had, 0, NULL, NULL));
        printf("%d ", had);
    }
    SCENARIO(endless) for (;;) {
        enqueue(scale, memory, 251, 1);
        OK(clFinish(queue));
        usleep(10000);
    }
}
