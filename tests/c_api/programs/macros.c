/* Every macro, once on a context and once on null. It is both C99 and C++11. */
#include "TracyOpenCL.h"

#include <string.h>

#include "device.h"

static Device d;

__attribute__((noinline)) static void scoped_zones(TracyCLCtx context) {
    char name[] = "transient";
    (void)context, (void)name;
    { TracyCLZone(context, "Zone"); TracyCLZoneSetEvent(work(&d, "Zone")); }
    { TracyCLZoneC(context, "ZoneC", 0x102030); TracyCLZoneSetEvent(work(&d, "ZoneC")); }
    { TracyCLZoneS(context, "ZoneS", 1); TracyCLZoneSetEvent(work(&d, "ZoneS")); }
    { TracyCLZoneCS(context, "ZoneCS", 0x405060, 2); TracyCLZoneSetEvent(work(&d, "ZoneCS")); }
    {
        TracyCLNamedZone(context, outer, "Named", 1);
        { TracyCLNamedZoneC(context, z, "NamedC", 0x708090, 1); TracyCLNamedZoneSetEvent(z, work(&d, "NamedC")); }
        { TracyCLNamedZoneS(context, z, "NamedS", 1, 1); TracyCLNamedZoneSetEvent(z, work(&d, "NamedS")); }
        { TracyCLNamedZoneCS(context, z, "NamedCS", 0xa0b0c0, 2, 1); TracyCLNamedZoneSetEvent(z, work(&d, "NamedCS")); }
    }
    { TracyCLZoneTransient(context, z, name, 1); TracyCLNamedZoneSetEvent(z, work(&d, "transient")); }
    name[0] = 'T';
    { TracyCLZoneTransientS(context, z, name, 1, 1); TracyCLNamedZoneSetEvent(z, work(&d, "Transient")); }
    name[0] = '?';
    {
        TracyCLZone(context, "batch");
        TracyCLZoneSetEvent(work(&d, "batch"));
        work(&d, "batch");
        TracyCLZoneSetEvent(work(&d, "batch"));
    }
    {
        TracyCLNamedZone(context, a, "inactive", 0);
        TracyCLZoneTransient(context, b, name, 0);
        TracyCLNamedZoneSetEvent(a, d.events[0]);
        TracyCLNamedZoneSetEvent(b, d.events[0]);
    }
}

__attribute__((noinline)) static void explicit_zones(TracyCLCtx context) {
    (void)context;
    TracyCLZoneBegin(context, a, "Begin"); TracyCLNamedZoneSetEvent(a, work(&d, "Begin"));
    TracyCLZoneEnd(a);
    TracyCLZoneEnd(a);
    TracyCLZoneBeginCS(context, b, "BeginCS", 0xd0e0f0, 1, 1); TracyCLNamedZoneSetEvent(b, work(&d, "BeginCS"));
    TracyCLZoneEnd(b);
    TracyCLZoneBeginTransient(context, c, "BeginTransient", 1); TracyCLNamedZoneSetEvent(c, work(&d, "BeginTransient"));
    TracyCLZoneEnd(c);
    TracyCLZoneBeginCS(context, e, "inactive", 0, 0, 0);
    TracyCLZoneEnd(e);
}

static void use_and_destroy(TracyCLCtx context) {
    TracyCLContextName(context, "GPU, and no further", 3);
    scoped_zones(context);
    explicit_zones(context);
    finish(&d);
    TracyCLCollect(context);
    TracyCLDestroy(context);
}

int main(void) {
    open_device(&d);
    use_and_destroy(TracyCLContext(d.context, d.id));
    puts("on a null context");
    use_and_destroy(NULL);
    close_device(&d);
    printf("shown %d, viewer \"%s\"\n", (int)TracyCLStatistic(TRACY_OPENCL_SHOWN), TracyCLViewerVersion());
    return 0;
}
