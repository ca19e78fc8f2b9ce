/*
 * rampgc: a generational collector that marks and sweeps on a boosted thread.
 *
 * The embedder's side of the bargain:
 *  - A thread attaches before it touches the heap. It then reaches a safepoint regularly, or waits
 *    inside ramp_run_blocked. Calls that are safepoints say so; objects move only there.
 *  - References are stored through ramp_store and its kin. Plain assignment is allowed only to an
 *    object that this thread allocated since its last safepoint.
 *  - A reference is NULL, the start of an object, or an address outside the heap, which is ignored.
 *    A value is a word in the heap's tagged or NaN-boxed format. Neither may stand in for the
 *    other: values go only to calls, layouts and frames that have "value" in their names, and all
 *    the rest take references.
 *  - fork, and creating or destroying a heap, are safepoints of the heap that the caller runs in.
 *
 * Functions that return int give 0 or a negative errno. Those that return NULL set errno.
 */
#ifndef RAMPGC_GC_H
#define RAMPGC_GC_H

#include <rampgc/bridge.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

struct ramp_heap;
struct ramp_mutator;

/* ---- Heaps ---- */

/* What the embedder's code can cope with. An option that needs more is an error. */
enum ramp_ability {
    RAMP_HAS_BARRIERS = 1,      /* without it, the kernel is asked to track writes */
    RAMP_TOLERATES_MOVING = 2,  /* makes moving=1 the default */
    RAMP_HAS_PRECISE_ROOTS = 4, /* allows roots=precise */
};

struct ramp_heap_config {
    size_t struct_size;
    unsigned abilities;
    /* "key=value,key=value", or NULL. RAMPGC_OPTIONS in the environment overrides it. */
    const char *options;
    /* A value is a word that may hold a tagged or NaN-boxed reference. It does when
     * (word & value_tag_mask) == value_tag, and the object is at word & ~value_strip_mask. */
    uintptr_t value_tag_mask;
    uintptr_t value_tag;
    uintptr_t value_strip_mask;
    /* Told what verify=1 found, or how a stack or a fiber was misused. The world may be stopped.
     * The process aborts when it returns. */
    void (*on_fault)(const char *message, void *data);
    /* Optional: told of each round on the bridge thread, as in <rampgc/bridge.h>. */
    ramp_hint_begin_fn *hint_begin;
    ramp_hint_end_fn *hint_end;
    /* Called on a thread whose allocation of `bytes` still finds no room after a major cycle. It
     * may drop caches and run finalizers, as any mutator may; one more cycle follows before NULL.
     * It must return, on that thread. */
    void (*on_limit)(struct ramp_mutator *mutator, size_t bytes, void *data);
    void *data; /* for these callbacks */
};

/* On failure, writes a line that names the cause to `error`. */
struct ramp_heap *ramp_heap_create(const struct ramp_heap_config *config, char *error,
                                   size_t error_size);

/* -EBUSY while a thread is attached. Finalizers that have not run never will. */
int ramp_heap_destroy(struct ramp_heap *heap);

/* What the kernel grants a boosted cycle, and which means are in force. From any thread. */
int ramp_heap_boost_status(struct ramp_heap *heap, struct ramp_boost_report *report);

/* Whether roots=precise is in force, so that references in C locals need a ramp_frame. */
bool ramp_heap_has_precise_roots(const struct ramp_heap *heap);

/* ---- Layouts ---- */

struct ramp_visitor;

/* Yields an object's slots. It runs beside mutators, on several threads at once, and on freshly
 * zeroed objects. It may repeat, and must not allocate or lock. `size` may exceed what was asked.
 *  - No call begins inside another on the same thread.
 *  - It may run on an object that is dead, even after its finalizer. So a finalizer that frees what
 *    the callback reads clears the pointer to it first.
 *  - To read through a slot, visit it first and then load it with acquire. Mutators then store to
 *    that slot with release, followed by ramp_dirty: ramp_store orders nothing.
 *  - Each slot is a word of the object itself, and no copy, unless it has RAMP_OUTSIDE_SLOTS. */
typedef void ramp_trace_fn(void *object, size_t size, struct ramp_visitor *visitor, void *data);

void ramp_visit(struct ramp_visitor *visitor, void *slot);
void ramp_visit_value(struct ramp_visitor *visitor, uintptr_t *slot);

enum ramp_layout_kind {
    RAMP_LEAF,         /* no references */
    RAMP_BITMAP,       /* `references` and `values` say which words */
    RAMP_ARRAY,        /* the same for `header_words`; every later word is a reference */
    RAMP_VALUE_ARRAY,  /* the same; every later word is a value */
    RAMP_CONSERVATIVE, /* any word may point into an object, which then does not move */
    RAMP_TRACED,       /* `trace` yields the slots */
};

enum ramp_layout_flag {
    RAMP_NEVER_MOVES = 1,
    /* `trace` yields slots outside the heap. It then runs only in pauses or on an object that no
     * mutator can reach, and the embedder calls ramp_dirty on the owner after each such store. */
    RAMP_OUTSIDE_SLOTS = 2,
};

struct ramp_layout_spec {
    size_t struct_size;
    const char *name; /* the first 31 bytes are copied */
    enum ramp_layout_kind kind;
    unsigned flags;
    uint64_t references; /* bit i: word i is a reference */
    uint64_t values;     /* bit i: word i is a value */
    size_t header_words;
    ramp_trace_fn *trace;
    void *data; /* for `trace` and ramp_layout_data */
};

#define RAMP_WORD(type, member) ((uint64_t)1 << offsetof(type, member) / sizeof(void *))

typedef struct {
    uint32_t id;
} ramp_layout;

typedef struct {
    uint32_t id;
} ramp_sized_layout;

/* For objects of one size, and for objects whose size is given at each allocation. */
int ramp_layout_register(struct ramp_heap *heap, const struct ramp_layout_spec *spec, size_t size,
                         ramp_layout *layout);
int ramp_sized_layout_register(struct ramp_heap *heap, const struct ramp_layout_spec *spec,
                               ramp_sized_layout *layout);

/* For a layout that no thread will allocate again. Its objects stay as they are. Once a major cycle
 * finds none left, or when the heap is destroyed, `released` (optional) gets the layout's `data`,
 * on any thread, and may not use the heap. The id may be given out again from then on. */
int ramp_layout_unregister(struct ramp_heap *heap, ramp_layout layout,
                           void (*released)(void *data));
int ramp_sized_layout_unregister(struct ramp_heap *heap, ramp_sized_layout layout,
                                 void (*released)(void *data));

/* ---- Threads ---- */

/* Precise roots on the C stack: an array that the collector keeps up to date. It holds references,
 * or values if RAMP_FRAME_OF_VALUES is set in `count`. */
struct ramp_frame {
    struct ramp_frame *parent;
    void **slots;
    size_t count;
};

#define RAMP_FRAME_OF_VALUES (~(SIZE_MAX >> 1))

/* All that inline code and JITs may read of a mutator. It changes only with RAMP_ABI_VERSION. */
#define RAMP_ABI_VERSION 1
#define RAMP_CARD_SHIFT 8
#define RAMP_SUMMARY_SHIFT 14
#define RAMP_INLINE_SIZE 256

struct ramp_bump {
    char *cursor;
    char *limit;
    size_t step;
    size_t reserved;
};

/* One struct ramp_bump per layout id follows it directly. */
struct ramp_mutator_prefix {
    uintptr_t heap_start;
    uintptr_t heap_size;
    uint8_t *cards;
    uint8_t *summaries;
    struct ramp_frame *frames;
    uint32_t stop_requested;
    uint32_t reserved[5];
};

struct ramp_mutator *ramp_attach_abi(struct ramp_heap *heap, unsigned abi_version);

/* A thread runs in one heap at a time. If it already runs in another, the new mutator starts
 * blocked, and is used through ramp_run_in. A safepoint. */
static inline struct ramp_mutator *ramp_attach(struct ramp_heap *heap)
{
    return ramp_attach_abi(heap, RAMP_ABI_VERSION);
}

/* A safepoint. A thread that exits while attached is detached then. */
void ramp_detach(struct ramp_mutator *mutator);

/* Calls `function` in a blocking region, which no heap's collector waits for. It may use pinned
 * objects' data, but no reference in the heap. If the thread exits or is cancelled in there, its
 * frames are dropped, and cleanup handlers outside the region find it running. A safepoint. */
void *ramp_run_blocked(struct ramp_mutator *mutator, void *(*function)(void *), void *data);

/* Calls `function` running in the mutator's heap, from a blocking region or from another heap,
 * where the thread counts as blocked meanwhile. A safepoint. */
void *ramp_run_in(struct ramp_mutator *mutator, void *(*function)(void *), void *data);

void ramp_safepoint_slow(struct ramp_mutator *mutator);

static inline struct ramp_mutator_prefix *ramp_prefix(struct ramp_mutator *mutator)
{
    return (struct ramp_mutator_prefix *)(void *)mutator;
}

/* For long loops that do not allocate. */
static inline void ramp_safepoint(struct ramp_mutator *mutator)
{
    if (__builtin_expect(__atomic_load_n(&ramp_prefix(mutator)->stop_requested, __ATOMIC_RELAXED),
                         0))
        ramp_safepoint_slow(mutator);
}

/* ---- Fibers ----
 * Coroutines with stacks of their own. The embedder keeps its stacks and its way of switching, and
 * says when it switches: a safepoint on any other stack is a fault. A suspended fiber's stack,
 * registers and frames are roots, as a thread's are. */

struct ramp_fiber;

enum ramp_fiber_flag {
    RAMP_FIBER_ANNOTATED = 1, /* the embedder's switch tells the sanitizers, so ours must not */
};

/* For the `size` bytes of stack whose lowest address is `stack`. It starts suspended, and holds
 * nothing until it has run. */
struct ramp_fiber *ramp_fiber_new(struct ramp_mutator *mutator, void *stack, size_t size,
                                  unsigned flags);

/* A suspended fiber, finished or not, before its stack is freed. */
void ramp_fiber_free(struct ramp_mutator *mutator, struct ramp_fiber *fiber);

/* Suspends what runs now and calls `jump`, which switches to the fiber `to` and makes no call of
 * ours. NULL is this thread's own stack. It returns when a thread switches back, and gives that
 * thread's mutator, for use from then on. A fiber can't leave inside ramp_run_in. A safepoint. */
struct ramp_mutator *ramp_fiber_switch(struct ramp_mutator *mutator, struct ramp_fiber *to,
                                       void (*jump)(void *data), void *data);

/* A new fiber calls this first. It gives the mutator of the thread that switched to it. */
struct ramp_mutator *ramp_fiber_begin(struct ramp_fiber *fiber);

/* Follows a store into a suspended fiber's stack or frames, with no safepoint between. */
void ramp_fiber_dirty(struct ramp_mutator *mutator, struct ramp_fiber *fiber);

/* ---- Allocation ----
 * Each is a safepoint, and gives zeroed memory or NULL. An object is aligned to 8 bytes, and to 16
 * if its layout is sized, its size is a multiple of 16, or value_strip_mask has bit 3. */

void *ramp_alloc_slow(struct ramp_mutator *mutator, ramp_layout layout);
void *ramp_alloc_sized_slow(struct ramp_mutator *mutator, ramp_sized_layout layout, size_t size);

static inline struct ramp_bump *ramp_bump_of(struct ramp_mutator *mutator, size_t id)
{
    return (struct ramp_bump *)(void *)(ramp_prefix(mutator) + 1) + id;
}

static inline void *ramp_alloc(struct ramp_mutator *mutator, ramp_layout layout)
{
    struct ramp_bump *bump = ramp_bump_of(mutator, layout.id);
    char *object = bump->cursor;
    if (__builtin_expect(object == bump->limit, 0))
        return ramp_alloc_slow(mutator, layout);
    if (!object)
        __builtin_unreachable();
    bump->cursor = object + bump->step;
    return object;
}

static inline void *ramp_alloc_sized(struct ramp_mutator *mutator, ramp_sized_layout layout,
                                     size_t size)
{
    if (__builtin_expect(size - 1 < RAMP_INLINE_SIZE, 1)) {
        struct ramp_bump *bump = ramp_bump_of(mutator, layout.id + (size - 1) / 16);
        char *object = bump->cursor;
        if (__builtin_expect(object != bump->limit, 1)) {
            bump->cursor = object + bump->step;
            return object;
        }
    }
    return ramp_alloc_sized_slow(mutator, layout, size);
}

/* The bytes that the object may use, which can be more than was asked for. */
size_t ramp_object_size(struct ramp_mutator *mutator, const void *object);

/* The same for as long as the object lives, wherever it moves. Not a safepoint. */
uint32_t ramp_hash(struct ramp_mutator *mutator, const void *object);

/* The `data` of the object's layout, so that an object needs no word for its type. NULL for an
 * address outside the heap, a weak reference or an ephemeron. */
void *ramp_layout_data(struct ramp_mutator *mutator, const void *object);

/* ---- The write barrier ----
 * A slot may lie outside the heap; then only the store happens. */

/* Follows a store made another way, such as compare-and-swap, with no safepoint between. Cards are
 * cleared only while this thread is stopped, so no fence is needed. */
static inline void ramp_dirty(struct ramp_mutator *mutator, const void *slot)
{
    struct ramp_mutator_prefix *prefix = ramp_prefix(mutator);
    uintptr_t offset = (uintptr_t)slot - prefix->heap_start;
    if (offset >= prefix->heap_size)
        return;
    uint8_t *card = prefix->cards + (offset >> RAMP_CARD_SHIFT);
    if (!__atomic_load_n(card, __ATOMIC_RELAXED)) {
        __atomic_store_n(card, 1, __ATOMIC_RELAXED);
        __atomic_store_n(prefix->summaries + (offset >> RAMP_SUMMARY_SHIFT), 1, __ATOMIC_RELAXED);
    }
}

typedef uintptr_t __attribute__((may_alias)) ramp_word;

/* Dirties the clean card of `slot`, if the collector needs to know of `value`. Not a safepoint. */
void ramp_store_slow(struct ramp_mutator *mutator, const void *slot, uintptr_t value);

static inline void ramp_store_value(struct ramp_mutator *mutator, void *slot, uintptr_t value)
{
    struct ramp_mutator_prefix *prefix = ramp_prefix(mutator);
    uintptr_t offset = (uintptr_t)slot - prefix->heap_start;
    __atomic_store_n((ramp_word *)slot, value, __ATOMIC_RELAXED);
    if (__builtin_expect(offset < prefix->heap_size, 1) &&
        __builtin_expect(
            !__atomic_load_n(prefix->cards + (offset >> RAMP_CARD_SHIFT), __ATOMIC_RELAXED), 0) &&
        value)
        ramp_store_slow(mutator, slot, value);
}

static inline void ramp_store(struct ramp_mutator *mutator, void *slot, const void *reference)
{
    ramp_store_value(mutator, slot, (uintptr_t)reference);
}

/* memmove for slots, with the barrier. */
void ramp_move_slots(struct ramp_mutator *mutator, void *to, const void *from, size_t count);

/* ---- Roots ---- */

static inline void ramp_frame_push(struct ramp_mutator *mutator, struct ramp_frame *frame,
                                   void **slots, size_t count)
{
    frame->parent = ramp_prefix(mutator)->frames;
    frame->slots = slots;
    frame->count = count;
    ramp_prefix(mutator)->frames = frame;
}

static inline void ramp_frame_push_values(struct ramp_mutator *mutator, struct ramp_frame *frame,
                                          uintptr_t *values, size_t count)
{
    ramp_frame_push(mutator, frame, (void **)(void *)values, count | RAMP_FRAME_OF_VALUES);
}

/* Also drops every frame pushed after it, as a longjmp needs. */
static inline void ramp_frame_pop(struct ramp_mutator *mutator, struct ramp_frame *frame)
{
    ramp_prefix(mutator)->frames = frame->parent;
}

/* A handle keeps an object alive and follows it. Any running mutator of the heap may use it. */
struct ramp_handle;
struct ramp_handle *ramp_handle_new(struct ramp_mutator *mutator, void *object);
/* A handle that also keeps its object from moving. */
struct ramp_handle *ramp_pin(struct ramp_mutator *mutator, void *object);
void *ramp_handle_get(struct ramp_mutator *mutator, const struct ramp_handle *handle);
void ramp_handle_set(struct ramp_mutator *mutator, struct ramp_handle *handle, void *object);
void ramp_handle_free(struct ramp_mutator *mutator, struct ramp_handle *handle);

/* The same for a value. */
struct ramp_value_handle;
struct ramp_value_handle *ramp_value_handle_new(struct ramp_mutator *mutator, uintptr_t value);
uintptr_t ramp_value_handle_get(struct ramp_mutator *mutator,
                                const struct ramp_value_handle *handle);
void ramp_value_handle_set(struct ramp_mutator *mutator, struct ramp_value_handle *handle,
                           uintptr_t value);
void ramp_value_handle_free(struct ramp_mutator *mutator, struct ramp_value_handle *handle);

/* Yields the embedder's own roots. It runs in pauses, on any thread, and must not allocate or
 * lock. Stores to these slots need no barrier. */
typedef void ramp_roots_fn(struct ramp_visitor *visitor, void *data);
int ramp_roots_add(struct ramp_mutator *mutator, ramp_roots_fn *roots, void *data);
int ramp_roots_remove(struct ramp_mutator *mutator, ramp_roots_fn *roots, void *data);

/* ---- Explicit collection ---- */

enum ramp_kind {
    RAMP_MINOR,
    RAMP_MAJOR,
    RAMP_STW_FULL
};

/* Returns after a whole cycle that began after the call. A safepoint. */
void ramp_collect(struct ramp_mutator *mutator, enum ramp_kind kind);

/* Asks for a major cycle, from any thread, and does not wait. Requests that pile up are merged. */
uint64_t ramp_collect_request(struct ramp_heap *heap);

/* Waits for the cycle of that ticket; with carrier=caller, runs it. A safepoint. */
void ramp_collect_wait(struct ramp_mutator *mutator, uint64_t ticket);

/* With carrier=caller: works on the pending major cycle, if any, until either budget is spent, and
 * for at least one step. Returns whether work remains. With carrier=bridge it only answers that. A
 * safepoint. */
#define RAMP_UNLIMITED SIZE_MAX
bool ramp_collect_slice(struct ramp_mutator *mutator, uint64_t nanoseconds, size_t bytes);

/* ---- Giving memory back ---- */

enum ramp_notice {
    RAMP_NOTICE_IDLE,       /* nothing to do for a while: shrink now, if it seems worth a cycle */
    RAMP_NOTICE_BACKGROUND, /* out of the user's sight: shrink as far as possible */
    RAMP_NOTICE_PRESSURE,   /* the system is short of memory: the same, boosted */
};

/* Has the bridge thread collect, compact and give free memory back. From any thread, attached or
 * not, and does not wait. A heap that stops allocating also shrinks without being told. */
int ramp_heap_notify(struct ramp_heap *heap, enum ramp_notice notice);

/* ---- Finalizers and external memory ---- */

/* Runs once, inside ramp_finalizers_run, after `object` became unreachable. It may do anything a
 * mutator may, including making the object reachable again. */
typedef void ramp_finalizer_fn(struct ramp_mutator *mutator, void *object, void *data);

/* The result is valid until the finalizer starts or is cancelled. */
struct ramp_finalizer *ramp_finalizer_add(struct ramp_mutator *mutator, void *object,
                                          ramp_finalizer_fn *finalize, void *data);
void ramp_finalizer_cancel(struct ramp_mutator *mutator, struct ramp_finalizer *finalizer);

/* Runs up to `most` due finalizers, and returns how many. A safepoint. */
size_t ramp_finalizers_run(struct ramp_mutator *mutator, size_t most);

/* Declares bytes outside the heap that `owner` keeps alive. They bring the next cycle nearer until
 * the owner is found dead. Each declaration is released once, usually by the owner's finalizer. */
struct ramp_external *ramp_external_declare(struct ramp_mutator *mutator, void *owner,
                                            size_t bytes);
void ramp_external_resize(struct ramp_mutator *mutator, struct ramp_external *external,
                          size_t bytes);
void ramp_external_release(struct ramp_mutator *mutator, struct ramp_external *external);

/* ---- Weak references and ephemerons ----
 * Both are heap objects. A major cycle clears them before it queues any finalizer. Every call is a
 * safepoint, and a read may wait for a cross-heap round's verdict. */

struct ramp_weak *ramp_weak_new(struct ramp_mutator *mutator, void *target);
void *ramp_weak_get(struct ramp_mutator *mutator, struct ramp_weak *weak);

/* Keeps `value` alive for as long as something else keeps `key` alive. */
struct ramp_ephemeron *ramp_ephemeron_new(struct ramp_mutator *mutator, void *key, void *value);
/* Returns the key, or NULL once it has died, and gives the value through `value`. */
void *ramp_ephemeron_get(struct ramp_mutator *mutator, struct ramp_ephemeron *ephemeron,
                         void **value);

/* ---- Peers: objects with a twin in another collector's heap ---- */

struct ramp_foreign; /* <rampgc/graph.h> */

/* Once, before the first peer. Its context must outlive the heap. A `peer_limit` of 0 is no limit.
 * The foreign side may lower it. */
int ramp_heap_set_foreign(struct ramp_heap *heap, const struct ramp_foreign *foreign,
                          size_t peer_limit);

/* `object` lives while either side reaches it or its twin. `cost` is the foreign bytes it holds.
 * It waits for a round when cost runs far ahead of the rounds, and at the limit, where it fails
 * with EMFILE if the round freed no peer. A safepoint. */
struct ramp_peer *ramp_peer_add(struct ramp_mutator *mutator, void *object, void *twin,
                                size_t cost);

/* For calls from the foreign side: the peer's object, once it is not undecided. A safepoint. */
void *ramp_peer_get(struct ramp_mutator *mutator, struct ramp_peer *peer);

/* Makes the object an ordinary one again, and has the twin released. A safepoint. */
void ramp_peer_remove(struct ramp_mutator *mutator, struct ramp_peer *peer);

/* ---- Statistics ---- */

/* What set a cycle off, whichever kind it led to. */
enum ramp_trigger {
    RAMP_TRIGGER_EXPLICIT,
    RAMP_TRIGGER_NURSERY,
    RAMP_TRIGGER_EXTERNAL,
    RAMP_TRIGGER_STRESS,
    RAMP_TRIGGER_HEAP_LIMIT,
    RAMP_TRIGGER_PEER_COST,
    RAMP_TRIGGER_PEER_LIMIT,
    RAMP_TRIGGER_IDLE,
    RAMP_TRIGGER_PRESSURE,
};

/* Why a trigger that would have started a minor cycle started a major one. */
enum ramp_escalation {
    RAMP_ESCALATION_NONE,
    RAMP_ESCALATION_OLD_GROWTH,
    RAMP_ESCALATION_EXTERNAL,
    RAMP_ESCALATION_STRESS,
};

/* The ways into the old generation. */
enum ramp_promotion {
    RAMP_PROMOTION_COPIED,
    RAMP_PROMOTION_IN_PLACE,
    RAMP_PROMOTION_UNTRACED,
    RAMP_PROMOTION_LARGE,
    RAMP_PROMOTION_EXTERNAL,
};

enum ramp_phase {
    RAMP_PHASE_MINOR,
    RAMP_PHASE_ROOTS,
    RAMP_PHASE_MARK,
    RAMP_PHASE_PRECLEAN,
    RAMP_PHASE_REMARK,
    RAMP_PHASE_BRIDGE,
    RAMP_PHASE_WEAK,
    RAMP_PHASE_SWEEP,
    RAMP_PHASE_EVACUATE,
    RAMP_PHASE_RELEASE,
};

/* How the collector learns of writes. */
enum ramp_tracking {
    RAMP_TRACKING_BARRIER,
    RAMP_TRACKING_KERNEL,
    RAMP_TRACKING_OFF, /* nothing dies young, and every major cycle stops the world */
};

/* Arrays indexed by the enums above have this many entries, to leave the enums room to grow. */
#define RAMP_STATS_AXIS 16
#define RAMP_HISTOGRAM_BUCKETS 24

struct ramp_histogram {
    uint64_t count;
    uint64_t total_ns;
    uint64_t longest_ns;
    /* Bucket i counts what took at most 2^i microseconds and fits no earlier one. The last takes
     * all the rest. */
    uint64_t buckets[RAMP_HISTOGRAM_BUCKETS];
};

struct ramp_stats {
    size_t struct_size;
    uint64_t by_kind[RAMP_STATS_AXIS]; /* finished cycles */
    uint64_t by_trigger[RAMP_STATS_AXIS];
    uint64_t by_escalation[RAMP_STATS_AXIS];
    uint64_t promoted_bytes[RAMP_STATS_AXIS];
    uint64_t phase_ns[RAMP_STATS_AXIS];
    struct ramp_histogram pauses;
    struct ramp_histogram assists;
    uint64_t allocated_bytes;
    uint64_t copied_objects;
    uint64_t marked_bytes;
    uint64_t evacuated_bytes;
    uint64_t freed_bytes;
    uint64_t futile_majors;
    uint64_t finalizers_run;
    uint64_t census_dropped;
    /* The rest say how things stand now. */
    uint64_t young_bytes;
    uint64_t old_bytes;
    uint64_t live_bytes; /* as the last major cycle traced it */
    uint64_t held_bytes; /* in blocks that are in use: what heap_limit bounds */
    uint64_t external_bytes;
    uint64_t finalizers_due;
    uint64_t peers;
    uint64_t dead_peers; /* these three count up */
    uint64_t rounds;
    uint64_t failed_rounds;
    uint64_t boost_status; /* enum ramp_boost_status */
    uint64_t boost_clamp;
    uint64_t tracking;         /* enum ramp_tracking */
    uint64_t tracking_refusal; /* the errno with which the kernel refused dirty=kernel, or 0 */
    uint64_t limit_bytes;      /* the heap_limit in force */
    uint64_t released_bytes;   /* of free blocks given back to the kernel; counts up */
    /* What more cores would meet. These count up too. */
    uint64_t locks_taken;
    uint64_t locks_contended; /* of those, the times that another thread held the lock */
    uint64_t shared_atomics;  /* other read-modify-writes of words that threads share */
};

/* From any thread, attached or not. Set stats->struct_size first. */
void ramp_stats_read(struct ramp_heap *heap, struct ramp_stats *stats);

/* One figure, such as "kind.major" or "old_bytes". -ENOENT for an unknown name. */
int ramp_stats_get(struct ramp_heap *heap, const char *name, uint64_t *value);

/* OpenMetrics text. Like snprintf, it returns the length that the whole text needs. */
size_t ramp_stats_openmetrics(struct ramp_heap *heap, char *text, size_t size);

/* What on_fault is told, for a debugger or a core file. */
extern char ramp_fault_message[];

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
