/* What the rewritten kernel calls. `layout.rs` defines the TOCL_ macros, and reads the three buffers.
 *
 * The functions are not inlined, so that the driver has about as much to compile as before, and the kernel's own
 * arithmetic is not split by branches of ours. They use no work-item functions, for which PoCL would inline them. */

#define TOCL_APART static __attribute__((noinline))
#define TOCL_NOWHERE ((1UL << 40) - 1)

enum { TOCL_READS = 1, TOCL_WRITES = 2, TOCL_IS_OPEN = 4, TOCL_IS_LOCAL = 8, TOCL_IS_CONSTANT = 16 };
enum { TOCL_COUNT = 0, TOCL_PAST = 2, TOCL_BEFORE, TOCL_FIRST, TOCL_OBJECT, TOCL_UNFOLLOWED, TOCL_FAULT_WORDS = 8 };

/* Each work-item has one. */
typedef struct {
    ulong counts[TOCL_COUNTERS];
    ulong base[TOCL_OBJECTS], size[TOCL_OBJECTS];
    /* Where an access goes that would leave its object. */
    ulong local_spare, constant_spare;
    ulong item, group;
    volatile __global uint *records, *touched;
    /* Where its counts go in the end, and its next event. */
    __global ulong *totals, *trace;
    uint room, stripe, is_leader;
} tocl_state;
typedef __private tocl_state *tocl_self;

__constant ulong tocl_positions[TOCL_OBJECTS] = {TOCL_POSITIONS};
__constant char tocl_zeros[TOCL_SMALL_SPARE] __attribute__((aligned(128))) = {0};

static inline void tocl_begin(tocl_self self, __global uint *records, __global uint *touched, __global ulong *traces)
{
    ulong item = 0, in_group = 0, group = 0, groups = 1, items = 1;
    for (int i = 0; i < TOCL_COUNTERS; i++) self->counts[i] = 0;
    for (int i = 0; i < TOCL_OBJECTS; i++) self->base[i] = self->size[i] = 0;
#define TOCL_DIMENSION(d)                                                       \
    item = item * get_global_size(d) + get_global_id(d) - get_global_offset(d); \
    in_group = in_group * get_local_size(d) + get_local_id(d);                  \
    group = group * get_num_groups(d) + get_group_id(d);                        \
    groups *= get_num_groups(d);                                                \
    items *= get_global_size(d);
    TOCL_DIMENSION(2) TOCL_DIMENSION(1) TOCL_DIMENSION(0)
    self->is_leader = in_group == 0;
    self->stripe = group % 16 * 16 + in_group % 16;
#if TOCL_ROWS_ARE_GROUPS
    in_group = item % TOCL_ROWS_ARE_GROUPS;
    group = item / TOCL_ROWS_ARE_GROUPS;
    groups = (items + TOCL_ROWS_ARE_GROUPS - 1) / TOCL_ROWS_ARE_GROUPS;
#endif
#ifdef TOCL_ONLY_GROUP
    ulong slot = 0;
    int is_sampled = group == TOCL_ONLY_GROUP;
#else
    /* One of each stretch of groups, at a place that varies so that they are not all in one column. */
    ulong stretch = (groups + TOCL_SAMPLED_GROUPS - 1) / TOCL_SAMPLED_GROUPS, slot = group / stretch;
    int is_sampled = group % stretch == (stretch / 2 + slot * 40503) % stretch;
#endif
    is_sampled &= in_group < TOCL_SAMPLED_ITEMS;
    self->totals = traces + is_sampled * (slot * TOCL_SAMPLED_ITEMS + in_group) * (TOCL_BLOCKS + TOCL_TRACE_LENGTH);
    self->trace = self->totals + TOCL_BLOCKS;
    self->room = is_sampled * TOCL_TRACE_LENGTH;
    self->item = item;
    self->group = group;
    self->records = records;
    self->touched = touched;
    self->constant_spare = (size_t)tocl_zeros;
}

/* A count of 64 bits in two words, since not every device has atomics of that width. Returns whether it was 0. */
static inline int tocl_add(volatile __global uint *count, ulong more)
{
    uint low = atomic_add(count, (uint)more), high = (uint)(more >> 32) + (low + (uint)more < low);
    if (high) atomic_add(count + 1, high);
    return low == 0;
}

TOCL_APART void tocl_end(tocl_self self)
{
    volatile __global uint *counts = self->records + TOCL_COUNTS_AT + 2 * TOCL_COUNTERS * self->stripe;
    for (int i = 0; i < TOCL_COUNTERS; i++)
        if (self->counts[i] && tocl_add(counts + 2 * i, self->counts[i]))
            self->records[TOCL_GROUPS_AT + i] = self->group;
    if (self->trace != self->totals + TOCL_BLOCKS)
        for (int i = 0; i < TOCL_BLOCKS; i++) self->totals[i] = self->counts[i];
}

static inline void tocl_note(tocl_self self, ulong code, ulong position)
{
    if (self->room) {
        self->room--;
        *self->trace++ = code << 40 | position;
    }
}

TOCL_APART void tocl_enter(tocl_self self, uint block)
{
    self->counts[block]++;
    tocl_note(self, 3 * block + 1, 0);
}

TOCL_APART tocl_self tocl_call(tocl_self self, uint code)
{
    tocl_note(self, code, 0);
    return self;
}

/* Of two objects that a pointer may have come from, the one that it is nearer to. */
TOCL_APART uint tocl_nearer(tocl_self self, ulong address, uint one, uint other)
{
    ulong distance[2], room[2];
    for (int i = 0; i < 2; i++) {
        ulong base = self->base[i ? other : one], end = base + self->size[i ? other : one];
        distance[i] = address < base ? base - address : address < end ? 0 : address - end + 1;
        room[i] = end - address;
    }
    return distance[0] < distance[1] || (distance[0] == distance[1] && room[0] >= room[1]) ? one : other;
}

/* The map has a bit for each byte. */
static inline void tocl_touch(volatile __global uint *map, ulong position, uint bytes)
{
    while (bytes) {
        uint first = position % 32, count = bytes < 32 - first ? bytes : 32 - first, bits = ~0U >> (32 - count) << first;
        if (~map[position / 32] & bits) atomic_or(map + position / 32, bits);
        position += count;
        bytes -= count;
    }
}

static inline uint tocl_clamped(ulong number)
{
    return number >> 32 ? ~0U : (uint)number;
}

static inline int tocl_is_inside(tocl_self self, uint object, ulong address, ulong bytes)
{
    ulong offset = address - self->base[object], size = self->size[object];
    return offset <= size && bytes <= size - offset;
}

TOCL_APART void tocl_fault(tocl_self self, uint site, uint object, ulong address, uint bytes, uint how)
{
    volatile __global uint *fault = self->records + TOCL_FAULTS_AT + TOCL_FAULT_WORDS * site;
    long offset = address - self->base[object];
    if (how & TOCL_IS_OPEN) {
        fault[TOCL_UNFOLLOWED] = 1;
        return;
    }
    tocl_add(fault + TOCL_COUNT, 1);
    if (offset < 0) atomic_max(fault + TOCL_BEFORE, tocl_clamped(-offset));
    else atomic_max(fault + TOCL_PAST, tocl_clamped(offset + bytes - self->size[object]));
    atomic_max(fault + TOCL_FIRST, ~tocl_clamped(self->item));
    fault[TOCL_OBJECT] = object;
}

/* Returns its position, or TOCL_NOWHERE if it is outside the object. */
static inline ulong tocl_check(tocl_self self, uint site, uint object, ulong address, uint bytes, uint how)
{
    ulong position = tocl_positions[object] + address - self->base[object];
    if (!tocl_is_inside(self, object, address, bytes)) {
        tocl_fault(self, site, object, address, bytes, how);
        return TOCL_NOWHERE;
    }
    if ((how & (TOCL_READS | TOCL_IS_LOCAL)) == TOCL_READS) tocl_touch(self->touched, position, bytes);
    if ((how & (TOCL_WRITES | TOCL_IS_LOCAL)) == TOCL_WRITES) tocl_touch(self->touched + TOCL_MAP_WORDS, position, bytes);
    return position;
}

/* An access to `bytes` that start `skipped` after the pointer. Returns what must be added to the pointer. */
TOCL_APART long tocl_access(tocl_self self, uint site, uint object, ulong pointer, uint skipped, uint bytes, uint how)
{
    ulong position = tocl_check(self, site, object, pointer + skipped, bytes, how);
    tocl_note(self, 3 * site + 2, position);
    if (position != TOCL_NOWHERE || how & TOCL_IS_OPEN) return 0;
    if (how & TOCL_IS_LOCAL) return self->local_spare - pointer;
    if (how & TOCL_IS_CONSTANT) return self->constant_spare - pointer;
    return (size_t)self->records + (how & TOCL_WRITES ? TOCL_LARGE_SPARE : 0) - pointer;
}

/* One side of a copy that the whole group asks for. Returns whether it may be carried out. */
TOCL_APART int tocl_copy(tocl_self self, uint site, uint object, ulong pointer, uint bytes, ulong count, ulong stride,
                         uint how, uint counter)
{
    if (self->is_leader) {
        self->counts[counter] += count * bytes;
        for (ulong i = 0; i < count; i++) tocl_check(self, site, object, pointer + i * stride * bytes, bytes, how);
    }
    return !count || how & TOCL_IS_OPEN || tocl_is_inside(self, object, pointer, ((count - 1) * stride + 1) * bytes);
}
