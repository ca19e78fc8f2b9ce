#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/report/analysis.h"
#include "tools/rampgc/report/order.h"

#include <sys/param.h>

uint32_t impact_meet_process(struct impact *impact, const struct timeline *timeline, int32_t pid)
{
    uint32_t index = id_map_get(&impact->process_by_pid, (uint64_t)pid);
    if (index != TIMELINE_NONE)
        return index;
    index = (uint32_t)impact->process_count;
    must_put(&impact->process_by_pid, (uint64_t)pid, index);
    const char *name = timeline_process_name(timeline, pid);
    APPEND(impact->processes, impact->process_count) = (struct process){.pid = pid, .name = name};
    return index;
}

const struct process *impact_find_process(const struct impact *impact, int32_t pid)
{
    return &impact->processes[id_map_get(&impact->process_by_pid, (uint64_t)pid)];
}

const struct process *impact_process_of(const struct impact *impact,
                                        const struct timeline *timeline, uint32_t thread)
{
    return impact_find_process(impact, pid_of(timeline, thread));
}

static int by_collection_and_start(const void *left, const void *right)
{
    const struct stint *a = left, *b = right;
    return a->collection != b->collection ? COMPARE(a->collection, b->collection)
           : a->start_ns != b->start_ns   ? COMPARE(a->start_ns, b->start_ns)
           : a->end_ns != b->end_ns       ? COMPARE(b->end_ns, a->end_ns)
                                          : COMPARE(b->role, a->role);
}

static void count_pause(struct process *process, struct collection *collection,
                        const struct stint *pause)
{
    int64_t ns = pause->end_ns - pause->start_ns;
    collection->pause_ns += ns;
    process->toll.pauses++;
    process->toll.pause_ns += ns;
    process->toll.longest_pause_ns = MAX(process->toll.longest_pause_ns, ns);
    stretches_add(&process->pause_times, pause->start_ns, pause->end_ns, 1);
}

static void count_collection(struct impact *impact, struct collection *collection,
                             struct stretches *under_way)
{
    struct process *process = &impact->processes[collection->process];
    int64_t told_ns = 0;
    for (uint32_t i = 0; i < collection->stint_count; i++) {
        const struct stint *stint = &impact->stints[collection->first_stint + i];
        if (stint->role == ROLE_WAIT || !stint->closed)
            continue;
        /* Go's cycles have no span, only workers between two pauses. */
        collection->is_concurrent |= stint->role == ROLE_WORKER && stint->start_ns > told_ns &&
                                     told_ns && stint->end_ns < collection->end_ns;
        collection->wall_ns += MAX(0, stint->end_ns - MAX(stint->start_ns, told_ns));
        told_ns = MAX(told_ns, stint->end_ns);
        stretches_add(under_way, stint->start_ns, stint->end_ns, 1);
        if (is_pause_of(collection, stint))
            count_pause(process, collection, stint);
    }
    process->toll.concurrent_cycles += collection->is_concurrent;
}

static void count_stints(struct impact *impact)
{
    SORT(impact->stints, impact->stint_count, by_collection_and_start);
    for (uint32_t i = 0; i < impact->stint_count && impact->stints[i].collection != TIMELINE_NONE;
         i++) {
        struct collection *collection = &impact->collections[impact->stints[i].collection];
        if (collection->stint_count++ == 0)
            collection->first_stint = i;
    }
    for (size_t i = 0; i < impact->process_count; i++) {
        struct process *process = &impact->processes[i];
        struct stretches under_way = {0};
        for (int64_t n = 0; n < process->toll.collections; n++)
            count_collection(impact, &impact->collections[process->collections[n]], &under_way);
        stretches_seal(&process->pause_times);
        stretches_seal(&under_way);
        process->collecting_ns = stretches_covered_ns(&under_way, 0, INT64_MAX);
        stretches_free(&under_way);
    }
}

static int worst_first(const void *left, const void *right, void *processes)
{
    const struct process *a = (const struct process *)processes + *(const uint32_t *)left;
    const struct process *b = (const struct process *)processes + *(const uint32_t *)right;
    const int orders[] = {
        COMPARE(b->toll.late_frames_from_gc, a->toll.late_frames_from_gc),
        COMPARE(b->toll.late_frames_blocked, a->toll.late_frames_blocked),
        COMPARE(b->toll.late_frames_in_gc, a->toll.late_frames_in_gc),
        COMPARE(MAX(b->toll.blocked_ns, b->toll.pause_ns),
                MAX(a->toll.blocked_ns, a->toll.pause_ns)),
        COMPARE(b->collecting_ns, a->collecting_ns),
        COMPARE(b->toll.collections, a->toll.collections),
        COMPARE(b->toll.late_frames, a->toll.late_frames),
    };
    for (size_t i = 0; i < sizeof orders / sizeof *orders; i++)
        if (orders[i])
            return orders[i];
    return COMPARE(a->pid, b->pid);
}

static void rank_processes(struct impact *impact)
{
    impact->ranking = new_array(impact->process_count, sizeof *impact->ranking);
    for (uint32_t i = 0; i < impact->process_count; i++)
        if (impact->processes[i].toll.collections || impact->processes[i].toll.frames)
            impact->ranking[impact->ranked_count++] = i;
    qsort_r(impact->ranking, impact->ranked_count, sizeof *impact->ranking, worst_first,
            impact->processes);
}

void impact_assess(struct analysis *analysis, const struct selection *selection)
{
    const struct timeline *timeline = analysis->timeline;
    struct impact *impact = &analysis->impact;
    impact->effects = new_array(analysis->span_count, sizeof *impact->effects);
    for (size_t i = 0; i < analysis->span_count; i++) {
        impact->effects[i].collection = impact->effects[i].relief = TIMELINE_NONE;
        impact_meet_process(impact, timeline, pid_of(timeline, analysis->spans[i].thread));
    }
    find_frames(analysis, selection);
    find_collections_and_stints(analysis, selection);
    find_jobs(analysis);
    find_stopped_threads(analysis);
    count_stints(impact);
    find_effects(analysis);
    blame_frames(analysis);
    rank_processes(impact);
}

struct toll impact_total(const struct impact *impact)
{
    struct toll sum = {0};
    for (size_t i = 0; i < impact->ranked_count; i++) {
        const struct toll *toll = &impact->processes[impact->ranking[i]].toll;
        sum.collections += toll->collections;
        sum.concurrent_cycles += toll->concurrent_cycles;
        sum.pauses += toll->pauses;
        sum.pause_ns += toll->pause_ns;
        sum.longest_pause_ns = MAX(sum.longest_pause_ns, toll->longest_pause_ns);
        sum.blocked_ns += toll->blocked_ns;
        sum.frames += toll->frames;
        sum.late_frames += toll->late_frames;
        sum.late_frames_in_gc += toll->late_frames_in_gc;
        sum.late_frames_blocked += toll->late_frames_blocked;
        sum.late_frames_from_gc += toll->late_frames_from_gc;
    }
    return sum;
}

struct frame blocked_frames_sum(const struct impact *impact, const struct process *process,
                                int64_t *saved)
{
    struct frame sum = {0};
    *saved = 0;
    for (int64_t i = 0; i < process->toll.frames; i++) {
        const struct frame *frame = &impact->frames[process->first_frame + i];
        if (!frame->blocked_ns)
            continue;
        sum.lateness_ns += frame->lateness_ns;
        sum.blocked_ns += frame->blocked_ns;
        sum.known_clock_ns += frame->known_clock_ns;
        sum.clock_ns += frame->clock_ns;
        sum.capped_ns += frame->capped_ns;
        *saved += frame->lateness_ns && frame->clock_ns == frame->lateness_ns;
    }
    return sum;
}

void impact_free(struct impact *impact)
{
    for (size_t i = 0; i < impact->process_count; i++) {
        free(impact->processes[i].collections);
        free(impact->processes[i].workers);
        stretches_free(&impact->processes[i].frame_times);
        stretches_free(&impact->processes[i].pause_times);
    }
    id_map_clear(&impact->process_by_pid);
    free(impact->processes);
    free(impact->ranking);
    free(impact->thread_jobs);
    free(impact->collections);
    free(impact->stints);
    free(impact->frames);
    free(impact->effects);
    free(impact->reliefs);
}
