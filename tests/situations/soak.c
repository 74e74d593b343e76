/* Millions of zones from four threads, with the heap measured after each million. Tracy's client
 * has an allocator of its own, so its queue is not in the figure. */
#include "support/fixture.h"

#include <malloc.h>

enum { THREADS = 4, MILLION = 1000000 };

static pthread_barrier_t million_done;

static void submit(int index)
{
    Queue *own = new_queue(PROFILING);
    REPEAT(million, argument()) {
        REPEAT(i, MILLION / THREADS) {
            TracyCLZone(gpu, "k");
            cl_event event = launch(own, 0, NULL, NULL);
            TracyCLZoneSetEvent(event);
            OK(clReleaseEvent(event));
            /* Half of the threads never collect. At first none does, so that all rings fill. */
            if (million > 0 && index % 2 && i % 1000 == 0) TracyCLCollect(gpu);
        }
        pthread_barrier_wait(&million_done);
        if (index == 0) {
            /* The driver's events are on the heap too, until their zones have shown. */
            while (TracyCLStatistic(TRACY_OPENCL_SHOWN) < (uint64_t)(million + 1) * MILLION) usleep(10000);
            /* At rest, what the last burst took has been given back. */
            sleep(4);
            struct mallinfo2 heap = mallinfo2();
            printf("heap %zu\n", heap.uordblks + heap.hblkhd);
            hold();
        }
        pthread_barrier_wait(&million_done);
    }
}

void run(void)
{
    SCENARIO(soak) {
        pthread_barrier_init(&million_done, NULL, THREADS);
        in_threads(THREADS, submit);
    }
}
