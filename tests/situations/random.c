/* A random program, from the seed in its argument. It is held before each phase, with zones open
 * and commands blocked. A zone's name is its phase, its thread and its number. */
#include "support/fixture.h"

enum { PHASES = 4, STEPS = 250, MAX_THREADS = 4, MAX_DEPTH = 5, QUEUES = 4 };

typedef struct Open {
    Zone *zone;
    int events, children;
} Open;

typedef struct Author {
    unsigned short random[3];
    unsigned index;
    int phase, zones, depth;
    Open open[MAX_DEPTH];
    /* Two in order, one out of order, and one without profiling. */
    Queue *queues[QUEUES];
} Author;

static pthread_barrier_t phase_change;
static _Atomic int no_event, no_profiling, failed, bad_times;

static int below(Author *author, int limit) { return (int)(nrand48(author->random) % limit); }

static void begin_one(Author *author)
{
    char name[32];
    Open *parent = author->depth ? &author->open[author->depth - 1] : NULL;
    snprintf(name, sizeof name, "%d.%u.%d", author->phase, author->index, author->zones++);
    if (parent) parent->children++;
    author->open[author->depth++] = (Open){begin(name, parent ? parent->zone : NULL), 0, 0};
}

static void end_one(Author *author)
{
    Open *open = &author->open[--author->depth];
    end(open->zone);
    no_event += !open->events && !open->children;
    if (open->events <= 1 && !open->children) printf("simple %s\n", open->zone->name);
}

static void give_one(Author *author, Open *open)
{
    static const char *const falsehoods[] = {"unset", "reversed", "absurd", "end_shift=1h"};
    char script[32] = "delay=0";
    Queue *on = author->queues[below(author, 3) ? 0 : below(author, QUEUES - 1)];
    int kind = below(author, 40);
    if (kind == 0) on = author->queues[QUEUES - 1], no_profiling++;
    if (kind == 1) strcpy(script, "fail=-5"), failed++;
    if (kind == 2) strcpy(script, falsehoods[below(author, 4)]), bad_times++;
    if (kind == 3) snprintf(script, sizeof script, "hold=%u", author->index);
    if (kind >= 4 && kind < 8) snprintf(script, sizeof script, "delay=%dus", below(author, 2000));
    cl_event event = launch(on, 2 + below(author, 200), script, NULL);
    open->events++;
    if (kind != 2) return give(open->zone, event);
    TracyCLNamedZoneSetEvent(open->zone->open, event);
    OK(clReleaseEvent(event));
}

static void step(Author *author)
{
    int choice = below(author, 100);
    if (choice < 45 && author->depth < MAX_DEPTH) {
        begin_one(author);
        if (below(author, 20)) give_one(author, &author->open[author->depth - 1]);
        end_one(author);
    } else if (choice < 53 && author->depth < MAX_DEPTH) {
        begin_one(author);
    } else if (choice < 68 && author->depth) {
        end_one(author);
    } else if (choice < 76 && author->depth) {
        give_one(author, &author->open[below(author, author->depth)]);
    } else if (choice < 90) {
        TracyCLCollect(gpu);
    } else if (choice < 96) {
        driver->release(author->index);
        finish(author->queues[below(author, QUEUES)]);
    } else {
        /* Now and then it is long enough for the background thread to step in. */
        usleep(below(author, 60) ? 500 : 450000);
    }
}

static void write_program(int index)
{
    long seed = argument();
    Author author = {.random = {(unsigned short)index, (unsigned short)seed, (unsigned short)(seed >> 16)},
                     .index = (unsigned)index,
                     .queues = {new_queue(PROFILING), new_queue(PROFILING), new_queue(OUT_OF_ORDER), new_queue(0)}};
    for (; author.phase < PHASES; author.phase++) {
        pthread_barrier_wait(&phase_change);
        if (index == 0) hold();
        pthread_barrier_wait(&phase_change);
        REPEAT(i, STEPS) step(&author);
    }
    while (author.depth) end_one(&author);
    driver->release(author.index);
    REPEAT(i, QUEUES) finish(author.queues[i]);
}

void run(void)
{
    SCENARIO(random) {
        int threads = 1 + (int)(argument() % MAX_THREADS);
        pthread_barrier_init(&phase_change, NULL, (unsigned)threads);
        in_threads(threads, write_program);
        printf("no_event %d\nno_profiling %d\nfailed %d\nbad_times %d\n", no_event, no_profiling, failed, bad_times);
    }
}
