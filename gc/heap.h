/*
 * One heap, and the invariants that its parts keep between them.
 *
 * Barrier.   A store into an old object dirties its card or page before the thread's next
 *            safepoint, unless what it stores is old, stays put, and is marked if marking is on.
 * Promotion. An object is young until its first minor, and old from then on. A minor empties the
 *            young generation whole, so a young object only ever refers to what is allocated.
 * Marking.   The marker follows only old objects, and is outside the world during a minor. What is
 *            promoted while it is active is marked, and has its cards rescanned unless the minor
 *            saw that it refers to nothing unmarked. So do marked objects that were written.
 *            `remark` empties the young generation, rescans all roots,
 *            and succeeds only if no grey object is left.
 * The dead.  A dead object's references dangle. Only objects with a start, and after `remark` with
 *            a mark, are ever scanned. Memory is zeroed before it is handed out.
 * Undecided. From `remark` to the verdict, unmarked objects are not moved, written or swept, and
 *            no mutator can get hold of one.
 * Pauses.    Nothing in a pause calls malloc or takes the loader's lock.
 *
 * `lock` may be held while taking the space's, the marker's or the census's, and never the world's.
 */
#ifndef RAMPGC_GC_HEAP_H
#define RAMPGC_GC_HEAP_H

#include "bridge/thread.h"
#include "gc/dirty/cards.h"
#include "gc/dirty/pages.h"
#include "gc/heap/poison.h"
#include "gc/heap/shrink.h"
#include "gc/host.h"
#include "gc/phases/crew.h"
#include "gc/phases/evacuation.h"
#include "gc/phases/major.h"
#include "gc/phases/mark.h"
#include "gc/policy/options.h"
#include "gc/roots/external.h"
#include "gc/roots/finalizers.h"
#include "gc/roots/peers.h"
#include "gc/roots/roots.h"
#include "gc/threads/mutator.h"
#include "gc/threads/world.h"

#define CACHE_LINE __attribute__((aligned(64)))

struct value_format {
    uintptr_t tag_mask;
    uintptr_t tag;
    uintptr_t strip_mask;
    uintptr_t address_mask; /* what to keep of a word of unknown type */
};

/* What is known of the objects that `remark` left unmarked. */
enum verdict {
    VERDICT_SETTLED,   /* no weak reference or peer leads to one */
    VERDICT_UNDECIDED, /* the foreign side may yet keep some alive */
    VERDICT_CLEARING,  /* the marks are final as far as weak references go */
    VERDICT_REVIVING,  /* those are cleared; finalizers may yet keep some peers */
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): it keeps threads off one line */
struct ramp_heap {
    uint64_t id;
    struct value_format values;
    struct layouts layouts;
    struct bridge *bridge;
    bool bridge_is_missing; /* its thread could not be started; atomic, and set under `lock` */
    size_t cgroup_cores;
    struct census *census;
    struct ramp_heap *next_in_process;
    void (*on_fault)(const char *message, void *data);
    void (*on_limit)(struct ramp_mutator *mutator, size_t bytes, void *data);
    void *fault_data; /* and on_limit's */
    struct options options;
    const struct host *host; /* or NULL; set before the first thread attaches */

    CACHE_LINE struct space space;
    CACHE_LINE struct world world;
    CACHE_LINE struct marker marker;
    struct card_sets cards;
    struct pages pages;
    struct evacuation evacuation;
    struct crew crew;
    CACHE_LINE struct roots roots;
    CACHE_LINE struct shrinker shrinker;

    /* Used only in pauses. */
    uint64_t *scavenge_stack;
    size_t scavenge_stack_size;
    struct quarantine quarantine; /* or under the space's lock */

    CACHE_LINE struct lock lock; /* guards the rest */
    pthread_cond_t changed;
    struct pacer pacer;
    struct major major;
    enum verdict verdict;
    uint64_t cycles_begun;
    uint64_t young_cycle; /* the one that a mutator is about to empty the nursery in, or 0 */
    struct finalizers finalizers;
    struct externals externals;
    struct peers peers;
    struct ramp_stats stats;
    uint64_t hashes_given; /* atomic */
};

static inline struct cell_class *class_of_block(const struct ramp_heap *heap, block_index block)
{
    return &heap->layouts.classes[tag_of(&heap->space.map, block) & TAG_CLASS];
}

static inline bool can_move(const struct ramp_heap *heap, const struct cell_class *class)
{
    return heap->options.moving && !class->never_moves && class->size;
}

static inline bool promotes_in_place(const struct ramp_heap *heap, const struct cell_class *class)
{
    return !can_move(heap, class) || class->dense;
}

static inline bool heap_is_held(const struct ramp_heap *heap)
{
    return heap->host && heap->host->is_held();
}

/* Whether minors trace and majors are concurrent. It changes only in pauses. */
static inline bool heap_is_generational(const struct ramp_heap *heap)
{
    return LOAD(heap->pages.tracking) != RAMP_TRACKING_OFF &&
           !(heap->host && heap->host->needs_full_cycle());
}

static inline bool mutators_carry(const struct ramp_heap *heap)
{
    return heap->options.caller_carries || LOAD(heap->bridge_is_missing);
}

/* Outside pauses and with no lock, when there is work for the bridge thread: starts it if need be.
 * Returns whether it runs. While it can't be started, the mutators carry. */
bool heap_need_bridge(struct ramp_heap *heap);

/* Copies a struct that begins with its size. Fields that the caller's is too old to have are zero.
 * Fails if it is newer and sets a field that we don't know. */
bool read_sized_struct(void *ours, size_t our_size, const void *theirs);

/* Sleeps in a blocking region until `holds`, which is called under the lock. Whoever changes what
 * it reads broadcasts `changed`. */
void heap_wait(struct ramp_mutator *mutator, bool (*holds)(struct ramp_heap *heap, uint64_t value),
               uint64_t value);

#endif
