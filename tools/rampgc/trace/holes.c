/* Stretches in which some CPU's events are missing. Any thread that is not seen running elsewhere
 * may have been woken and run there. */
#include "tools/rampgc/trace/store.h"

void builder_unseen(struct builder *builder, int64_t from_ns, int64_t to_ns)
{
    if (from_ns < to_ns && !builder->failed)
        builder_had_memory(builder, ARRAY_PUSH(builder->holes, (struct hole){from_ns, to_ns}));
}

static int compare_starts(const void *left, const void *right)
{
    const struct hole *a = left, *b = right;
    return COMPARE(a->from_ns, b->from_ns);
}

void merge_holes(struct builder *builder)
{
    struct hole *holes = builder->holes.items;
    if (!builder->holes.count)
        return;
    qsort(holes, builder->holes.count, sizeof *holes, compare_starts);
    size_t last = 0;
    for (size_t i = 1; i < builder->holes.count; i++) {
        if (holes[i].from_ns > holes[last].to_ns)
            holes[++last] = holes[i];
        else if (holes[i].to_ns > holes[last].to_ns)
            holes[last].to_ns = holes[i].to_ns;
    }
    builder->holes.count = last + 1;
}

void add_last_hole(struct builder *builder, int64_t from_ns)
{
    while (builder->holes.count &&
           builder->holes.items[builder->holes.count - 1].to_ns >= from_ns) {
        struct hole last = builder->holes.items[--builder->holes.count];
        from_ns = last.from_ns < from_ns ? last.from_ns : from_ns;
    }
    builder_unseen(builder, from_ns, INT64_MAX);
}

static size_t count_begun_before(const struct builder *builder, int64_t time_ns)
{
    size_t begun = 0;
    for (size_t high = builder->holes.count; begun < high;) {
        size_t middle = begun + (high - begun) / 2;
        if (builder->holes.items[middle].from_ns < time_ns)
            begun = middle + 1;
        else
            high = middle;
    }
    return begun;
}

bool find_holes(const struct builder *builder, int64_t from_ns, int64_t to_ns, struct hole *hull)
{
    const struct hole *holes = builder->holes.items;
    size_t first = count_begun_before(builder, from_ns);
    size_t end = count_begun_before(builder, to_ns);
    if (first && holes[first - 1].to_ns > from_ns)
        first--;
    if (first >= end)
        return false;
    hull->from_ns = holes[first].from_ns > from_ns ? holes[first].from_ns : from_ns;
    hull->to_ns = holes[end - 1].to_ns < to_ns ? holes[end - 1].to_ns : to_ns;
    return true;
}
