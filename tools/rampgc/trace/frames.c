/* Frames come a layer at a time and in any order. The timeline has each once, by its start. */
#include "tools/rampgc/trace/store.h"

void builder_frame(struct builder *builder, struct timeline_frame frame)
{
    if (frame.start_ns < 0 || frame.end_ns < frame.start_ns || frame.end_ns > TRACE_MAX_NS) {
        builder->bad_times++;
        return;
    }
    if (frame.deadline_ns < 0 || frame.deadline_ns > TRACE_MAX_NS)
        frame.deadline_ns = 0;
    if (!builder->failed)
        builder_had_memory(builder, ARRAY_PUSH(builder->store->frames, frame));
}

static int compare_identities(const void *left, const void *right)
{
    const struct timeline_frame *a = left, *b = right;
    return a->pid != b->pid ? COMPARE(a->pid, b->pid) : COMPARE(a->token, b->token);
}

static int compare_starts(const void *left, const void *right)
{
    const struct timeline_frame *a = left, *b = right;
    return a->start_ns != b->start_ns ? COMPARE(a->start_ns, b->start_ns)
                                      : compare_identities(a, b);
}

static void add_layer(struct timeline_frame *frame, const struct timeline_frame *layer)
{
    if (layer->start_ns < frame->start_ns)
        frame->start_ns = layer->start_ns;
    if (layer->end_ns > frame->end_ns)
        frame->end_ns = layer->end_ns;
    if (layer->deadline_ns > frame->deadline_ns)
        frame->deadline_ns = layer->deadline_ns;
    frame->jank |= layer->jank;
    frame->late |= layer->late;
}

void order_frames(struct timeline_store *store)
{
    struct timeline_frame *frames = store->frames.items;
    if (!store->frames.count)
        return;
    qsort(frames, store->frames.count, sizeof *frames, compare_identities);
    size_t kept = 1;
    for (size_t i = 1; i < store->frames.count; i++) {
        if (frames[i].token > 0 && compare_identities(&frames[kept - 1], &frames[i]) == 0)
            add_layer(&frames[kept - 1], &frames[i]);
        else
            frames[kept++] = frames[i];
    }
    store->frames.count = kept;
    qsort(frames, kept, sizeof *frames, compare_starts);
}
