/* Ways to move memory, and ways that only seem to. */
#include "fixture.h"

#include <semaphore.h>

#define MB (1 << 20)

static sem_t built;

static void CL_CALLBACK on_built(cl_program made, void *data)
{
    CHECK(made && data == &built);
    sem_post(&built);
}

static void map_and_unmap(cl_mem memory, cl_map_flags flags, size_t size)
{
    void *mapped = clEnqueueMapBuffer(queue, memory, CL_TRUE, flags, 0, size, 0, NULL, NULL, NULL);
    OK(clEnqueueUnmapMemObject(queue, memory, mapped, 0, NULL, NULL));
    OK(clFinish(queue));
}

static void run(const char *scenario)
{
    SCENARIO(moves) {
        void *host = calloc(64, MB);
        cl_mem copy = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 64 * MB, host, NULL);
        cl_mem used = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 8 * MB, host, NULL);
        cl_mem part = clCreateSubBuffer(copy, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){0, MB}, NULL);
        map_and_unmap(copy, CL_MAP_READ, 32 * MB);
        map_and_unmap(copy, CL_MAP_WRITE, 16 * MB);
        map_and_unmap(copy, CL_MAP_WRITE_INVALIDATE_REGION, 64 * MB);
        OK(clEnqueueMigrateMemObjects(queue, 1, &copy, 0, 0, NULL, NULL));
        OK(clEnqueueMigrateMemObjects(queue, 1, &used, CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, 0, NULL, NULL));
        OK(clFinish(queue));
        OK(clReleaseMemObject(part) | clReleaseMemObject(used) | clReleaseMemObject(copy));
    }
    SCENARIO(build_with_callback) {
        cl_program late = clCreateProgramWithSource(context, 1, &(const char *){"kernel void k() {}"}, NULL, NULL);
        sem_init(&built, 0, 0);
        OK(clBuildProgram(late, 0, NULL, NULL, on_built, &built));
        sem_wait(&built);
        OK(clReleaseProgram(late));
    }
}
