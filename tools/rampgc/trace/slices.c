/* Spans that come on tracks: whole, or as begins and ends, in any order, and maybe before their
 * thread is known. They are paired and nested here, and join the other spans in the replay. */
#include "tools/rampgc/trace/store.h"

static bool lacks_end(enum slice_kind kind)
{
    return kind == SLICE_BEGIN || kind == SLICE_ENDLESS;
}

void builder_slice(struct builder *builder, uint32_t track, enum slice_kind kind, int64_t time_ns,
                   int64_t duration_ns, uint32_t name)
{
    if (time_ns < 0 || time_ns > TRACE_MAX_NS || duration_ns < 0 ||
        duration_ns > TRACE_MAX_NS - time_ns) {
        builder->bad_times++;
        return;
    }
    struct slice slice = {
        .start_ns = time_ns,
        .end_ns = lacks_end(kind) ? INT64_MAX : time_ns + duration_ns,
        .track = track,
        .name = name,
        .order = (uint32_t)builder->slices.count,
        .kind = (uint8_t)kind,
    };
    if (!builder->failed)
        builder_had_memory(builder, ARRAY_PUSH(builder->slices, slice));
}

void builder_place_track(struct builder *builder, uint32_t track, int32_t tid, bool is_child)
{
    struct track_place nowhere = {TIMELINE_NONE, false};
    while (!builder->failed && builder->tracks.count <= track)
        builder_had_memory(builder, ARRAY_PUSH(builder->tracks, nowhere));
    uint32_t thread = builder_thread_index(builder, tid);
    if (!builder->failed)
        builder->tracks.items[track] = (struct track_place){thread, is_child};
}

void builder_shift_slices(struct builder *builder, int64_t shift_ns)
{
    builder->slice_shift_ns = shift_ns;
}

static int compare_times(const void *left, const void *right)
{
    const struct slice *a = left, *b = right;
    if (a->track != b->track)
        return COMPARE(a->track, b->track);
    return a->start_ns != b->start_ns ? COMPARE(a->start_ns, b->start_ns)
                                      : COMPARE(a->order, b->order);
}

/* Of two with the same times, the one that came first is the outer. */
static int compare_outer_first(const void *left, const void *right)
{
    const struct slice *a = left, *b = right;
    bool by_length = a->track == b->track && a->start_ns == b->start_ns && a->end_ns != b->end_ns;
    return by_length ? COMPARE(b->end_ns, a->end_ns) : compare_times(a, b);
}

/* The slices that are open on one track, outermost first. */
struct slice_stack {
    struct slice *open[TRACE_MAX_SPAN_DEPTH];
    size_t depth;
};

static void push(struct builder *builder, struct slice_stack *stack, struct slice *slice)
{
    if (stack->depth == TRACE_MAX_SPAN_DEPTH)
        builder_refuse_depth(builder, builder->tracks.items[slice->track].thread);
    else
        stack->open[stack->depth++] = slice;
}

/* An end closes the innermost begin of its name, or else the innermost of all. */
static void close_slice(struct slice_stack *stack, const struct slice *end)
{
    size_t at = end->name == TIMELINE_NONE ? 0 : stack->depth;
    while (at && stack->open[at - 1]->name != end->name)
        at--;
    at = at ? at : stack->depth;
    stack->open[at - 1]->end_ns = end->start_ns;
    stack->open[at - 1]->kind = SLICE_WHOLE;
    for (; at < stack->depth; at++)
        stack->open[at - 1] = stack->open[at];
    stack->depth--;
}

/* Leaves whole slices, and begins that have no end. */
static void pair_slices(struct builder *builder)
{
    struct slice_stack stack = {0};
    size_t kept = 0;
    for (size_t i = 0; i < builder->slices.count && !builder->failed; i++) {
        struct slice slice = builder->slices.items[i];
        if (stack.depth && stack.open[0]->track != slice.track)
            stack.depth = 0;
        if (lacks_end(slice.kind) || slice.kind == SLICE_WHOLE)
            builder->slices.items[kept++] = slice;
        if (slice.kind == SLICE_BEGIN)
            push(builder, &stack, &builder->slices.items[kept - 1]);
        else if (slice.kind == SLICE_END && stack.depth)
            close_slice(&stack, &slice);
        while (slice.kind == SLICE_ABANDON && stack.depth)
            stack.open[--stack.depth]->end_ns = slice.start_ns;
    }
    builder->slices.count = kept;
}

static bool encloses(const struct slice *outer, const struct slice *inner)
{
    return outer->track == inner->track && inner->start_ns < outer->end_ns &&
           inner->end_ns <= outer->end_ns &&
           (inner->kind == SLICE_WHOLE || outer->kind != SLICE_WHOLE);
}

/* Slices that overlap without nesting keep their times, and become siblings. */
static void nest_slices(struct builder *builder)
{
    struct slice_stack stack = {0};
    for (size_t i = 0; i < builder->slices.count && !builder->failed; i++) {
        struct slice *slice = &builder->slices.items[i];
        while (stack.depth && !encloses(stack.open[stack.depth - 1], slice))
            stack.depth--;
        uint32_t parent = stack.depth
                              ? (uint32_t)(stack.open[stack.depth - 1] - builder->slices.items)
                              : TIMELINE_NONE;
        push(builder, &stack, slice);
        struct event start = {slice->start_ns, EVENT_SLICE, {(uint32_t)i, parent + 1}};
        builder_had_memory(builder, sorter_add(&builder->events, start));
    }
}

/* Drops the slices that are on no thread, and brings the rest onto the trace's clock. */
static void place_slices(struct builder *builder)
{
    size_t kept = 0;
    for (size_t i = 0; i < builder->slices.count; i++) {
        struct slice slice = builder->slices.items[i];
        if (slice.track >= builder->tracks.count ||
            builder->tracks.items[slice.track].thread == TIMELINE_NONE)
            continue;
        slice.start_ns += builder->slice_shift_ns;
        slice.end_ns += lacks_end(slice.kind) ? 0 : builder->slice_shift_ns;
        if (slice.start_ns < 0 ||
            (lacks_end(slice.kind) ? slice.start_ns : slice.end_ns) > TRACE_MAX_NS)
            builder->bad_times++;
        else
            builder->slices.items[kept++] = slice;
    }
    builder->slices.count = kept;
}

void order_slices(struct builder *builder)
{
    place_slices(builder);
    if (!builder->slices.count)
        return;
    qsort(builder->slices.items, builder->slices.count, sizeof(struct slice), compare_times);
    pair_slices(builder);
    qsort(builder->slices.items, builder->slices.count, sizeof(struct slice), compare_outer_first);
    nest_slices(builder);
}
