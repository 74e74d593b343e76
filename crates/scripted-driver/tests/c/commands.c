#include "fixture.h"
#include <pthread.h>

static void *release_once_waited_on(void *unused)
{
    while (driver->queue_count(queue, "waits") == 0) {}
    CHECK(driver->release(1) == 1);
    return unused;
}

static void *submit_many(void *unused)
{
    cl_command_queue own = new_queue(0);
    cl_ulong end = 0;
    for (int i = 0; i < 5000; i++) {
        cl_event event = launch_after(own, "", NULL);
        CHECK(status(event) == CL_COMPLETE && stamp(event, START) > end);
        end = stamp(event, END);
        CHECK(end == stamp(event, START) + 10);
        OK(clReleaseEvent(event));
    }
    OK(clReleaseCommandQueue(own));
    return unused;
}

static void run(const char *scenario)
{
    SCENARIO(a_held_command_blocks_its_queue_until_another_thread_releases_it) {
        cl_event held = launch("hold=1"), behind = launch("");
        pthread_t thread;
        CHECK(status(behind) == CL_QUEUED && truth(behind).end == 0);
        CHECK(stamp_error(held) == CL_PROFILING_INFO_NOT_AVAILABLE && driver->release(2) == 0);
        OK(pthread_create(&thread, NULL, release_once_waited_on, NULL));
        OK(clWaitForEvents(1, &behind));
        OK(pthread_join(thread, NULL));
        CHECK(stamp(behind, START) == stamp(held, END));
    }
    SCENARIO(out_of_order_commands_pass_each_other_but_not_a_barrier) {
        cl_command_queue any = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
        cl_event held = launch_after(any, "hold=1", NULL), marker, passing, behind;
        OK(clEnqueueMarkerWithWaitList(any, 0, NULL, &marker));
        passing = launch_after(any, "", NULL);
        OK(clEnqueueBarrierWithWaitList(any, 0, NULL, NULL));
        behind = launch_after(any, "", NULL);
        OK(clWaitForEvents(1, &passing));
        CHECK(status(marker) == CL_QUEUED && status(behind) == CL_QUEUED);
        driver->release(1);
        OK(clFinish(any));
        CHECK(stamp(behind, START) >= stamp(held, END) && status(marker) == CL_COMPLETE);
    }
    SCENARIO(failure_spreads_through_wait_lists_only) {
        cl_event user = clCreateUserEvent(context, NULL);
        cl_event failed = launch_after(queue, "fail=-5", &user);
        cl_event dependent = launch_after(queue, "", &failed), behind = launch("");
        CHECK(status(user) == CL_SUBMITTED && status(failed) == CL_QUEUED);
        OK(clSetUserEventStatus(user, CL_COMPLETE));
        CHECK(clSetUserEventStatus(user, CL_COMPLETE) == CL_INVALID_OPERATION);
        OK(clFinish(queue));
        CHECK(status(failed) == -5 && status(dependent) < 0 && status(behind) == CL_COMPLETE);
        CHECK(clWaitForEvents(1, &failed) == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        CHECK(stamp_error(failed) == -7 && stamp_error(user) == -7);
    }
    SCENARIO(long_chains_are_released_or_abandoned_without_recursion) {
        cl_event user = clCreateUserEvent(context, NULL);
        OK(clReleaseEvent(launch("hold=1")));
        for (int i = 0; i < 100000; i++) OK(clEnqueueTask(queue, kernel, 0, NULL, NULL));
        driver->release(1);
        OK(clFinish(queue));
        OK(clEnqueueTask(queue, kernel, 1, &user, NULL));
        for (int i = 0; i < 100000; i++) OK(clEnqueueTask(queue, kernel, 0, NULL, NULL));
        OK(clReleaseEvent(user));
    }
    SCENARIO(scripts_falsify_what_is_reported) {
        cl_event event = finished("unset");
        cl_int value;
        CHECK(stamp(event, QUEUED) == 0 && stamp(event, END) == 0);
        event = finished("reversed");
        CHECK(stamp(event, START) == stamp(event, END) + 1000);
        CHECK(stamp(finished("absurd"), START) > CL_LONG_MAX);
        event = finished("end_shift=1h,queued_shift=-2ms,start=7");
        CHECK(stamp(event, END) == truth(event).end + 3600000000000 && stamp(event, START) == 7);
        CHECK(stamp(event, QUEUED) == truth(event).queued - 2000000);
        event = finished("profiling_error=-6,status_error=-5");
        CHECK(stamp_error(event) == -6);
        CHECK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof value, &value, NULL) == -5);
    }
    SCENARIO(quirks_are_switched_on_and_off) {
        cl_event failed = finished("fail=-5"), event = launch("hold=1");
        cl_int error;
        OK(driver->configure("unfinished_times_zero,failed_times_zero"));
        CHECK(stamp(event, END) == 0 && stamp(failed, END) == 0 && status(failed) == -5);
        OK(driver->configure("unfinished_times_stale,failed_times_zero=0,failed_looks_complete"));
        CHECK(stamp(event, END) > 0 && stamp(event, END) < truth(event).queued);
        CHECK(status(failed) == CL_COMPLETE && stamp(failed, START) == 0 && stamp(failed, END) > 0);
        driver->release(1);
        OK(driver->configure("marker_queued_zero,needs_flush,retain_event_fails,refuse_profiling"));
        OK(clEnqueueMarker(queue, &event));
        CHECK(truth(event).end == 0);
        OK(clFlush(queue));
        while (status(event) != CL_COMPLETE) {}
        CHECK(stamp(event, QUEUED) == 0 && stamp(event, START) > 0);
        CHECK(clRetainEvent(event) == CL_OUT_OF_RESOURCES);
        CHECK(!clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, &error));
        CHECK(error == CL_INVALID_QUEUE_PROPERTIES);
        event = launch_after(clCreateCommandQueue(context, device, 0, NULL), "", NULL);
        OK(clWaitForEvents(1, &event));
        CHECK(stamp_error(event) == CL_PROFILING_INFO_NOT_AVAILABLE);
        OK(driver->configure("queue_creation_fails"));
        CHECK(!clCreateCommandQueue(context, device, 0, &error) && error == CL_OUT_OF_RESOURCES);
    }
    SCENARIO(fast_mode_ascends_and_counts_exactly_on_many_threads) {
        pthread_t threads[80];
        for (int i = 0; i < 80; i++) OK(pthread_create(&threads[i], NULL, submit_many, NULL));
        for (int i = 0; i < 80; i++) OK(pthread_join(threads[i], NULL));
        CHECK(driver->count("created.event") == 400000 && driver->count("live.event") == 0);
    }
}
