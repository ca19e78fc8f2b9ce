/*
 * libgc's interface on one rampgc heap, whose objects never move.
 *
 * Threads.  A thread runs the program's code outside the world, and pops its bump pointers there.
 *           To go into the heap it first parks: it publishes its stack, and counts as stopped.
 * Pauses.   One runs on a thread that is in the heap. Once the world is empty it takes the
 *           allocation lock and the loader's, and only then signals the threads that are not
 *           parked. So no stopped thread holds a lock that a pause needs, but for malloc's.
 * Tables.   The allocation lock is the host's lock, and guards all of the layer's tables too. Its
 *           holder never enters the world.
 * Callbacks. To the program each pause is a whole collection: every event in libgc's order, and
 *           one start callback before one GC_push_other_roots. Runtimes hold locks between them.
 *
 * The exported variables may have been copied into the program, so they are always used by name.
 */
#ifndef RAMPGC_GC_LIBGC_LAYER_H
#define RAMPGC_GC_LIBGC_LAYER_H

#include "gc/include/basics.h"
#include "gc/include/host.h"
#include "gc/libgc/api.h"
#include "sched/thread_local.h"

#define GRANULE ((size_t)16)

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
INTERNAL struct ramp_heap *the_heap;

/* The allocation lock. Its holder may take it again. */
void layer_lock(void);
bool layer_try_lock(void);
void layer_unlock(void);
bool layer_is_locked(void); /* by the caller */

/* Before going into the heap or making a thread: see host_missed_a_fork. */
void layer_notice_fork(void);

/* Not in a pause: the program's procedure may print. */
void layer_warn(const char *format, GC_word argument);
__attribute__((noreturn, format(printf, 1, 2))) void layer_fail(const char *format, ...);

static inline struct host_object object_around(const void *address)
{
    struct ramp_heap *heap = LOAD_ACQUIRE(the_heap);
    return heap ? host_find(heap, address) : (struct host_object){0};
}

/* A variable of the environment, unless the program is setuid or the like. Or NULL. */
const char *layer_setting(const char *name);

/* Zeroed memory that is never freed, and is linked so that leak checkers can tell. Or NULL. */
void *allocate_for_ever(size_t size);

/* Room for one more element in a malloc'ed array. False if there is none to be had. */
bool array_make_room(void *array, size_t *capacity, size_t count, size_t element_size);

#endif
