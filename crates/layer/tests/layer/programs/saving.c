/* Launches of every kind that can be saved. Each scenario checks its own results. */
#include "fixture.h"

#include <CL/cl_ext.h>
#include <sys/stat.h>

#define COUNT 1024
#define SET(kernel, index, value) OK(clSetKernelArg(kernel, index, sizeof(value), &(value)))

static int numbers[COUNT];

static cl_mem counting(cl_mem_flags flags)
{
    for (int i = 0; i < COUNT; i++) numbers[i] = i;
    return clCreateBuffer(context, flags | CL_MEM_COPY_HOST_PTR, sizeof numbers, numbers, NULL);
}

static cl_mem part_of(cl_mem whole, size_t first, size_t count)
{
    cl_buffer_region region = {first * sizeof(int), count * sizeof(int)};
    return clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, NULL);
}

static int number_at(cl_mem memory, int index)
{
    int number;
    OK(clEnqueueReadBuffer(queue, memory, CL_TRUE, index * sizeof number, sizeof number, &number, 0, NULL, NULL));
    return number;
}

static void launch_over(cl_kernel kernel, size_t global, size_t local)
{
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, local ? &local : NULL, 0, NULL, NULL)); // launches
}

static void write_file(const char *name, const char *text)
{
    FILE *file = fopen(name, "w");
    CHECK(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static void buffers(cl_program from)
{
    cl_kernel kernel = clCreateKernel(from, "buffers", NULL);
    cl_mem whole = counting(0), hidden = counting(CL_MEM_HOST_NO_ACCESS), none = NULL;
    cl_mem low = part_of(whole, 256, 512), high = part_of(whole, 512, 512);
    struct { int factor; float extra; } step = {3, 2.0f};
    SET(kernel, 0, low); SET(kernel, 1, high); SET(kernel, 2, hidden); SET(kernel, 3, none);
    OK(clSetKernelArg(kernel, 4, 16 * sizeof(int), NULL));
    SET(kernel, 5, step);
    launch_over(kernel, 64, 16);
    CHECK(number_at(whole, 256) == 15 * 3 + 2 + 7);
}

static void images(cl_program from)
{
    cl_kernel kernel = clCreateKernel(from, "images", NULL);
    cl_image_format format = {CL_RGBA, CL_SIGNED_INT32};
    cl_image_desc description = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 16, .image_height = 8};
    cl_mem_flags flags = CL_MEM_READ_ONLY | CL_MEM_HOST_WRITE_ONLY | CL_MEM_COPY_HOST_PTR;
    cl_mem in = clCreateImage(context, flags, &format, &description, numbers, NULL);
    cl_mem out = clCreateImage(context, CL_MEM_WRITE_ONLY, &format, &description, NULL, NULL);
    cl_sampler sampler = clCreateSampler(context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, NULL);
    SET(kernel, 0, in); SET(kernel, 1, out); SET(kernel, 2, sampler);
    size_t offset[] = {1, 2}, global[] = {15, 6};
    OK(clEnqueueNDRangeKernel(queue, kernel, 2, offset, global, NULL, 0, NULL, NULL));
}

/* A list of three nodes, each in an allocation of its own, of which the kernel is given only the first. */
static void pointers(cl_program from, int is_usm)
{
    EXTENSION(clSharedMemAllocINTEL);
    EXTENSION(clSetKernelArgMemPointerINTEL);
    struct node { struct node *next; long value; } *nodes[3], *last = NULL;
    for (int i = 0; i < 3; i++) {
        char *start = is_usm ? clSharedMemAllocINTEL(context, device, NULL, 64, 0, NULL) : clSVMAlloc(context, CL_MEM_READ_WRITE, 64, 0);
        if (!is_usm) OK(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_WRITE, start, 64, 0, NULL, NULL));
        nodes[i] = (struct node *)memset(start, 0, 64) + 1;
        *nodes[i] = (struct node){last, i + 1};
        last = nodes[i];
        if (!is_usm) OK(clEnqueueSVMUnmap(queue, start, 0, NULL, NULL));
    }
    cl_kernel kernel = clCreateKernel(from, "pointers", NULL);
    OK(is_usm ? clSetKernelArgMemPointerINTEL(kernel, 0, last) : clSetKernelArgSVMPointer(kernel, 0, last));
    SET(kernel, 1, buffer);
    launch_over(kernel, 1, 1);
    CHECK(number_at(buffer, 0) == 6);
}

static const char *const KINDS =
    "#include \"step.h\"\n"
    "kernel void buffers(global int *low, global int *high, global int *hidden, global int *none, local int *shared, struct step step) {\n"
    "    int i = get_global_id(0), l = get_local_id(0);\n"
    "    shared[l] = hidden[i]++; high[i] = SEVEN; barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);\n"
    "    low[i] = shared[15 - l] * step.factor + (int)step.extra + low[i + 256] + (none != 0);\n"
    "}\n"
    "kernel void images(read_only image2d_t in, write_only image2d_t out, sampler_t sampler) {\n"
    "    int2 at = (int2)(get_global_id(0), get_global_id(1));\n"
    "    write_imagei(out, at, read_imagei(in, sampler, at + 3) * 2);\n"
    "}\n"
    "struct node { ulong next; long value; };\n"
    "kernel void pointers(global struct node *first, global int *sum) {\n"
    "    *sum = 0;\n"
    "    for (global struct node *at = first; at; at = (global struct node *)at->next) *sum += at->value++;\n"
    "    first->next = ((global struct node *)first->next)->next;\n"
    "}\n";

/* Its headers are gone by the time of the launch. */
static cl_program with_includes(void)
{
    CHECK(mkdir("headers", 0700) == 0);
    write_file("headers/step.h", "#include \"../seven.h\"\nstruct step { int factor; float extra; };\n");
    write_file("seven.h", "#define SEVEN (SIX + 1)\n");
    cl_program made = clCreateProgramWithSource(context, 1, (const char **)&KINDS, NULL, NULL);
    OK(clBuildProgram(made, 0, NULL, "-I headers -DSIX=6", NULL, NULL));
    CHECK(unlink("headers/step.h") == 0 && unlink("seven.h") == 0);
    return made;
}

static void linked(void)
{
    const char *texts[] = {"int twice(int x);", "#include \"twice.h\"\nint twice(int x) { return TWO * x; }",
                           "#include \"twice.h\"\nkernel void linked(global int *a) { a[5] = twice(a[5]); }"}, *name = "twice.h";
    cl_program parts[3];
    for (int i = 0; i < 3; i++) {
        parts[i] = clCreateProgramWithSource(context, 1, &texts[i], NULL, NULL);
        if (i) OK(clCompileProgram(parts[i], 0, NULL, "-DTWO=2", 1, parts, &name, NULL, NULL));
    }
    cl_program whole = clLinkProgram(context, 0, NULL, NULL, 2, parts + 1, NULL, NULL, NULL);
    for (int i = 0; i < 3; i++) OK(clReleaseProgram(parts[i]));
    cl_kernel kernel = clCreateKernel(whole, "linked", NULL);
    cl_mem memory = counting(0);
    SET(kernel, 0, memory);
    launch(kernel, 1);
    CHECK(number_at(memory, 5) == 10);
}

/* The first run stores the binary that it fetches, and a second loads it. */
static void from_binary(void)
{
    static unsigned char bytes[4 << 20], *binary = bytes;
    FILE *file = fopen("cached", "r");
    size_t size = file ? fread(bytes, 1, sizeof bytes, file) : 0;
    if (!file) {
        OK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
        CHECK(size <= sizeof bytes);
        OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
        CHECK((file = fopen("cached", "w")) && fwrite(bytes, 1, size, file) == size);
    }
    fclose(file);
    cl_program loaded = clCreateProgramWithBinary(context, 1, &device, &size, (const unsigned char **)&binary, NULL, NULL);
    OK(clBuildProgram(loaded, 0, NULL, NULL, NULL, NULL));
    complete(with_buffer(clCreateKernel(loaded, "blur", NULL)), 1);
}

static void start_at(int number)
{
    OK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, sizeof number, &number, 0, NULL, NULL));
}

static cl_event block_queue(void)
{
    cl_event gate = clCreateUserEvent(context, NULL);
    OK(clEnqueueBarrierWithWaitList(queue, 1, &gate, NULL));
    return gate;
}

/* The memory goes as soon as the kernel has ended. It is so large that freeing unmaps it. */
static void freed_early(cl_command_queue other, int is_svm)
{
    size_t bytes = 64 << 20;
    void *memory = is_svm ? clSVMAlloc(context, CL_MEM_READ_WRITE, bytes, 0) : aligned_alloc(4096, bytes);
    cl_mem over = is_svm ? NULL : clCreateBuffer(context, CL_MEM_USE_HOST_PTR, bytes, memory, NULL);
    OK(is_svm ? clSetKernelArgSVMPointer(blur, 0, memory) : clSetKernelArg(blur, 0, sizeof over, &over));
    cl_event gate = block_queue(), launched, ended;
    launch_on(queue, blur, NULL, &launched);
    OK(clFlush(queue));
    OK(is_svm ? clEnqueueSVMFree(other, 1, &memory, NULL, NULL, 1, &launched, &ended) : clEnqueueMarkerWithWaitList(other, 1, &launched, &ended));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clWaitForEvents(1, &ended));
    if (!is_svm) {
        OK(clReleaseMemObject(over));
        free(memory);
    }
    OK(clFinish(queue));
}

static void run(const char *scenario)
{
    cl_command_queue unordered = clCreateCommandQueue(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
    cl_event gate, first, second;
    start_at(10);
    SCENARIO(kinds) {
        cl_program made = with_includes();
        buffers(made);
        images(made);
        pointers(made, 0);
        linked();
    }
    SCENARIO(usm) pointers(with_includes(), 1);
    SCENARIO(from_binary) from_binary();
    SCENARIO(repeated) {
        size_t global = 3, local = 2;
        CHECK(clEnqueueNDRangeKernel(queue, blur, 1, NULL, &global, &local, 0, NULL, NULL) != CL_SUCCESS);
        complete(blur, 5);
        complete(sharpen, 2);
        CHECK(number_at(buffer, 0) == 15 * 9);
    }
    SCENARIO(out_of_order) {
        launch_on(unordered, blur, NULL, &first);
        launch_on(unordered, sharpen, first, &second);
        OK(clWaitForEvents(1, &second));
        CHECK(number_at(buffer, 0) == 33);
    }
    SCENARIO(behind_a_user_event) {
        gate = block_queue();
        launch(blur, 1);
        launch_on(queue, sharpen, NULL, &second);
        OK(clSetUserEventStatus(gate, CL_COMPLETE));
        OK(clWaitForEvents(1, &second));
        _exit(0);
    }
    /* The event is set only once a later command of that queue has ended. */
    SCENARIO(out_of_order_behind_a_user_event) {
        gate = clCreateUserEvent(context, NULL);
        launch_on(unordered, blur, gate, &first);
        OK(clEnqueueReadBuffer(unordered, counting(0), CL_FALSE, 0, sizeof numbers, numbers, 0, NULL, &second));
        OK(clWaitForEvents(1, &second));
        OK(clSetUserEventStatus(gate, CL_COMPLETE));
        OK(clWaitForEvents(1, &first));
        CHECK(number_at(buffer, 0) == 11);
    }
    SCENARIO(overtaken) {
        gate = block_queue();
        launch_on(queue, blur, NULL, &first);
        OK(clEnqueueWriteBuffer(unordered, buffer, CL_FALSE, 0, 4, numbers, 1, &first, &second));
        OK(clSetUserEventStatus(gate, CL_COMPLETE));
        OK(clWaitForEvents(1, &second));
    }
    SCENARIO(never_released) {
        block_queue();
        launch(blur, 1);
    }
    SCENARIO(svm_freed_early) freed_early(unordered, 1);
    SCENARIO(host_memory_freed_early) freed_early(unordered, 0);
    /* The first event is never set, since the launch that was to wait for it is refused. */
    SCENARIO(gated_launches) {
        size_t global = 3, local = 2;
        gate = clCreateUserEvent(context, NULL);
        CHECK(clEnqueueNDRangeKernel(queue, blur, 1, NULL, &global, &local, 1, &gate, NULL) != CL_SUCCESS);
        OK(clFinish(queue));
        OK(clSetUserEventStatus(launch_blocked(blur, NULL), CL_COMPLETE));
        complete(blur, 1);
    }
    SCENARIO(two_headers) {
        CHECK(mkdir("other", 0700) == 0);
        write_file("other/twice.h", "#define V 1\n");
        write_file("twice.h", "#define V 2\n");
        const char *text = "#include \"twice.h\"\nkernel void k(global int *a) { a[0] = V; }";
        cl_program made = clCreateProgramWithSource(context, 1, &text, NULL, NULL);
        OK(clBuildProgram(made, 0, NULL, "-I other", NULL, NULL));
        complete(with_buffer(clCreateKernel(made, "k", NULL)), 1);
    }
    SCENARIO(large) {
        size_t bytes = (size_t)atoi(arguments[2]) << 20;
        int five = 5;
        cl_mem large = clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, NULL, NULL);
        OK(clEnqueueFillBuffer(queue, large, &five, sizeof five, 0, bytes, 0, NULL, NULL));
        cl_kernel last = clCreateKernel(build(context, "kernel void last(global int *a, ulong at) { a[at] += 1; }"), "last", NULL);
        cl_ulong at = bytes / sizeof five - 1;
        SET(last, 0, large); SET(last, 1, at);
        complete(last, 1);
        complete(blur, 1);
        CHECK(number_at(large, at) == 6);
    }
    SCENARIO(crashing) complete(with_buffer(clCreateKernel(build(context, "kernel void crash(global int *a) { a[(long)a[0] << 40] = 1; }"), "crash", NULL)), 1);
}
