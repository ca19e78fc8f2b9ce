/*
 * The rules for marking a runtime's heap, in minors and majors alike.
 *
 * Its trace hooks read memory that the program changes, so marking never runs beside the program:
 * only in slices, for which that is stopped, and while it is blocked. The thread that made the
 * exclusive call *leads*. The collector's threads help, and leave to it the objects that the
 * runtime won't have traced elsewhere.
 */
#ifndef RAMPGC_GC_TRACE_RUNTIME_MARK_H
#define RAMPGC_GC_TRACE_RUNTIME_MARK_H

#include "gc/mutator/remembered.h"
#include "gc/trace/mark.h"

#define FETCH_AHEAD 8

#define GROUPS_AT_ONCE 32

/* Targets that share a word of each bitmap. */
struct target_group {
    size_t word;
    uint64_t targets;
};

/* One thread's part. */
struct runtime_tracer {
    struct tracer tracer;
    struct runtime_marker *marker;
    uint64_t trusted;
    uint64_t fresh; /* all ones, or 0 if this cycle promotes all its survivors */
    bool is_shared; /* other threads are marking */
    bool is_leader;
    size_t objects;

    /* Of the object that it is tracing. */
    size_t owner;
    bool is_bulk;
    bool promotes; /* its young targets; only a bulk object does */
    bool has_weak_slots;
    uint64_t young_targets; /* not 0 if any stays young */

    size_t group_count;
    struct target_group groups[GROUPS_AT_ONCE];
    size_t fetched[FETCH_AHEAD];
    unsigned first_fetched;
    unsigned end_fetched;
    size_t declined_count;
    work_entry declined[LARGEST_TAKE];
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): it keeps threads off one line */
struct runtime_marker {
    const struct ramp_runtime_config *config;
    struct runtime_cells *cells;
    struct remembered *remembered;
    struct marker *pools;
    struct granule_set dirty_next; /* old when this cycle ends, and pointing to what is not */
    struct granule_set weak_holders;
    /* Reported as ambiguous in each cycle since they were young: up to this one, and to the last.
     */
    struct granule_set held;
    struct granule_set held_before;

    /* These change only while nobody marks. */
    bool tenures;
    bool pins;
    bool roots_have_weak_slots;
    size_t unprotected_objects; /* that were traced with the roots, the last time */

    /* A slice's helpers. Seats are taken under the lock of the grey pool. */
    CACHE_LINE unsigned seats;
    unsigned seated;
    unsigned helpers;   /* that have yet to leave; atomic */
    uint32_t is_closed; /* atomic, as are the next two */
    size_t helped_work;
    size_t helped_objects;

    CACHE_LINE struct runtime_tracer leader; /* too large for a coroutine's stack */
};

bool runtime_marker_create(struct runtime_marker *marker, const struct ramp_runtime_config *config,
                           struct remembered *remembered, struct marker *pools);

/* In a cycle's first slice. */
void runtime_marker_start(struct runtime_marker *marker, bool is_major, bool tenures, bool pins);

/* Between these two a thread may mark. The second gives the pools what is left. */
void runtime_tracer_begin(struct runtime_tracer *tracer, struct runtime_marker *marker,
                          bool is_leader, bool is_shared);
void runtime_tracer_end(struct runtime_tracer *tracer);

/* Marks for some microseconds. Returns false if there was nothing for this thread to take. */
bool runtime_tracer_step(struct runtime_tracer *tracer);

/* Whether it is marked or not. */
void runtime_trace_now(struct runtime_tracer *tracer, size_t object);

/* runtime_bulk.c. Marks the targets in the tracer's groups, and empties those. */
void runtime_shade_groups(struct runtime_tracer *tracer);

/* A bulk object's targets are marked a word at a time, once their bits have been fetched. */
static inline void runtime_shade_in_bulk(struct runtime_tracer *tracer, size_t target)
{
    struct target_group *last = &tracer->groups[tracer->group_count - (tracer->group_count != 0)];
    if (tracer->group_count && last->word == word_at(target)) {
        last->targets |= bit_at(target);
        return;
    }
    if (tracer->group_count == GROUPS_AT_ONCE)
        runtime_shade_groups(tracer);
    __builtin_prefetch(bits_at(&tracer->tracer.visitor.map, target));
    tracer->groups[tracer->group_count++] = (struct target_group){word_at(target), bit_at(target)};
}

/* runtime_roots.c, for the leader. The first makes grey what the barrier remembered, and returns
 * how many objects. The second traces what no barrier covers, and returns the work. */
size_t runtime_mark_remembered(struct runtime_marker *marker);
size_t runtime_mark_roots(struct runtime_marker *marker);

struct weak_verdict {
    size_t slots;
    size_t cleared;
};

/* Once all is marked. */
struct weak_verdict runtime_clear_weak_slots(struct runtime_marker *marker);

/* Once the cells are settled: leaves what the next minor starts from. */
void runtime_marker_end(struct runtime_marker *marker);

/* A visitor that does not mark. It gets each offset in the heap that a hook reports. */
enum reference_kind {
    REFERENCE_STRONG,
    REFERENCE_MAYBE,
    REFERENCE_WEAK,
};

struct runtime_observer {
    struct ramp_visitor visitor;
    void (*see)(struct runtime_observer *observer, enum reference_kind kind, size_t target,
                void *weak_slot);
};

struct runtime_observer runtime_observer_new(struct space *space,
                                             void (*see)(struct runtime_observer *observer,
                                                         enum reference_kind kind, size_t target,
                                                         void *weak_slot));

/* runtime_helpers.c. The leader opens seats before it begins, marks until nothing is grey or the
 * slice's work reaches `budget`, and closes them before it ends. */
void runtime_helpers_open(struct runtime_marker *marker, unsigned seats);
bool runtime_mark_within(struct runtime_marker *marker, size_t budget);
void runtime_helpers_close(struct runtime_marker *marker);

/* On a collector thread: takes a seat if there is one, and marks until they are closed. */
void runtime_helpers_join(struct runtime_marker *marker);

static inline size_t runtime_slice_work(const struct runtime_marker *marker)
{
    return marker->leader.tracer.work + LOAD(marker->helped_work);
}

#endif
