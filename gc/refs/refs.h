/* Everything outside the heap that refers to its objects. */
#ifndef RAMPGC_GC_REFS_REFS_H
#define RAMPGC_GC_REFS_REFS_H

#include "gc/refs/callbacks.h"
#include "gc/refs/keyed.h"
#include "gc/refs/peers.h"
#include "gc/refs/records.h"
#include "gc/trace/mark.h"

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): it keeps threads off one line */
struct refs {
    struct space *space;
    struct world *world;
    struct marker *marker;
    bool has_precise_roots;
    struct record_table tables[RECORD_KINDS];
    struct keyed keyed;
    struct callbacks callbacks;
    struct peers peers;
    /* Atomic. */
    CACHE_LINE size_t finalizers_due;
    size_t finalizers_run;
};

void refs_init(struct refs *refs, struct space *space, struct world *world, struct marker *marker);
void refs_destroy(struct refs *refs);

/* In a pause. */
void refs_check(struct refs *refs);

/* For the calls that keep a weak record of an object. If it is none, sets errno. */
bool refs_is_object(const struct refs *refs, const void *object);

#endif
