/*
 * A finalizer is a record that follows its object without keeping it alive, until it falls due. Its
 * state shares a word with the object, so that one compare-and-swap settles a race between the
 * major cycle, a thread that would run it and one that cancels it.
 */
#ifndef RAMPGC_GC_REFS_FINALIZERS_H
#define RAMPGC_GC_REFS_FINALIZERS_H

#include "gc/refs/refs.h"

struct ramp_finalizer {
    ramp_word word;
    ramp_finalizer_fn *finalize;
    void *data;
};

/* In a minor that has traced all else: follows the survivors, makes the others due, and gives those
 * to the visitor. Returns how many fell due. */
size_t finalizers_judge_young(struct refs *refs, struct ramp_visitor *visitor);

/* After `remark`, a segment at a time, each in a walk of its own. The first dooms those whose
 * objects are unmarked, the second marks those objects, and the third makes them due and counts
 * them. */
void finalizers_doom(struct refs *refs, struct record_segment *segment);
void finalizers_revive(struct record_segment *segment, struct ramp_visitor *visitor);
size_t finalizers_make_due(struct refs *refs, struct record_segment *segment);

/* Before records_trim. */
void finalizers_trim(struct refs *refs);

void finalizers_check(const struct refs *refs);

#endif
