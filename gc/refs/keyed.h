/*
 * A host's finalizers and links are *keyed* records: the program names one by an address, which may
 * lie anywhere in an object. They change under the host's lock.
 *
 * They are judged in a pause. To keep that short, the major notes as it visits them which are
 * *suspects*, whose objects it has not marked yet. A record that changes after that is written, and
 * so is visited again.
 */
#ifndef RAMPGC_GC_REFS_KEYED_H
#define RAMPGC_GC_REFS_KEYED_H

#include "gc/refs/address_index.h"
#include "gc/refs/records.h"

struct refs;

/* It begins as a struct ramp_finalizer does. */
struct keyed_finalizer {
    ramp_word word;
    void (*finalize)(void *object, void *data);
    void *data;
    uintptr_t chain; /* tagged with its order, and ANNOUNCED */
};

#define ANNOUNCED ((uintptr_t)4)

struct link {
    ramp_word word; /* its target, never 0 */
    ramp_word place;
    uintptr_t chain; /* tagged with its length */
};

struct keyed {
    struct record_cursors cursors;
    struct address_index finalizers;
    struct address_index links;
    bool has_ordered; /* finalizers, ever */
    /* Atomic. */
    size_t finalizers_added; /* ever */
    bool only_majors_judge;
};

static inline enum finalizer_order keyed_order_of(const void *finalizer)
{
    return ((const struct keyed_finalizer *)finalizer)->chain % ANNOUNCED;
}

/* Before any finalizer is added. */
void keyed_init(struct refs *refs);
void keyed_destroy(struct keyed *keyed);

/* Visits what the records of the groups that have their flag, or of all for NULL, keep alive. The
 * second sets those groups' suspects. Both return how many records they looked at. */
size_t keyed_visit_segment(const struct record_segment *segment, const bool *flags,
                           struct ramp_visitor *visitor);
size_t keyed_note_suspects(struct record_segment *segment, const bool *flags,
                           const struct space_map *map);

/* In a minor that judges none: visits all that the records refer to, weakly too. */
void keyed_keep_young(struct refs *refs, struct ramp_visitor *visitor);

#endif
