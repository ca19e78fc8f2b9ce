/* Setting marks. A target waits, unmarked, while it and its bits are prefetched. */
#ifndef RAMPGC_GC_TRACE_SHADE_H
#define RAMPGC_GC_TRACE_SHADE_H

#include "gc/trace/mark.h"

/* Has `target` wait, and may shade one that has waited longer. */
void shade_enqueue(struct marking *marking, size_t target);

ALWAYS_INLINE void shade_later(struct marking *marking, size_t target)
{
    struct leaf_group *group = &marking->leaves[target / BYTES_PER_BIT_WORD % LEAF_GROUPS];
    if (group->word == target / BYTES_PER_BIT_WORD)
        group->targets |= bit_at(target);
    else
        shade_enqueue(marking, target);
}

/* Ambiguous words wait in a batch. Whether one is a pointer, and to what, follows no pattern, so
 * each question is put to the whole batch in a loop that does not branch on the answer. */
void shade_candidates(struct marking *marking);

ALWAYS_INLINE void shade_ambiguous_later(struct marking *marking, size_t offset)
{
    marking->candidates[marking->candidate_count++] = offset;
    if (marking->candidate_count >= CANDIDATE_BATCH)
        shade_candidates(marking);
}

/* `count` is at most CANDIDATE_BATCH. */
ALWAYS_INLINE void shade_words_later(struct marking *marking, const ramp_word *words, size_t count)
{
    const struct ramp_visitor *visitor = &marking->tracer.visitor;
    const uintptr_t mask = visitor->values.address_mask;
    const uintptr_t start = visitor->map.start;
    const size_t size = visitor->map.size;
    size_t waiting = marking->candidate_count;
    for (size_t word = 0; word < count; word++) {
        size_t offset = (LOAD(words[word]) & mask) - start;
        marking->candidates[waiting] = offset;
        waiting += offset < size;
    }
    marking->candidate_count = waiting;
    if (waiting >= CANDIDATE_BATCH)
        shade_candidates(marking);
}

/* Returns false once nothing waits. */
bool shade_oldest(struct tracer *tracer);

/* Marks the cells `found` of the block at `base`, an atomic instruction for each word of them. */
void shade_scanned_cells(struct marking *marking, const struct cell_class *class, size_t base,
                         const uint64_t *found);

#endif
