/* Drivers that are told apart by their names. */
#include "support/fixture.h"

void run(void)
{
    /* Prints whether the library made the driver run a command that the program has not flushed. */
    SCENARIO(unflushed) {
        cl_event event = launch(queue, 2, NULL, NULL);
        {
            TracyCLZone(gpu, "k");
            TracyCLZoneSetEvent(event);
        }
        TracyCLCollect(gpu);
        ScriptedTimes times;
        OK(driver->true_times(event, &times));
        printf("flushed_by_collect %d\n", times.start != 0);
        destroy_gpu();
        OK(driver->true_times(event, &times));
        printf("flushed_by_destroy %d\n", times.start != 0);
        queue->flushes = driver->queue_count(queue->handle, "flushes");
        finish(queue);
        OK(clReleaseEvent(event));
    }
}
