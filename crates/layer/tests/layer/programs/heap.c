/* A heap that counts its uses, and that can be locked for good. */
#include "fixture.h"

#include <stdatomic.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);

static __thread int uses;
static atomic_int is_locked;

static void use(void)
{
    uses++;
    while (is_locked) pause();
}

void *malloc(size_t size) { return use(), __libc_malloc(size); }
void *calloc(size_t count, size_t size) { return use(), __libc_calloc(count, size); }
void *realloc(void *block, size_t size) { return use(), __libc_realloc(block, size); }

static void run(const char *scenario)
{
    complete(blur, 10);
    /* As a signal handler does that has interrupted malloc. */
    SCENARIO(exit_while_locked) {
        launch(sharpen, 3);
        is_locked = 1;
        exit(7);
    }
    SCENARIO(calls) {
        uses = 0;
        for (int i = 0; i < 50000; i++) OK(clGetPlatformIDs(1, &platform, NULL)), with_buffer(blur);
        printf("%d", uses);
    }
}
