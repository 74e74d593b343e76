#include "fixture.h"

static const cl_ulong SECOND = 1000000000;

static int advances_by(cl_ulong from, cl_ulong host_ns, cl_ulong device_ns)
{
    cl_long error = (cl_long)(driver->device_time(from + host_ns) - driver->device_time(from) - device_ns);
    return error >= -1 && error <= 1;
}

static void run(const char *scenario)
{
    SCENARIO(stamps_follow_the_offset_and_the_tick) {
        cl_event event = finished("duration=5us,delay=1ms");
        ScriptedTimes times = truth(event);
        CHECK(times.end - times.start == 5000 && times.start >= times.queued + 1000000);
        CHECK(stamp(event, START) == 1800000000000000000 + times.start / 1000 * 1000);
        CHECK(stamp(event, END) == stamp(event, START) + 5000);
        CHECK(driver->host_now() >= times.end);
    }
    SCENARIO(rate_changes_and_steps_leave_the_past_alone) {
        cl_event event = finished("");
        cl_ulong end = stamp(event, END), now;
        CHECK(advances_by(driver->host_now(), SECOND, SECOND + 100000));
        OK(driver->configure("ppm=-100"));
        driver->step_clock(0, 777);
        now = driver->host_now();
        driver->step_clock(now + 3600 * SECOND, -5000);
        CHECK(advances_by(now, SECOND, SECOND - 100000));
        CHECK(advances_by(now + 3600 * SECOND - 1, SECOND, SECOND - 105000));
        CHECK(stamp(event, END) == end);
    }
    SCENARIO(queued_lies_inside_a_slow_enqueue_call) {
        cl_ulong before = driver->host_now();
        cl_event event = launch("");
        cl_ulong after = driver->host_now();
        OK(clFinish(queue));
        CHECK(stamp(event, QUEUED) >= before + 10000 && stamp(event, QUEUED) < after);
        CHECK(after - before >= 50000);
    }
}
