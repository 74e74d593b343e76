/* A periodic program, for the scripted driver. Of each 100 commands, one is a rare and long kernel. */
#include "fixture.h"

#define PERIODS 2000

static void launch_lasting(cl_kernel kernel, int ns)
{
    char script[32];
    sprintf(script, "duration=%d", ns);
    OK(driver->script(queue, script));
    launch(kernel, 1);
}

static void run(const char *scenario)
{
    SCENARIO(periodic) {
        cl_int value = 0;
        for (int period = 0; period < PERIODS; period++) {
            /* A kernel's first launch is often far slower than the rest. */
            for (int i = 0; i < 98; i++) launch_lasting(blur, period + i == 0 ? 5000000 : i % 2 ? 900 : 600);
            launch_lasting(sharpen, 20000 + period % 7 * 100);
            OK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, sizeof value, &value, 0, NULL, NULL));
        }
    }
    SCENARIO(brief) {
        cl_int value = 0;
        cl_event own;
        launch(blur, 300);
        launch(sharpen, 6);
        launch_on(queue, blur, NULL, &own);
        OK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, sizeof value, &value, 0, NULL, NULL));
        OK(clReleaseEvent(own));
    }
    printf("%ld\n", (long)driver->count("created.event"));
}
