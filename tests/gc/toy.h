/* A small runtime on <rampgc/runtime.h>. Its objects keep their references in malloc memory. */
#ifndef RAMPGC_TESTS_GC_TOY_H
#define RAMPGC_TESTS_GC_TOY_H

#include "tests/gc/fixture.h"

#include <rampgc/runtime.h>

#define TOY_ROOTS 256
#define MOST_THINGS ((size_t)1 << 23)

enum trait {
    PINS = 1,    /* reports its references as pinned */
    MAYBE = 2,   /* as words that may be references */
    WEAK = 4,    /* as weak slots */
    BY_SLOT = 8, /* with ramp_visit */
    UNPROTECTED = 16,
    NEEDS_STOP = 32, /* refuses the hooks that run anywhere */
    GROWS = 64,      /* wants the larger size if it moves */
};

struct thing {
    size_t id;
    struct thing **slots;
    size_t count;
    size_t traits;
    size_t external_bytes;
};

extern struct toy {
    struct ramp_runtime *runtime;
    struct thing *roots[TOY_ROOTS];
    struct thing *weak_root;
    bool is_stopped;
    size_t traces; /* atomic */
    size_t made;   /* atomic; also the latest id */
    size_t events[RAMP_EVENT_SWEPT + 1];
} toy;

#define CLEARED ((struct thing *)4)

struct ramp_runtime_config toy_config(void);

/* Also enters the calling thread. Closing checks that each thing was freed once. */
__attribute__((format(printf, 1, 2))) void toy_open(const char *format, ...);
void toy_close(void);

/* A thread runs between these, and can be stopped only at an exclusive call or a pause. */
void toy_enter(void);
void toy_leave(void);
void toy_pause(void);
void toy_lock(void);
void toy_unlock(void);

/* May collect, so the caller must hold its things in the roots. NULL at the limit. */
struct thing *toy_new(size_t count, unsigned traits);
void toy_store(struct thing *owner, size_t slot, struct thing *value);
void toy_declare(struct thing *owner, size_t bytes);
void toy_garbage(size_t count);
/* Makes roots[root] a list through slot 0. */
void toy_list(size_t root, size_t length, unsigned traits);
size_t toy_length(const struct thing *list);

void toy_collect(enum ramp_kind kind, unsigned flags);
void toy_finish(void);
struct ramp_runtime_status toy_status(void);
uint64_t toy_stat(const char *name);
bool toy_was_freed(size_t id);

#endif
