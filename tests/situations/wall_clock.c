/* A wall clock that runs 500 ppm fast, as when NTP slews it, while Tracy's client starts. */
#include "support/fixture.h"

#include <sys/syscall.h>

int clock_gettime(clockid_t clock, struct timespec *time)
{
    if (syscall(SYS_clock_gettime, clock, time) != 0) return -1;
    if (clock != CLOCK_REALTIME) return 0;
    cl_ulong now = (cl_ulong)time->tv_sec * 1000000000 + (cl_ulong)time->tv_nsec + host_now() / 2000;
    *time = (struct timespec){(time_t)(now / 1000000000), (long)(now % 1000000000)};
    return 0;
}

void run(void)
{
    SCENARIO(long_beside_short) {
        Queue *other = new_queue(PROFILING);
        zone_with("long", other, 1000000, NULL, NULL);
        REPEAT(i, 100) {
            awaited_zone("short", 20, NULL);
            TracyCLCollect(gpu);
            usleep(5000);
        }
        finish(other);
    }
}
