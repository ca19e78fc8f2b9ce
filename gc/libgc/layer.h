/*
 * libgc's interface on one rampgc heap, whose objects never move.
 *
 * Threads.  A thread runs the program's code outside the world, and pops its bump pointers there.
 *           To go into the heap it first parks: it publishes its stack, and counts as stopped.
 * Pauses.   One runs on a thread that is in the heap. Once the world is empty it takes the
 *           allocation lock and the loader's, and only then signals the threads that are not
 *           parked. So no stopped thread holds a lock that a pause needs, but for malloc's.
 * Tables.   All of the layer's tables are under the allocation lock. A pause may remove entries,
 *           and never adds or frees one. The lock's holder never enters the world.
 * Minors.   They keep whatever has a finalizer or a link, so only majors judge those.
 * Callbacks. To the program each pause is a whole collection: every event in libgc's order, and
 *           one start callback before one GC_push_other_roots. Runtimes hold locks between them.
 *
 * The exported variables may have been copied into the program, so they are always used by name.
 */
#ifndef RAMPGC_GC_LIBGC_LAYER_H
#define RAMPGC_GC_LIBGC_LAYER_H

#include "gc/collect/collector.h"
#include "gc/libgc/api.h"

#define FAST_TLS __thread __attribute__((tls_model("initial-exec")))
#define INTERNAL extern __attribute__((visibility("hidden")))
#define SAME_AS(name) __attribute__((alias(#name)))

#define DEFINE_ACCESSORS(type, name, variable) \
    void GC_set_##name(type value)             \
    {                                          \
        STORE(variable, value);                \
    }                                          \
    type GC_get_##name(void)                   \
    {                                          \
        return LOAD(variable);                 \
    }

#define DEFINE_SETTING(type, name, initial) \
    __typeof__(type) GC_##name = (initial); \
    DEFINE_ACCESSORS(type, name, GC_##name)

/* NULL until GC_init, which any call that needs the heap makes first. */
INTERNAL struct collector *the_collector;
INTERNAL struct space *the_space;

static inline struct ramp_heap *the_heap(void)
{
    return (struct ramp_heap *)the_collector;
}

/* The allocation lock. Its holder may take it again. */
void layer_lock(void);
void layer_unlock(void);
bool layer_is_locked(void); /* by the caller */

/* Before going into the heap or making a thread: see fork_was_seen. */
void layer_notice_fork(void);

/* Not in a pause: the program's procedure may print. */
void layer_warn(const char *format, GC_word argument);
__attribute__((noreturn, format(printf, 1, 2))) void layer_fail(const char *format, ...);

/* The offset of the cell around that address, or 0. */
size_t object_around(const void *address);

/* Zeroed memory that is never freed, and is linked so that leak checkers can tell. Or NULL. */
void *allocate_for_ever(size_t size);

/* Room for one more element in a malloc'ed array. False if there is none to be had. */
bool array_make_room(void *array, size_t *capacity, size_t count, size_t element_size);

#endif
