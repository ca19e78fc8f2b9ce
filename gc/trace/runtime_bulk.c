/* Marking what a large array or table refers to. That is one hook's call, which no slice can cut
 * short, so it does the least for each target and leaves their tracing to the pool. */
#include "gc/trace/runtime_mark.h"

/* Returns the bits that this call set. */
/* NOLINTNEXTLINE(readability-non-const-parameter): the builtins write to it */
static uint64_t set_bits(const struct runtime_tracer *tracer, uint64_t *word, uint64_t bits)
{
    uint64_t before = LOAD(*word);
    if (!(bits & ~before))
        return 0;
    if (tracer->is_shared)
        before = __atomic_fetch_or(word, bits, __ATOMIC_RELAXED);
    else
        STORE(*word, before | bits);
    return bits & ~before;
}

/* Returns the targets that have become grey. One that is promoted though it was marked already may
 * have been traced as one that stays young, so the next minor traces it again. */
static uint64_t shade_group(struct runtime_tracer *tracer, struct target_group group)
{
    const struct space_map *map = &tracer->tracer.visitor.map;
    struct bits *bits = &map->bits[group.word];
    uint64_t young = group.targets & ~bits->starts;
    uint64_t promoted =
        young && tracer->promotes ? set_bits(tracer, &map->aged[group.word], young) : 0;
    if (young && !tracer->promotes)
        tracer->young_targets |= young & ~LOAD(map->aged[group.word]);
    uint64_t grey =
        set_bits(tracer, &bits->marks, group.targets & ~(bits->starts & tracer->trusted));
    for (uint64_t left = promoted & ~grey; left; left &= left - 1)
        granule_set_add(&tracer->marker->dirty_next,
                        group.word * BYTES_PER_BIT_WORD + lowest_bit(left) * GRANULE);
    return grey;
}

void runtime_shade_groups(struct runtime_tracer *tracer)
{
    struct work_pool *pool = tracer->tracer.pool;
    size_t count = 0;
    for (size_t index = 0; index < tracer->group_count; index++) {
        struct target_group group = tracer->groups[index];
        group.targets = shade_group(tracer, group);
        __builtin_prefetch(&pool->overflow.granules[group.word], 1);
        tracer->groups[count] = group;
        count += group.targets != 0;
    }
    tracer->group_count = 0;
    if (!count)
        return;
    lock_acquire(&pool->lock);
    for (size_t index = 0; index < count; index++)
        pool_add_word(pool, tracer->groups[index].word, tracer->groups[index].targets);
    lock_release(&pool->lock);
}
