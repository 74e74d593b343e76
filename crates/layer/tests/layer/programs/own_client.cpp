// A program that already uses Tracy. With WITH_LIBRARY it has zones of ours too.
#include "fixture.h"

#include <thread>
#include <tracy/Tracy.hpp>

#ifdef WITH_LIBRARY
#include <TracyOpenCL.h>
#include <clblast_c.h>
#endif

static void frame()
{
    ZoneScopedN("frame");
    complete(blur, 10);
}

static void run(const char *scenario)
{
    SCENARIO(frame) frame();
    SCENARIO(frames) while (converse("ready")) frame();
    SCENARIO(unwaited) {
        launch(blur, 10);
        converse("ready");
    }
    SCENARIO(polls) {
        cl_event event, gate = launch_blocked(blur, &event);
        for (int i = 0; i < 3; i++) {
            ZoneScopedN("try");
            CHECK(status_of(event) != CL_COMPLETE);
        }
        OK(clSetUserEventStatus(gate, CL_COMPLETE));
        OK(clFinish(queue));
    }
    SCENARIO(busy_at_exit) {
        std::thread([] {
            for (;;) complete(blur, 3);
        }).detach();
        complete(sharpen, 100);
        exit(0);
    }
#ifdef TRACY_MANUAL_LIFETIME
    SCENARIO(manual) {
        complete(sharpen, 1);
        tracy::StartupProfiler();
        converse("started");
        // Only the layer's own thread sees these finish.
        launch(blur, 5);
        OK(clFlush(queue));
        sleep(1);
        frame();
        launch(sharpen, 5);
        tracy::ShutdownProfiler();
        sleep(1);
        complete(sharpen, 1);
    }
#endif
#ifdef WITH_LIBRARY
    SCENARIO(annotated) {
        TracyCLCtx gpu = TracyCLContext(context, device);
        for (int i = 0; i < 2; i++) {
            ZoneScopedN("frame");
            {
                ZoneScopedN("filter");
                TracyCLZone(gpu, "filters");
                launch(blur, 2);
            }
            {
                ZoneScopedN("solve");
                TracyCLZone(gpu, "dot");
                CHECK(CLBlastSdot(256, buffer, 512, buffer, 0, 1, buffer, 256, 1, &queue, nullptr) == CLBlastSuccess);
            }
            OK(clFinish(queue));
            FrameMark;
        }
        TracyCLDestroy(gpu);
        CLBlastClearCache();
    }
#endif
}
