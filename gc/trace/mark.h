/*
 * Marking the old generation, beside mutators, on any number of threads.
 *
 * An object is marked as it is pushed, so it is pushed once. A step takes work from the pool and
 * puts back what is left, so in a pause all grey objects are in a pool or on the major's cards.
 */
#ifndef RAMPGC_GC_TRACE_MARK_H
#define RAMPGC_GC_TRACE_MARK_H

#include "gc/mutator/world.h"
#include "gc/trace/tracer.h"

#define PREFETCH_DEPTH 16
#define LEAF_GROUPS 16
#define CANDIDATE_BATCH 64

struct marker {
    struct space *space;
    struct world *world;
    /* These two change only in pauses. */
    uint64_t cycle;
    bool late; /* after `remark`: one thread marks what the foreign side and finalizers keep */

    unsigned pauses_without_help;

    size_t marked_bytes; /* atomic, as are the next two */
    size_t helped_bytes;
    uint64_t atomics;
    struct work_pool deferred;
    struct work_pool grey; /* its lock guards the rest, and the major's cards */
    size_t *awaiting;      /* ephemerons, chained by their keys' cards; NULL until there is one */
    bool any_awaiting;
    /* While one thread marks alone it needs no atomic instruction, and no other may begin. */
    bool is_taken;
    unsigned shared_steps;   /* that are to pass before one does so again */
    struct list interrupted; /* of struct interrupted_scan */
};

/* A collector thread that is in a long trace callback lets pauses through. What the callback holds
 * meanwhile is on its stack, which is a root. */
struct interrupted_scan {
    struct list node;
    size_t object;
    struct stack stack;
};

/* Who marks. */
enum marking_place {
    ON_COLLECTOR_THREAD,
    IN_SLICE,
    /* These two leave long callbacks to others. */
    IN_ASSIST,
    IN_PAUSE,
    IN_LONG_PAUSE,
};

/* The work of a tracer that met such a callback: more than any budget. */
#define GIVEN_UP (SIZE_MAX / 2)

/* Targets without references that share a word of marks. `word` is its index, or 0 for none. */
struct leaf_group {
    size_t word;
    uint64_t targets;
};

/* One thread's step. */
struct marking {
    struct tracer tracer;
    struct marker *marker;
    enum marking_place place;
    bool late;
    bool alone;
    size_t marked_bytes;
    size_t atomics;
    size_t usual_walk; /* bytes, lately */
    size_t walks_to_skip;
    struct interrupted_scan *scan;
    /* What waits to be marked: see shade.h. */
    size_t far[PREFETCH_DEPTH];
    unsigned far_first;
    unsigned far_end;
    struct leaf_group leaves[LEAF_GROUPS];
    uint32_t used_leaf_groups; /* a bit for each */
    size_t candidate_count;
    size_t candidates[2 * CANDIDATE_BATCH];
};

bool marker_create(struct marker *marker, struct space *space, struct world *world);
void marker_destroy(struct marker *marker);

/* In the first pause of a cycle. */
void marker_start(struct marker *marker, uint64_t cycle);

/* Outside the world, once the cycle's marking is over: gives back the memory that it used. */
void marker_trim(struct marker *marker, size_t blocks);

/* In the child of a fork: the interrupted scans are to be done again. */
void marker_forked(struct marker *marker);

/* In a pause. */
void marker_check(struct marker *marker);

/* The rest run inside the world, or in a pause. Between the first two, the tracer may be run, and
 * its visitor given roots. */
void marking_begin(struct marking *marking, struct marker *marker, enum marking_place place);
void marking_end(struct marking *marking);
/* For the thread that runs the cycle, just after the first: marks alone, unless others want to. */
void marking_try_alone(struct marking *marking);
/* In place of marking_end, for a tracer that has finished. */
void marking_count(struct marking *marking);

/* Scans about `budget` bytes, and returns how many. It ends early if the world is stopping. */
size_t mark_step(struct marker *marker, enum marking_place place, bool takes_cards, size_t budget);

void mark_objects(struct marker *marker, enum marking_place place, const uintptr_t *objects,
                  size_t count);

/* In a pause: marks all that is left, with up to that many of the threads that wait for the pause.
 * Returns how many came. The first call says whether they have lately been of use. */
bool mark_wants_help(const struct marker *marker);
unsigned mark_to_the_end(struct marker *marker, unsigned helpers);

/* Whether nothing is left but for what waits for a pause. */
bool mark_is_drained(struct marker *marker, bool with_cards);

#endif
