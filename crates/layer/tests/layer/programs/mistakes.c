// Each mistake at a marked line, and programs that only look as if they made it.
#include "fixture.h"

#include <pthread.h>
#include <time.h>

enum { MB = 1 << 20 };
static char host[32 * MB];

// Macros, so that the call stands on the caller's line.
#define LAUNCH(kernel, items, group, lasting) \
    (script(lasting), OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){items}, &(size_t){group}, 0, NULL, NULL)))
#define WIDE(kernel, lasting) LAUNCH(kernel, 1024, 1, lasting)
#define UPLOAD(to, offset, bytes, from, lasting) \
    (script(lasting), OK(clEnqueueWriteBuffer(queue, to, CL_TRUE, offset, bytes, from, 0, NULL, NULL)))
#define TIMES(count) for (int i = 0; i < (count); i++)

static void script(const char *text)
{
    if (driver) OK(driver->script(queue, text));
}

static cl_mem argument(cl_mem_flags flags, size_t bytes)
{
    cl_mem memory = clCreateBuffer(context, flags, bytes, NULL, NULL);
    OK(clSetKernelArg(blur, 0, sizeof memory, &memory));
    return memory;
}

#define AGAIN "kernel void again(global int *a) { a[0] = N; }"

static void build_with(const char *source, const char *options)
{
    cl_program again = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    OK(clBuildProgram(again, 0, NULL, options, NULL, NULL)); // repeated-build
    OK(clReleaseProgram(again));
}

static void scratch(size_t bytes)
{
    cl_mem memory = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, host, NULL); // allocation-churn
    OK(clSetKernelArg(blur, 0, sizeof memory, &memory));
    WIDE(blur, "");
    OK(clFinish(queue));
    OK(clReleaseMemObject(memory));
}

#define USE(body) "kernel void use(global const int *table, global int *out) { " body " }"

static void upload_and_launch(const char *source, int changes)
{
    cl_mem table = clCreateBuffer(context, CL_MEM_READ_WRITE, MB, NULL, NULL);
    cl_program own = build(context, source);
    cl_kernel kernel = clCreateKernel(own, "use", NULL);
    OK(clSetKernelArg(kernel, 0, sizeof table, &table));
    OK(clSetKernelArg(kernel, 1, sizeof buffer, &buffer));
    TIMES(10) {
        host[MB / 2] += changes;
        UPLOAD(table, 0, MB, host, "duration=5ms"); // repeated-upload
        WIDE(kernel, "");
    }
    OK(clReleaseKernel(kernel));
    OK(clReleaseProgram(own));
    OK(clReleaseMemObject(table));
}

static void upload_from(char *from)
{
    cl_mem memory = argument(CL_MEM_READ_WRITE, 12 * MB);
    TIMES(10) {
        UPLOAD(memory, 0, 12 * MB, from, "duration=21ms"); // pageable-memory
        WIDE(blur, "");
    }
    OK(clReleaseMemObject(memory));
}

static void *wait_on_own_queue(void *unused)
{
    cl_command_queue own = clCreateCommandQueue(context, device, 0, NULL);
    cl_kernel kernel = clCreateKernel(program, "blur", NULL);
    TIMES(1000) {
        OK(driver->script(own, "delay=80us"));
        launch_on(own, kernel, NULL, NULL);
        OK(clFinish(own));
    }
    OK(clReleaseKernel(kernel));
    OK(clReleaseCommandQueue(own));
    return unused;
}

static void run(const char *scenario)
{
    SCENARIO(sound) {
        UPLOAD(buffer, 0, BYTES, host, "");
        TIMES(50) WIDE(blur, "duration=10ms");
        OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, BYTES, host, 0, NULL, NULL));
    }
    SCENARIO(waits) TIMES(2000) {
        WIDE(blur, "delay=80us");
        OK(clFinish(queue)); // wait-after-each
    }
    SCENARIO(waits_in_threads) {
        pthread_t threads[4];
        TIMES(4) CHECK(!pthread_create(&threads[i], NULL, wait_on_own_queue, NULL));
        TIMES(4) CHECK(!pthread_join(threads[i], NULL));
    }
    SCENARIO(needs_results) TIMES(2000) {
        WIDE(blur, "delay=80us");
        OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, host, 0, NULL, NULL)); // wait-for-each-result
    }
    SCENARIO(waits_for_long_kernels) TIMES(60) {
        WIDE(blur, "delay=80us,duration=1ms");
        OK(clFinish(queue));
    }
    SCENARIO(waits_for_batches) TIMES(2000) {
        WIDE(blur, "delay=8us");
        if (i % 10 == 9) OK(clFinish(queue));
    }
    SCENARIO(sleeps) TIMES(21) {
        usleep(10000);
        WIDE(blur, "");
        OK(clFlush(queue));
    }
    SCENARIO(starves) TIMES(21) {
        for (clock_t until = clock() + CLOCKS_PER_SEC / 100; clock() < until;) continue;
        WIDE(blur, ""); // starved-device
        OK(clFlush(queue));
    }
    SCENARIO(works_meanwhile) {
        WIDE(blur, "hold=1");
        TIMES(20) usleep(10000), WIDE(blur, "");
        driver->release(1);
    }
    SCENARIO(rebuilds) TIMES(4) build_with(AGAIN, "-DN=1");
    SCENARIO(includes) TIMES(2) build_with("# include \"/dev/null\"\n" AGAIN, "-DN=1");
    SCENARIO(builds_variants) TIMES(2) build_with(AGAIN, i ? "-DN=1" : "-DN=2");
    SCENARIO(builds_constants) for (char options[] = "-DN=1"; options[4] < '6'; options[4]++) build_with(AGAIN, options);
    SCENARIO(bounces) {
        cl_mem memory = argument(CL_MEM_READ_WRITE, MB);
        TIMES(10) {
            WIDE(blur, "");
            OK(clEnqueueReadBuffer(queue, memory, CL_TRUE, 0, MB, host, 0, NULL, NULL));
            UPLOAD(memory, 0, MB, host, "duration=20ms"); // round-trip
        }
        WIDE(blur, "");
        OK(clReleaseMemObject(memory));
    }
    SCENARIO(churns) TIMES(12) scratch(sizeof host);
    SCENARIO(grows) TIMES(12) scratch((i + 1) * MB);
    SCENARIO(uploads_again) upload_and_launch(USE("*out = table[0];"), 0);
    SCENARIO(uploads_changes) upload_and_launch(USE("*out = table[0];"), 1);
    SCENARIO(restores) upload_and_launch(USE("((global int *)table)[0]++;"), 0);
    SCENARIO(never_uses) {
        cl_mem memory = clCreateBuffer(context, CL_MEM_READ_WRITE, MB, NULL, NULL); // unused-buffer
        UPLOAD(memory, 0, MB, host, "duration=50ms");
        OK(clReleaseMemObject(memory));
    }
    SCENARIO(overwrites) {
        UPLOAD(buffer, 0, BYTES, host, "duration=50ms"); // overwritten-upload
        host[0]++;
        UPLOAD(buffer, 0, BYTES, host, "duration=1ms");
        WIDE(blur, "");
    }
    SCENARIO(patches) {
        UPLOAD(buffer, 0, BYTES, host, "duration=50ms");
        UPLOAD(buffer, 8, 8, host, "duration=50ms");
        WIDE(blur, "");
    }
    SCENARIO(pageable) upload_from(host);
    SCENARIO(slow_first_upload) {
        cl_mem memory = argument(CL_MEM_READ_WRITE, MB);
        TIMES(1000) UPLOAD(memory, 0, MB, host, i ? "duration=88us" : "duration=20ms");
    }
    SCENARIO(pinned) {
        cl_mem staging = clCreateBuffer(context, CL_MEM_ALLOC_HOST_PTR, 12 * MB, NULL, NULL);
        void *mapped = clEnqueueMapBuffer(queue, staging, CL_TRUE, CL_MAP_WRITE, 0, 12 * MB, 0, NULL, NULL, NULL);
        upload_from(mapped);
        OK(clEnqueueUnmapMemObject(queue, staging, mapped, 0, NULL, NULL));
        OK(clReleaseMemObject(staging));
    }
    SCENARIO(pieces) TIMES(108) UPLOAD(buffer, 16 * i, 16, host, "duration=1ms"); // small-pieces
    SCENARIO(few_inputs) TIMES(100) {
        UPLOAD(buffer, 16 * i, 16, host, "duration=1ms");
        if (i % 4 == 3) WIDE(blur, "");
    }
    SCENARIO(two_groups) TIMES(10) LAUNCH(blur, 128, 64, "duration=8ms"); // too-few-groups
    SCENARIO(eight_groups) TIMES(10) LAUNCH(blur, 512, 64, "duration=8ms");
    OK(clFinish(queue));
}
