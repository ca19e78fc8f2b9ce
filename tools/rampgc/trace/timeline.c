#include "tools/rampgc/trace/timeline.h"

#include "tools/rampgc/trace/store.h"

void timeline_free(struct timeline *timeline)
{
    if (!timeline)
        return;
    struct timeline_store *store = timeline->store;
    for (size_t i = 0; i < store->stored_threads.count; i++)
        state_log_free(&store->stored_threads.items[i].log);
    for (size_t i = 0; i < store->stored_cpus.count; i++) {
        free(store->stored_cpus.items[i].steps.items);
        free(store->stored_cpus.items[i].limits.items);
    }
    id_map_clear(&store->process_names);
    free(store->frames.items);
    names_free(&store->names);
    id_map_clear(&store->thread_by_tid);
    free(store->threads.items);
    free(store->stored_threads.items);
    free(store->cpus.items);
    free(store->stored_cpus.items);
    free(store->spans.items);
    free(store->notes.items);
    free(store->warnings.items);
    free(store->default_spans.items);
    free(store->default_threads.items);
    free(store);
}

struct timeline_span timeline_span(const struct timeline *timeline, uint32_t index)
{
    const struct stored_span *span = &timeline->store->spans.items[index];
    char *const *names = timeline->store->names.strings.items;
    struct span_note note =
        span->note == TIMELINE_NONE ? EMPTY_NOTE : timeline->store->notes.items[span->note];
    return (struct timeline_span){
        .name = names[span->name],
        .start_ns = span->start_ns,
        .end_ns = span->end_ns == SPAN_OPEN ? timeline->end_ns : span->end_ns,
        .thread = span->thread,
        .parent = span->parent,
        .depth = span->depth,
        .closed = span->end_ns != SPAN_OPEN,
        .on_child_track = span->on_child_track,
        .heap = note.heap,
        .cycle = note.cycle,
        .boost_status = note.boost_status == TIMELINE_NONE ? NULL : names[note.boost_status],
        .boost_requested = note.boost_requested,
        .boost_granted = note.boost_granted,
        .effective_clamp = note.effective_clamp,
    };
}

uint32_t timeline_find_thread(const struct timeline *timeline, int32_t tid)
{
    return id_map_get(&timeline->store->thread_by_tid, (uint64_t)tid);
}

/* A process without a name of its own goes by its main thread's. */
const char *timeline_process_name(const struct timeline *timeline, int32_t pid)
{
    const struct timeline_store *store = timeline->store;
    uint32_t name = id_map_get(&store->process_names, (uint64_t)pid);
    if (pid && name != TIMELINE_NONE)
        return store->names.strings.items[name];
    uint32_t main_thread = timeline_find_thread(timeline, pid);
    return main_thread == TIMELINE_NONE ? "" : store->threads.items[main_thread].name;
}

static uint32_t step_at(const struct frequency_step *steps, size_t count, int64_t time_ns,
                        int64_t *until_ns)
{
    size_t begun = 0;
    for (size_t high = count; begun < high;) {
        size_t middle = begun + (high - begun) / 2;
        if (steps[middle].start_ns <= time_ns)
            begun = middle + 1;
        else
            high = middle;
    }
    if (until_ns)
        *until_ns = begun < count ? steps[begun].start_ns : INT64_MAX;
    return begun ? steps[begun - 1].khz : 0;
}

uint32_t timeline_khz_at(const struct timeline_cpu *cpu, int64_t time_ns, int64_t *until_ns)
{
    return step_at(cpu->steps, cpu->step_count, time_ns, until_ns);
}

uint32_t timeline_limit_at(const struct timeline_cpu *cpu, int64_t time_ns, int64_t *until_ns)
{
    return step_at(cpu->limits, cpu->limit_count, time_ns, until_ns);
}

struct state_cursor timeline_states(const struct timeline *timeline, uint32_t thread,
                                    int64_t from_ns, int64_t to_ns)
{
    return state_log_seek(&timeline->store->stored_threads.items[thread].log, from_ns, to_ns);
}
