/* Calls from stacks that the program has made itself. */
#include "fixture.h"

#include <sys/mman.h>
#include <ucontext.h>

#define SIZE (256 << 10)
#define FENCE (1 << 20)
#define PAINT 0xa5

static ucontext_t outside, inside;
static unsigned char *stack;
static cl_event event;
static cl_mem made;
static char bytes[BYTES];

/* Returns how many bytes of its stack `work` has used. Nothing is mapped on either side of that. */
static long on_own_stack(void (*work)(void))
{
    long untouched = 0;
    memset(stack, PAINT, SIZE);
    getcontext(&inside);
    inside.uc_stack = (stack_t){.ss_sp = stack, .ss_size = SIZE};
    inside.uc_link = &outside;
    makecontext(&inside, work, 0);
    swapcontext(&outside, &inside);
    while (stack[untouched] == PAINT) untouched++;
    return SIZE - untouched;
}

static void set_argument(void) { with_buffer(blur); }
static void launch_plainly(void) { launch(blur, 1); }
static void launch_with_event(void) { launch_on(queue, sharpen, NULL, &event); }
static void poll_event(void) { status_of(event); }
static void wait_for_event(void) { OK(clWaitForEvents(1, &event)); }
static void release_event(void) { OK(clReleaseEvent(event)); }
static void finish(void) { OK(clFinish(queue)); }
static void make_buffer(void) { made = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, BYTES, bytes, NULL); }
static void upload(void) { OK(clEnqueueWriteBuffer(queue, made, CL_TRUE, 0, BYTES, bytes, 0, NULL, NULL)); }
static void release_buffer(void) { OK(clReleaseMemObject(made)); }
static void build_program(void) { OK(clReleaseProgram(build(context, "kernel void k() {}"))); }
static void make_kernel(void) { OK(clReleaseKernel(clCreateKernel(program, "blur", NULL))); }
static void make_queue(void) { OK(clReleaseCommandQueue(clCreateCommandQueue(context, device, 0, NULL))); }
static void make_context(void) { OK(clReleaseContext(clCreateContext(NULL, 1, &device, NULL, NULL, NULL))); }

#define STEP(name) {#name, name}
static const struct {
    const char *name;
    void (*work)(void);
} steps[] = {
    STEP(set_argument),  STEP(launch_plainly), STEP(launch_with_event), STEP(poll_event), STEP(wait_for_event),
    STEP(release_event), STEP(finish),         STEP(make_buffer),       STEP(upload),     STEP(release_buffer),
    STEP(build_program), STEP(make_kernel),    STEP(make_queue),        STEP(make_context),
};

/* Its frame is larger than all that lies above a coroutine's first one. */
__attribute__((noinline)) static void *inside_a_large_frame(void)
{
    return __builtin_return_address(0);
}

static void *in_large_frame(void)
{
    volatile char room[SIZE] = {0};
    return (char *)inside_a_large_frame() + room[0];
}

static void *garbage;

/* A coroutine library leaves anything at all where its first function's caller would be. */
static void with_no_caller(void)
{
    void *volatile *frame = __builtin_frame_address(0);
    frame[0] = stack + SIZE + 64;
    frame[1] = garbage;
    complete(blur, 1); // in a coroutine
    setcontext(&outside);
}

static void run(const char *scenario)
{
    stack = (unsigned char *)mmap(NULL, SIZE + 2 * FENCE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + FENCE;
    CHECK(mprotect(stack, SIZE, PROT_READ | PROT_WRITE) == 0);
    SCENARIO(depths) for (size_t step = 0; step < sizeof steps / sizeof *steps; step++)
        printf("%s %ld\n", steps[step].name, on_own_stack(steps[step].work));
    SCENARIO(no_caller) {
        void *all[] = {NULL, (void *)0xdeaddeaddeaddead, stack + SIZE, in_large_frame(), (char *)fail + 8};
        for (int i = 0; i < 5; i++) garbage = all[i], on_own_stack(with_no_caller);
    }
}
