/*
 * A host is a layer that runs the heap for a program which knows nothing of it: gc/libgc/. This is
 * all that it has of the collector beside the public API.
 *
 * Its threads are inside the world only during a call into the heap, so the host has to stop them
 * for a pause, and scan their stacks. Such a program expects to be collected only during one of
 * its own calls, so a pause that the bridge thread posts waits for a mutator, for as long as the
 * heap has users. Its objects never move, any address within one keeps it, and its minors age
 * nothing.
 *
 * The *host's lock* is one that it takes for every pause and for a fork. Holding it is as good as
 * being inside the world.
 */
#ifndef RAMPGC_GC_INCLUDE_HOST_H
#define RAMPGC_GC_INCLUDE_HOST_H

#include <rampgc/gc.h>

struct pause;

enum root_source {
    ROOT_STACK,
    ROOT_FRAME,
    ROOT_HANDLE,
    ROOT_CALLBACK,
    ROOT_PEER,
    ROOT_FINALIZER,
    ROOT_CARD,
    ROOT_SOURCES,
};

enum root_scope {
    ROOTS_YOUNG,     /* those that may lead to a young object */
    ROOTS_UNTRACKED, /* those whose changes nothing notes, so that a major's pauses visit them all
                      */
    ROOTS_ALL,
};

/* What became of the finalizers and links that a pause judged. */
struct host_verdict {
    bool is_major;
    size_t finalizers_queued;
    size_t links_cleared;
    void *object_in_cycle; /* one that its own order keeps from being finalized, or NULL */
};

struct host {
    /* Once nobody is inside the world: stops the program's threads around host_run_pause. It
     * returns false, having done nothing, if the heap has been held since the pause was decided on.
     */
    bool (*run_pause)(const struct pause *pause);
    /* In place of the mutators' stacks. Returns the bytes that it scanned. */
    size_t (*visit_roots)(struct ramp_visitor *visitor, enum root_scope scope, size_t *counts);
    /* In a pause, around the tracing of what only finalizers keep. */
    void (*before_verdict)(void);
    void (*after_verdict)(const struct host_verdict *verdict);
    /* Whether the program forbids collection just now. No cycle begins then, and no posted pause
     * is taken up. It can change at any time outside run_pause. */
    bool (*is_held)(void);
    /* Whether the last major left old objects that only a full cycle may trace. */
    bool (*needs_full_cycle)(void);
    /* On the bridge thread, with no lock, for a program that makes no calls. The first says whether
     * the second would do anything: have a sleeping thread come to a safepoint. */
    bool (*is_asleep)(void);
    void (*rouse)(void);
    /* With the world held for a fork, before the heap's own locks. The host undoes it itself. */
    void (*lock_for_fork)(void);
};

/* The heap: gc/collect/host_heap.c */

/* Before any layout or thread. False if there is no memory. */
bool host_adopt(struct ramp_heap *heap, const struct host *host);

/* How the program trades memory for time. A field that is 0 leaves it to the collector. */
struct host_tuning {
    size_t limit;
    size_t least_heap;     /* no major is due in a smaller one */
    size_t least_headroom; /* between majors */
    double headroom_factor;
    size_t markers; /* threads that mark at once, unless the option mark_threads is set */
};

void host_tune(struct ramp_heap *heap, const struct host_tuning *tuning);
bool host_make_executable(struct ramp_heap *heap);

/* As the options spell one. */
bool host_parse_size(const char *text, size_t *size);

/* It takes no lock, so the fields need not belong together. */
struct host_sizes {
    uintptr_t start; /* of the addresses that it may grow into */
    size_t capacity;
    size_t reached;
    size_t limit;
    size_t heap; /* what it holds, or will before it collects */
    size_t old;
    size_t young; /* with what threads have been granted */
};

struct host_sizes host_sizes(struct ramp_heap *heap);
uint64_t host_time_in_majors(struct ramp_heap *heap);
bool host_has_tracking(struct ramp_heap *heap);
bool host_major_is_pending(struct ramp_heap *heap);

void host_run_pause(const struct pause *pause);
/* Has all free memory given back, if there is a bridge thread. */
void host_give_back(struct ramp_heap *heap);

/* Objects: gc/collect/host_objects.c. Any thread may ask, at any time. */

#define HOST_SIZE_CLASSES 58
#define HOST_LARGE_CLASS (HOST_SIZE_CLASSES - 1)
/* That a thread can have at hand. */
#define HOST_LARGEST_AT_HAND ((size_t)8192)

uint32_t host_size_class(size_t size);
size_t host_class_size(uint32_t size_class);

/* A cell, whether or not it is allocated. `base` is NULL if there is none. */
struct host_object {
    char *base;
    size_t size;
    void *data; /* its layout's */
};

struct host_object host_find(struct ramp_heap *heap, const void *address);
bool host_contains(struct ramp_heap *heap, const void *address);

/* In gc/mutator/alloc.c. Outside the world: a cell of a sized layout if the thread has one at hand
 * in a block that is open, and else NULL. It takes no lock, and is no safepoint. */
void *host_alloc_at_hand(struct ramp_mutator *mutator, ramp_sized_layout layout, size_t size);

/* For a layout without references that is never unregistered: its larger objects need not come
 * zeroed. */
void host_spare_zeroing(struct ramp_heap *heap, ramp_sized_layout layout);

/* Frees an object of the large class that nothing will use again. An old one is left for the cycles
 * if one has begun to mark, since it may be in that cycle's hands. Returns by how much that lowered
 * the young bytes. */
size_t host_free_large(struct ramp_mutator *mutator, void *base);

/* Roots: gc/collect/host_ranges.c and host_roots.c */

/* Every aligned word in [from, to). ROOTS_ALL suits any visitor. */
void host_visit_range(struct ramp_visitor *visitor, enum root_scope scope, uintptr_t from,
                      uintptr_t to);
void host_visit_word(struct ramp_visitor *visitor, uintptr_t word);
/* For trace callbacks. */
void host_visit_slot(struct ramp_visitor *visitor, const void *slot);
/* How many references into the heap it was given since the last such call. */
size_t host_take_found(struct ramp_visitor *visitor);

/* A visitor that only remembers, until the pause ends, and the visit to what it was given. */
struct ramp_visitor *host_start_recording(struct ramp_heap *heap);
void host_visit_recorded(struct ramp_heap *heap, struct ramp_visitor *visitor);

/* Objects that are roots. Any thread may call the first three without a lock, while it has the
 * object's address. The first two return whether that changed anything. */
bool host_hold(struct ramp_heap *heap, const void *base);
bool host_release(struct ramp_heap *heap, const void *base);
bool host_holds(struct ramp_heap *heap, const void *base);
void host_visit_held(struct ramp_heap *heap, struct ramp_visitor *visitor, enum root_scope scope);

/* For each new object with RAMP_OUTSIDE_SLOTS, whose stores nothing tracks; and the visit to those
 * that are old. That returns the bytes scanned. From the first on, only majors judge finalizers and
 * links: a finalizer might free what the callback of a dead old object reads. */
void host_note_untracked(struct ramp_heap *heap, const void *base);
size_t host_visit_untracked(struct ramp_heap *heap, struct ramp_visitor *visitor,
                            enum root_scope scope);

/* Finalizers and links, found by their addresses: gc/collect/host_weak.c. All but the first need
 * the host's lock. */

enum finalizer_order {
    ORDER_NONE,        /* what it reaches may be finalized first */
    ORDER_TOPOLOGICAL, /* what it reaches is finalized in a later cycle */
    ORDER_IGNORE_SELF, /* the same, but for its pointers to itself */
    ORDER_UNREACHABLE, /* topological, and it also waits for unordered objects that reach it */
};

struct host_finalizer {
    void *object;
    void (*finalize)(void *object, void *data); /* NULL for none */
    void *data;                                 /* a root */
    enum finalizer_order order;
};

struct host_weak_counts {
    size_t finalizers; /* with those that are due */
    size_t due;
    size_t links;
};

struct host_weak_counts host_weak_counts(struct ramp_heap *heap);

/* Gives the object that finalizer, and if it is one, and leaves its former one there. False if out
 * of memory. */
bool host_finalizer_exchange(struct ramp_heap *heap, struct host_finalizer *finalizer);
/* Its object and data are the caller's to keep from then on. */
bool host_finalizer_take_due(struct ramp_heap *heap, struct host_finalizer *finalizer);
void host_finalizers_make_all_due(struct ramp_heap *heap);
/* Calls `announce` with the object of each that is due, once. */
void host_finalizers_announce(struct ramp_heap *heap, void (*announce)(void *object));

/* A link is a word that is set to 0 when its target dies, and forgotten when the object that it
 * lies in does. A short one is cleared before finalizers revive anything, and a long one after. */
enum link_length {
    LINK_SHORT,
    LINK_LONG,
};

/* Each returns 0, or -EEXIST, -ENOENT or -ENOMEM. A link that exists gets the new target. */
int host_link_add(struct ramp_heap *heap, enum link_length length, void **link, const void *target);
int host_link_move(struct ramp_heap *heap, enum link_length length, void **link, void **new_link);
int host_link_remove(struct ramp_heap *heap, enum link_length length, void **link);

/* After a pause, once malloc may be called: gives back what the tables no longer need. */
void host_weak_trim(struct ramp_heap *heap);

/* The process: gc/os/host_process.c */

struct host_stack {
    uintptr_t low;
    uintptr_t high;
    bool grows; /* the first thread's, whose `low` is only as far as it is known to reach */
};

/* The calling thread's. Returns 0 or an errno. */
int host_own_stack(struct host_stack *stack);

/* Safe in a signal handler. It keeps errno. */
bool host_is_mapped(uintptr_t page, size_t size);

/* Whether this is a child of _Fork or clone, which ran no handlers; and their work, done late. That
 * returns false if the heap can only be allocated from now. */
bool host_missed_a_fork(void);
bool host_catch_up_with_fork(void);

#endif
