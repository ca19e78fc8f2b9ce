#include "gc/refs/external.h"

#include "gc/trace/scavenge.h"

#define COUNTS_AS_OLD ((uintptr_t)1)

size_t *externals_account(struct pacer *pacer, const struct ramp_external *external)
{
    if (!external->word)
        return NULL;
    return external->word & COUNTS_AS_OLD ? &pacer->old_external : &pacer->young_external;
}

struct judging {
    const struct space *space;
    size_t bytes;
};

static inline void follow(ramp_word *record, void *context)
{
    struct judging *judging = context;
    const struct space_map *map = &judging->space->map;
    uintptr_t state = *record & RECORD_STATE;
    size_t now = *record ? scavenge_survivor(map, *record - state - map->start) : 0;
    if (!now && state == COUNTS_AS_OLD)
        judging->bytes += ((struct ramp_external *)record)->bytes;
    *record = now ? map->start + now + state : 0;
}

void externals_follow_owners(struct refs *refs, struct pacer *pacer)
{
    struct judging dead = {refs->space, 0};
    records_for_each_written(&refs->tables[RECORD_EXTERNAL], follow, &dead);
    pacer->old_external -= dead.bytes;
}

static inline void promote(ramp_word *record, void *bytes)
{
    if (!*record || (*record & COUNTS_AS_OLD))
        return;
    *record |= COUNTS_AS_OLD;
    *(size_t *)bytes += ((struct ramp_external *)record)->bytes;
}

size_t externals_promote(struct refs *refs)
{
    size_t bytes = 0;
    records_for_each_written(&refs->tables[RECORD_EXTERNAL], promote, &bytes);
    return bytes;
}

static inline void judge(ramp_word *record, void *context)
{
    struct judging *judging = context;
    uintptr_t word = LOAD(*record);
    if ((word & COUNTS_AS_OLD) && is_unreached(judging->space, word - COUNTS_AS_OLD)) {
        judging->bytes += ((struct ramp_external *)record)->bytes;
        STORE(*record, 0);
    }
}

size_t externals_judge(struct refs *refs, struct record_segment *segment)
{
    struct judging dead = {refs->space, 0};
    records_for_each(segment, NULL, judge, &dead);
    return dead.bytes;
}
