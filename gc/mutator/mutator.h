/* A thread's membership of one heap. */
#ifndef RAMPGC_GC_MUTATOR_MUTATOR_H
#define RAMPGC_GC_MUTATOR_MUTATOR_H

#include "gc/mutator/world.h"
#include "gc/os/window.h"
#include "gc/space/layout.h"

#define SAMPLED_IDS 256
#define RECORD_CURSORS 7

/* Where a thread takes its next handle or record from: see refs/records.h. */
struct record_cursor {
    struct record_segment *segment;
    uint64_t free;
    uint32_t group;
};

struct record_cursors {
    struct record_cursor each[RECORD_CURSORS];
    bool are_in_use;
    size_t written_groups; /* not yet told to the pacer */
    size_t shared_atomics; /* read-modify-writes since the last minor */
};

/* It lies over the bump pointers of the ids that no embedder's layout has. The others follow, and
 * only the pages of the busy ones are ever written. */
struct ramp_mutator {
    struct ramp_mutator_prefix prefix;
    struct ramp_bump built_in[FIRST_SHARED_CLASS];

    struct space *space;
    struct world *world;
    struct refs *refs;
    struct collector *collector;

    size_t credit;                 /* bytes that it may allocate before it asks the pacer again */
    size_t allocated;              /* ever, by runs: the clock by which a layout counts as busy */
    size_t recent_bytes;           /* the same, halved by each minor: how much it takes at a time */
    size_t dirtied_cards;          /* of old blocks, and not yet told to the pacer */
    size_t unused_room;            /* in the blocks that it gave back; not yet told to the pacer */
    block_index young;             /* the blocks that it allocates into, newest first */
    block_index empty;             /* those that it has taken for that, and not yet used */
    block_index likely_next_block; /* only ever prefetched */
    /* A large object's blocks, while nothing in the heap records them. */
    block_index zeroing_first;
    uint32_t zeroing_count;
    bool in_on_limit;
    uint64_t allocations_since_stress;
    size_t spared_stores; /* that needed no card, since the last minor */
    struct record_cursors cursors;

    struct ramp_mutator *next;           /* in the heap */
    struct ramp_mutator *next_on_thread; /* in other heaps */
    struct stack stack;                  /* of the fiber that it runs */
    struct ramp_fiber *fiber;
    struct ramp_fiber home; /* the thread's own stack */
    struct window window;
    struct region region;

    /* The ids that lately took the most of its shared runs. */
    struct sampled_id {
        uint32_t id;
        uint32_t bytes;
    } samples[SAMPLED_IDS];
    struct ramp_bump shared[FIRST_OWN_CLASS - FIRST_SHARED_CLASS];
};

_Static_assert(offsetof(struct ramp_mutator, built_in) == sizeof(struct ramp_mutator_prefix),
               "inline allocation finds the bumps right after the prefix");

static inline size_t mutator_size_with(uint32_t ids)
{
    return sizeof(struct ramp_mutator_prefix) + ids * sizeof(struct ramp_bump);
}

_Static_assert(sizeof(struct ramp_mutator) <= FIRST_EMBEDDER_ID * sizeof(struct ramp_bump),
               "no layout's bump pointer lies in it");

/* `refs` and `collector` are only carried, for the layers above. */
struct ramp_mutator *mutator_attach(struct world *world, struct refs *refs,
                                    struct collector *collector);

/* The calling thread's mutator that is inside its world, if any. */
struct ramp_mutator *mutator_running(void);

/* Calls `function` in a blocking region of whichever heap the thread runs in, if any. */
void *mutator_run_blocked(void *(*function)(void *), void *data);

/* Spills the callee-saved registers, records where the stack ends, and calls `function`. The frames
 * above that point can't change until it returns, so they may be scanned while it runs.
 * It is a fault if the mutator is not running, or is on another stack than it thinks. */
void *mutator_publish_and_call(struct ramp_mutator *mutator,
                               void *(*function)(struct ramp_mutator *mutator, void *data),
                               void *data);

static inline bool mutator_ask(struct ramp_mutator *mutator, enum need need, size_t bytes)
{
    return mutator->world->ask(mutator, &(struct request){.need = need, .bytes = bytes});
}

/* In the child of a fork, with the world held. */
void mutators_drop_other_threads(struct world *world);

#endif
