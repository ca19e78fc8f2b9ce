/*
 * A finalizer is a record that follows its object without keeping it alive, until it falls due. Its
 * state shares a word with the object, so that one compare-and-swap settles a race between the
 * major cycle, a thread that would run it and one that cancels it.
 */
#ifndef RAMPGC_GC_REFS_FINALIZERS_H
#define RAMPGC_GC_REFS_FINALIZERS_H

#include "gc/refs/trial.h"

enum finalizer_state {
    WAITING,
    DOOMED, /* found unreachable; what it reaches may still be unmarked */
    DUE = RECORD_IS_STRONG,
};

struct ramp_finalizer {
    ramp_word word;
    ramp_finalizer_fn *finalize;
    void *data;
};

/* Follows those whose objects live, makes the others due as their orders allow, and traces what
 * they need. */
void finalizers_judge(struct trial *trial);

/* One that was due, which the caller is to run and free, or NULL. Its first word is 0 by then. */
struct ramp_finalizer *finalizers_take_due(struct refs *refs, struct record_cursors *cursors,
                                           void **object);

/* Whatever becomes of its object. */
void finalizers_force_due(struct refs *refs, struct record_cursors *cursors, ramp_word *record);

/* Without a host, after `remark`, a segment at a time, each in a walk of its own. The first dooms
 * those whose objects are unmarked, the second marks those objects, and the third makes them due
 * and counts them. */
void finalizers_doom(struct refs *refs, struct record_segment *segment);
void finalizers_revive(struct record_segment *segment, struct ramp_visitor *visitor);
size_t finalizers_make_due(struct refs *refs, struct record_segment *segment);

/* Before records_trim. */
void finalizers_trim(struct refs *refs);

void finalizers_check(const struct refs *refs);

#endif
