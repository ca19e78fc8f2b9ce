/* Makes spans of begins, ends and slices, which come in the order of time. */
#include "tools/rampgc/trace/store.h"

/* Takes from `other` what `note` doesn't say. */
static void span_note_complete(struct span_note *note, const struct span_note *other)
{
    if (!note->has_cycle) {
        note->has_cycle = other->has_cycle;
        note->heap = other->heap;
        note->cycle = other->cycle;
    }
    if (note->boost_status == TIMELINE_NONE) {
        note->boost_status = other->boost_status;
        note->boost_requested = other->boost_requested;
        note->boost_granted = other->boost_granted;
    }
    if (note->effective_clamp < 0)
        note->effective_clamp = other->effective_clamp;
}

/* An open span, which is then the last. False after failing the builder. */
static inline bool add_span(struct builder *builder, int64_t start_ns, uint32_t thread,
                            uint32_t name, uint32_t parent)
{
    struct timeline_store *store = builder->store;
    uint32_t depth = parent == TIMELINE_NONE ? 0 : store->spans.items[parent].depth + 1u;
    if (depth == TRACE_MAX_SPAN_DEPTH) {
        builder_refuse_depth(builder, thread);
        return false;
    }
    struct stored_span span = {
        .start_ns = start_ns,
        .end_ns = SPAN_OPEN,
        .name = name,
        .parent = parent,
        .note = TIMELINE_NONE,
        .thread = thread % TRACE_MAX_THREADS,
        .depth = depth % TRACE_MAX_SPAN_DEPTH,
    };
    return builder_had_memory(builder, ARRAY_PUSH(store->spans, span));
}

static void begin_span(struct builder *builder, const struct event *event)
{
    struct stored_thread *thread = &builder->store->stored_threads.items[event->operand[0]];
    thread->is_in_note = false;
    if (add_span(builder, event->time_ns, event->operand[0], event->operand[1], thread->open_span))
        thread->open_span = (uint32_t)builder->store->spans.count - 1;
}

static void add_slice(struct builder *builder, const struct event *event)
{
    struct slice *slice = &builder->slices.items[event->operand[0]];
    struct track_place place = builder->tracks.items[slice->track];
    uint32_t parent =
        event->operand[1] ? builder->slices.items[event->operand[1] - 1].span : TIMELINE_NONE;
    if (!add_span(builder, slice->start_ns, place.thread, slice->name, parent))
        return;
    slice->span = (uint32_t)builder->store->spans.count - 1;
    struct stored_span *span = &builder->store->spans.items[slice->span];
    span->on_child_track = place.is_child;
    if (slice->kind == SLICE_WHOLE)
        span->end_ns = slice->end_ns;
    if (span->end_ns > builder->last_slice_end_ns)
        builder->last_slice_end_ns = span->end_ns;
}

/* Ends and notes outside any span are dropped: drivers write them, and so does a late start. */
static void end_or_note_span(struct timeline_store *store, const struct event *event)
{
    struct stored_thread *thread = &store->stored_threads.items[event->operand[0]];
    bool ends_note = thread->is_in_note && event->kind == EVENT_END;
    thread->is_in_note = event->kind == EVENT_SECTION_NOTE;
    if (ends_note || thread->open_span == TIMELINE_NONE)
        return;
    struct stored_span *span = &store->spans.items[thread->open_span];
    if (event->kind == EVENT_END) {
        span->end_ns = event->time_ns;
        thread->open_span = span->parent;
        return;
    }
    if (span->note != TIMELINE_NONE)
        span_note_complete(&store->notes.items[event->operand[1]], &store->notes.items[span->note]);
    span->note = event->operand[1];
}

void replay_span_event(struct builder *builder, const struct event *event)
{
    if (event->kind == EVENT_BEGIN)
        begin_span(builder, event);
    else if (event->kind == EVENT_SLICE)
        add_slice(builder, event);
    else if (event->kind == EVENT_ABANDON)
        builder->store->stored_threads.items[event->operand[0]].open_span = TIMELINE_NONE;
    else
        end_or_note_span(builder->store, event);
}

/* A parent comes before its children, and a note is one span's own, so one pass is enough. */
void inherit_notes(struct timeline_store *store)
{
    for (size_t i = 0; store->notes.count && i < store->spans.count; i++) {
        struct stored_span *span = &store->spans.items[i];
        uint32_t outer =
            span->parent == TIMELINE_NONE ? TIMELINE_NONE : store->spans.items[span->parent].note;
        if (span->note == TIMELINE_NONE)
            span->note = outer;
        else if (outer != TIMELINE_NONE)
            span_note_complete(&store->notes.items[span->note], &store->notes.items[outer]);
    }
}
