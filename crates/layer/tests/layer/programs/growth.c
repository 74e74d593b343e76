/* Does something new in each of arguments[2] rounds, and prints by how many KiB it grew after a quarter of them. */
#include "fixture.h"

static long private_kib(void)
{
    long resident, shared;
    FILE *file = fopen("/proc/self/statm", "r");
    CHECK(fscanf(file, "%*d %ld %ld", &resident, &shared) == 2 && fclose(file) == 0);
    return (resident - shared) * (sysconf(_SC_PAGESIZE) / 1024);
}

static void launch_from_path(int path, int turns)
{
    if (turns == 0) launch(blur, 1);
    else if (path % 2) launch_from_path(path / 2, turns - 1);
    else launch_from_path(path / 2, turns - 1);
}

static void launch_new_kernel(int number)
{
    char name[32], source[400];
    sprintf(name, "k%d", number);
    sprintf(source, "kernel void %s(global int *a) { a[0] = %300d; }", name, number);
    cl_program made = build(context, source);
    cl_kernel kernel = clCreateKernel(made, name, NULL);
    complete(kernel, 1);
    OK(clReleaseKernel(kernel) | clReleaseProgram(made));
}

static void run(const char *scenario)
{
    long warm = 0;
    for (int round = 0, rounds = atoi(arguments[2]); round < rounds; round++) {
        if (round == rounds / 4) warm = private_kib();
        SCENARIO(kernels) launch_new_kernel(round);
        SCENARIO(sizes) OK(clReleaseMemObject(clCreateBuffer(context, CL_MEM_READ_WRITE, round + 1, NULL, NULL)));
        SCENARIO(stacks) launch_from_path(round, 20), clFinish(queue);
    }
    printf("%ld", private_kib() - warm);
}
