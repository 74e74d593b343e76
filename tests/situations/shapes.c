/* How zones and events are put together. */
#include "support/fixture.h"

static void child(const char *name, Zone *parent)
{
    Zone *zone = begin(name, parent);
    give(zone, launch(queue, 20, NULL, NULL));
    end(zone);
}

void run(void)
{
    SCENARIO(plain) zones("k", 1000);
    SCENARIO(no_event) {
        end(begin("empty", NULL));
        zones("k", 10);
        Zone *zone = begin("null", NULL);
        TracyCLNamedZoneSetEvent(zone->open, NULL);
        end(zone);
        zones("k", 10);
    }
    SCENARIO(several_events) {
        Zone *zone = begin("several", NULL);
        cl_event events[3];
        REPEAT(i, 3) events[i] = launch(queue, 50, NULL, NULL);
        give(zone, events[1]);
        give(zone, events[2]);
        give(zone, events[0]);
        end(zone);
        zones("k", 1);
    }
    SCENARIO(nested) REPEAT(i, 3) {
        Zone *frame = begin("frame", NULL);
        child("upload", frame);
        Zone *pass = begin("pass", frame);
        give(pass, launch(queue, 20, NULL, NULL));
        child("blur", pass);
        give(pass, launch(queue, 20, NULL, NULL));
        end(pass);
        end(frame);
    }
    SCENARIO(ended_out_of_order) {
        Zone *outer = begin("outer", NULL), *inner = begin("inner", NULL);
        give(outer, launch(queue, 20, NULL, NULL));
        end(outer);
        give(inner, launch(queue, 20, NULL, NULL));
        end(inner);
        end(inner);
        zones("k", 1);
    }
    /* As coroutines do: each ends while the next is open, before or after that one has its event. */
    SCENARIO(interleaved) {
        Zone *quick = begin("quick", NULL);
        give(quick, launch(queue, 20, NULL, NULL));
        Zone *slow = begin("slow", NULL);
        give(slow, launch(queue, 2000, NULL, NULL));
        Zone *late = begin("late", NULL);
        end(quick);
        Zone *last = begin("last", NULL);
        give(slow, launch(queue, 20, NULL, NULL));
        give(late, launch(queue, 500, NULL, NULL));
        end(slow);
        end(late);
        give(last, launch(queue, 20, NULL, NULL));
        end(last);
    }
    SCENARIO(event_before_zone) {
        cl_event event = launch(queue, 20, NULL, NULL);
        wait_for(queue);
        usleep(250000);
        Zone *zone = begin("late", NULL);
        give(zone, event);
        end(zone);
        zones("k", 1);
    }
    SCENARIO(released_at_once) REPEAT(i, 100) {
        TracyCLZone(gpu, "k");
        cl_event event = launch(queue, 2, NULL, NULL);
        TracyCLZoneSetEvent(event);
        OK(clReleaseEvent(event));
    }
    SCENARIO(too_deep) {
        Zone *open[300];
        REPEAT(i, 300) open[i] = begin("deep", i ? open[i - 1] : NULL);
        give(open[255], launch(queue, 20, NULL, NULL));
        REPEAT(i, 300) end(open[299 - i]);
        zones("k", 1);
    }
    finish(queue);
    TracyCLCollect(gpu);
}
