/*
 * A heap for a runtime that stops its own threads and scans its own stacks, and whose objects own
 * malloc memory. No thread attaches to it, and it has no safepoints.
 *
 * The runtime's side of the bargain:
 *  - Calls marked *exclusive* are made one at a time, under a lock of the runtime's. All collection
 *    that the program waits for happens inside them.
 *  - An object's first word is never 0, and it can be traced by the next exclusive call.
 *  - A store of a reference into an object, or into memory that the object owns, is followed by
 *    ramp_runtime_written before the thread can be stopped. An object that was allocated since the
 *    last stop needs none, and nor does an unprotected one.
 *
 * Functions that return int give 0 or a negative errno. Those that return NULL set errno.
 */
#ifndef RAMPGC_RUNTIME_H
#define RAMPGC_RUNTIME_H

#include <rampgc/gc.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

struct ramp_runtime;

#define RAMP_RUNTIME_SIZES 16
#define RAMP_RUNTIME_LARGEST_SIZE 8192

/* ---- The heap and its hooks ---- */

/* Dead objects, a block's worth at a time. */
struct ramp_dead {
    void **objects;
    size_t count;
    size_t external_bytes; /* the hook adds the declared bytes that it frees */
};

enum ramp_runtime_event {
    RAMP_EVENT_BEGAN,
    RAMP_EVENT_MARKED, /* from here on ramp_runtime_is_live is false for what the cycle found dead
                        */
    RAMP_EVENT_SWEPT,
};

/* Hooks run inside an exclusive call, between `stop` and `resume`, unless they say otherwise. None
 * may allocate an object or make an exclusive call that collects. */
struct ramp_runtime_config {
    size_t struct_size;
    /* Of cells: rising multiples of 8, from 16 to RAMP_RUNTIME_LARGEST_SIZE. */
    const size_t *sizes;
    size_t size_count;
    uintptr_t cleared; /* what a weak slot gets when its target dies */

    /* Optional. Stops every other thread that uses the heap, and lets them go. No other exclusive
     * call may begin while `stop` waits. */
    void (*stop)(void *data);
    void (*resume)(void *data);
    /* Reports stacks, registers and all else that is not reached from an object. */
    ramp_roots_fn *roots;
    /* Reports an object's references. It may repeat. */
    void (*trace)(void *object, struct ramp_visitor *visitor, void *data);
    /* Optional. The same on the collector's threads, beside other such calls and `trace`, but never
     * beside the program. It returns false, having reported nothing, to leave that to `trace`. */
    bool (*trace_anywhere)(void *object, struct ramp_visitor *visitor, void *data);

    /* Optional. Frees what dead objects own. Other dead objects may be gone already. */
    void (*free)(struct ramp_dead *dead, void *data);
    /* Optional. Sees them first, on any thread and beside the program. It moves to the front those
     * that it leaves to `free`, and sets `count` to their number. */
    void (*free_anywhere)(struct ramp_dead *dead, void *data);

    /* Compaction needs these four. The first gives the bytes that an object wants in a new place,
     * or 0 to keep it where it is. The second follows each copy, and may write the first word of
     * `from`. The last two replace each reference by its ramp_runtime_location. */
    size_t (*size_if_moved)(void *object, void *data);
    void (*moved)(void *from, void *to, void *data);
    void (*update)(void *object, void *data);
    void (*update_roots)(void *data);

    /* Optional. The second names an object's type, for the verifier's messages. */
    void (*on_event)(enum ramp_runtime_event event, void *data);
    const char *(*type_name)(void *object, void *data);
    void *data;
};

/* `heap` gives the options, the value format, on_fault and the hints. Its abilities are implied by
 * the hooks. On failure, writes a line that names the cause to `error`. */
struct ramp_runtime *ramp_runtime_create(const struct ramp_heap_config *heap,
                                         const struct ramp_runtime_config *config, char *error,
                                         size_t error_size);

/* Frees its allocators and weak tables too. No hook runs for the objects that are left. */
void ramp_runtime_destroy(struct ramp_runtime *runtime);

/* For the statistics, ramp_heap_boost_status and ramp_heap_notify. */
struct ramp_heap *ramp_runtime_heap(struct ramp_runtime *runtime);

/* ---- Reporting references ----
 * For `roots` and the trace hooks, beside ramp_visit and ramp_visit_value. An address outside the
 * heap is ignored. */

/* The start of an object, which an `update` hook replaces if that moves. */
void ramp_visit_reference(struct ramp_visitor *visitor, const void *object);

/* The same, but this cycle leaves the object where it is. */
void ramp_visit_pinned(struct ramp_visitor *visitor, const void *object);

/* Any word. If it is the start of an object, that is kept and pinned. */
void ramp_visit_maybe(struct ramp_visitor *visitor, uintptr_t word);

/* A slot whose reference keeps nothing alive. It need only exist during this call. Stores to it
 * need the barrier, and an `update` hook replaces it, like any other. */
void ramp_visit_weak(struct ramp_visitor *visitor, void *slot);

/* First of all, for an array or a table: it has that many slots, all strong. A minor then follows
 * the few values that were stored in a large one, and does not trace it again. */
void ramp_visit_bulk(struct ramp_visitor *visitor, size_t slots);

/* ---- Allocation ----
 * An allocator is used by one thread at a time. Memory is not zeroed. */

struct ramp_allocator;

/* An allocator begins with one of these for each size. */
struct ramp_free_cells {
    const uint16_t *next;
    const uint16_t *end;
    char *base;
    size_t reserved;
};

/* Both are exclusive. */
struct ramp_allocator *ramp_allocator_new(struct ramp_runtime *runtime);
void ramp_allocator_free(struct ramp_runtime *runtime, struct ramp_allocator *allocator);

/* A cell of sizes[index], or NULL if it takes a call of ramp_allocator_refill. */
static inline void *ramp_allocator_take(struct ramp_allocator *allocator, size_t index)
{
    struct ramp_free_cells *cells = (struct ramp_free_cells *)(void *)allocator + index;
    const uint16_t *next = cells->next;
    if (__builtin_expect(next == cells->end, 0))
        return NULL;
    __atomic_store_n(&cells->next, next + 1, __ATOMIC_RELAXED);
    return cells->base + *next;
}

/* Exclusive, and may collect. After 0 the next take succeeds; -ENOMEM at the limit, where a
 * few blocks then come free for reporting that. */
int ramp_allocator_refill(struct ramp_runtime *runtime, struct ramp_allocator *allocator,
                          size_t index);

/* Counts bytes that objects own outside the heap, or takes them off. From any thread. It returns
 * true when ramp_runtime_poll has work. Each call is an atomic instruction, so add small ones up.
 */
bool ramp_runtime_declare(struct ramp_runtime *runtime, ptrdiff_t bytes);

/* Takes off bytes of a dead object that were freed after its hook. From any thread. */
void ramp_runtime_declare_dead(struct ramp_runtime *runtime, size_t bytes);

/* ---- The barrier ----
 * From any thread that may run. */

void ramp_runtime_written(struct ramp_runtime *runtime, const void *owner, const void *value);

/* For any number of stores whose values are not at hand. */
void ramp_runtime_dirty(struct ramp_runtime *runtime, const void *owner);

/* From now on the object's stores need no barrier. Every cycle traces it instead. */
void ramp_runtime_unprotect(struct ramp_runtime *runtime, const void *object);

/* ---- Collection ----
 * These are exclusive, but for the last three. */

/* Does the work that declared bytes have made due, which may be a cycle. */
void ramp_runtime_poll(struct ramp_runtime *runtime);

enum ramp_collect_flag {
    RAMP_COLLECT_BEGIN_ONLY = 1, /* leaves the marking to slices */
    RAMP_COLLECT_LAZY_SWEEP = 2, /* leaves the freeing to allocation */
    RAMP_COLLECT_COMPACT = 4,    /* makes it a whole major that compacts, unless moving=0 */
    RAMP_COLLECT_MOVE_ALL = 8,   /* the same, and moves all that can be, to test `update` hooks */
};

/* Ends the cycle under way and runs another, whatever is allowed. RAMP_MAJOR and RAMP_STW_FULL are
 * alike: it is counted as the latter unless it only begins. */
void ramp_runtime_collect(struct ramp_runtime *runtime, enum ramp_kind kind,
                          enum ramp_trigger trigger, unsigned flags);

/* Ends the cycle under way, with its freeing. */
void ramp_runtime_finish(struct ramp_runtime *runtime);

/* Checks every reference and every barrier, as verify=1 does in each cycle. */
void ramp_runtime_verify(struct ramp_runtime *runtime);

enum ramp_permission {
    RAMP_ALLOW_CYCLES = 1,     /* without it, none begins and no marking goes on */
    RAMP_ALLOW_MAJORS = 2,     /* without it, they wait for the limit or ramp_runtime_collect */
    RAMP_ALLOW_COMPACTION = 4, /* with it, every major is one pause, and compacts */
};

/* What the heap may do by itself; at first, cycles and majors. From any thread, even in a hook. */
void ramp_runtime_allow(struct ramp_runtime *runtime, unsigned permissions);

/* Between these two no thread changes an object or makes an exclusive call, so the bridge thread
 * marks. The first is for the last thread to block, while it could still make an
 * exclusive call. The second waits for the bridge thread to stop. It may come from any thread at
 * any time, and costs one load if there is nothing to wait for. */
void ramp_runtime_all_blocked(struct ramp_runtime *runtime);
void ramp_runtime_unblock(struct ramp_runtime *runtime);

/* ---- Objects ----
 * From any thread that may run, and in hooks. */

/* Whether any word is the start of an object that has not been found dead. */
bool ramp_runtime_is_live(const struct ramp_runtime *runtime, const void *word);

size_t ramp_runtime_size(const struct ramp_runtime *runtime, const void *object);

enum ramp_object_flag {
    RAMP_OBJECT_OLD = 1,
    RAMP_OBJECT_UNPROTECTED = 2,
};

unsigned ramp_runtime_flags(const struct ramp_runtime *runtime, const void *object);

/* In an `update` hook, where the object is now. At other times, and for any word
 * outside the heap, it returns `object`. */
void *ramp_runtime_location(const struct ramp_runtime *runtime, const void *object);

/* A walk over the live objects, in order of address. It starts zeroed and holds nothing, so the
 * program may allocate, collect or give up between two steps. Objects that are allocated or moved
 * meanwhile may or may not be met. */
struct ramp_walk {
    size_t position;
    size_t end;
};

/* NULL at the end. */
void *ramp_runtime_walk(const struct ramp_runtime *runtime, struct ramp_walk *walk);

/* ---- Weak tables ----
 * From objects to words that the collector does not look at. An entry follows its key when that
 * moves, and goes once the key has been through `free`; free_anywhere never sees a key. All calls
 * are exclusive, and may be made in hooks other than the two that run anywhere. */

struct ramp_weak_table;

struct ramp_weak_table *ramp_weak_table_new(struct ramp_runtime *runtime);
void ramp_weak_table_free(struct ramp_weak_table *table);
int ramp_weak_table_put(struct ramp_weak_table *table, const void *key, uintptr_t value);
/* Both return false if there is no entry. */
bool ramp_weak_table_get(const struct ramp_weak_table *table, const void *key, uintptr_t *value);
bool ramp_weak_table_remove(struct ramp_weak_table *table, const void *key);
/* For the live keys. `each` must leave the table as it is. */
void ramp_weak_table_each(const struct ramp_weak_table *table,
                          void (*each)(void *key, uintptr_t value, void *data), void *data);

/* ---- Status ---- */

enum ramp_runtime_state {
    RAMP_STATE_AT_REST,
    RAMP_STATE_MARKING,
    RAMP_STATE_SWEEPING,
};

struct ramp_size_counts {
    uint64_t allocated; /* objects, ever */
    uint64_t freed;     /* of those, the ones found dead */
    uint64_t survivors; /* of the latest cycle to end its marking */
    uint64_t old;       /* of those */
    uint64_t blocks;    /* of 16 KiB, that it has now */
    uint64_t blocks_taken;
    uint64_t cells; /* in its blocks */
};

struct ramp_runtime_status {
    size_t struct_size;
    enum ramp_runtime_state state;
    /* Of the latest cycle to begin. */
    enum ramp_kind kind;
    enum ramp_trigger trigger;
    enum ramp_escalation escalation;
    unsigned flags;           /* enum ramp_collect_flag */
    enum ramp_escalation due; /* why the next would be a major, if it would */
    uint64_t weak_slots;      /* that the latest cycle judged */
    uint64_t weak_cleared;
    uint64_t compactions;
    uint64_t moved_objects;
    /* What the program's threads have waited for. */
    uint64_t marking_ns;
    uint64_t sweeping_ns;
    uint64_t longest_pause_ns;
    /* What the collector's threads have done for them. */
    uint64_t helped_objects; /* traced in pauses */
    uint64_t objects_marked_while_blocked;
    uint64_t objects_freed_by_bridge;
    uint64_t young_external_bytes;
    uint64_t old_external_bytes;
    uint64_t live_external_bytes; /* as the last major left them */
    uint64_t unprotected_objects; /* that the latest cycle had to trace for want of a barrier */
    /* What would set off the next minor, and the next major, with the other sizes as they are. */
    uint64_t young_external_limit;
    uint64_t old_external_limit;
    uint64_t old_bytes_limit;
    struct ramp_size_counts sizes[RAMP_RUNTIME_SIZES];
};

/* Exclusive, and may be called in hooks like a weak table's calls. Set struct_size first. */
void ramp_runtime_read_status(struct ramp_runtime *runtime, struct ramp_runtime_status *status);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
