/* Launches and waits in a tight loop, then rests until it gets a line. */
#include "fixture.h"

static void run(const char *scenario)
{
    SCENARIO(rest) {
        printf("%d\n", getpid());
        do {
            for (int i = 0; i < 300; i++) complete(blur, 1);
        } while (converse("resting"));
    }
}
