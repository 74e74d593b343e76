/* Opens a loader, chooses a driver unless its user has, and makes its first call on 8 threads at once.
 * Usage: first_calls LOADER DRIVER */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

enum { THREADS = 8 };

static pthread_barrier_t start;
static int (*get_platforms)(unsigned, void *, unsigned *);

static void *count_platforms(void *unused)
{
    unsigned count = 0;
    pthread_barrier_wait(&start);
    if (get_platforms(0, NULL, &count) != 0 || count != 1) exit(1);
    return unused;
}

int main(int count, char **arguments)
{
    void *loader = count == 3 ? dlopen(arguments[1], RTLD_NOW | RTLD_DEEPBIND) : NULL;
    if (!loader || dlerror()) return 2;
    get_platforms = dlsym(loader, "clGetPlatformIDs");
    setenv("OCL_ICD_FILENAMES", arguments[2], 0);
    pthread_t threads[THREADS];
    pthread_barrier_init(&start, NULL, THREADS);
    for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, count_platforms, NULL);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    return 0;
}
