/* Finds each process's frames. A span and a FrameTimeline entry with one vsync ID are one frame. */
#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/report/analysis.h"
#include "tools/rampgc/report/order.h"
#include "tools/rampgc/report/waits.h"

#include <string.h>
#include <sys/param.h>

#define DO_FRAME "Choreographer#doFrame "

struct finding {
    struct analysis *analysis;
    const struct selection *selection;
    struct id_map by_token; /* to FrameTimeline's entries */
    uint32_t *added;        /* for each of those, its frame counted from 1 */
    struct id_map name_is_frame;
};

static uint64_t key_of(int32_t pid, int64_t token)
{
    return (uint64_t)token * 0x9e3779b97f4a7c15 + (uint32_t)pid;
}

static struct frame *meet_reported(struct finding *finding, uint32_t index)
{
    const struct timeline *timeline = finding->analysis->timeline;
    const struct timeline_frame *reported = &timeline->frames[index];
    struct impact *impact = &finding->analysis->impact;
    if (!finding->added[index]) {
        int64_t deadline_ns = reported->deadline_ns
                                  ? reported->deadline_ns
                                  : reported->start_ns + finding->analysis->frame_ns;
        APPEND(impact->frames, impact->frame_count) = (struct frame){
            .start_ns = reported->start_ns,
            .end_ns = reported->end_ns,
            .process = impact_meet_process(impact, timeline, reported->pid),
            .thread = timeline_find_thread(timeline, reported->pid),
            .late = reported->late,
            .lateness_ns = reported->late ? MAX(0, reported->end_ns - deadline_ns) : 0,
        };
        finding->added[index] = (uint32_t)impact->frame_count;
    }
    return &impact->frames[finding->added[index] - 1];
}

static bool names_a_frame(struct finding *finding, const char *name)
{
    uint32_t known = id_map_get(&finding->name_is_frame, (uintptr_t)name);
    if (known != TIMELINE_NONE)
        return known;
    bool is_one = selects_frame(finding->selection, name);
    must_put(&finding->name_is_frame, (uintptr_t)name, is_one);
    return is_one;
}

static void add_span(struct finding *finding, const struct timeline_span *span)
{
    const struct timeline *timeline = finding->analysis->timeline;
    struct impact *impact = &finding->analysis->impact;
    if (!selects_process(timeline, finding->selection, span->thread))
        return;
    int32_t pid = pid_of(timeline, span->thread);
    uint32_t same = TIMELINE_NONE;
    if (strncmp(span->name, DO_FRAME, strlen(DO_FRAME)) == 0)
        same = id_map_get(&finding->by_token,
                          key_of(pid, strtoll(span->name + strlen(DO_FRAME), NULL, 10)));
    if (same != TIMELINE_NONE) {
        struct frame *frame = meet_reported(finding, same);
        frame->thread = span->thread;
        frame->start_ns = MIN(frame->start_ns, span->start_ns);
        frame->end_ns = MAX(frame->end_ns, span->end_ns);
        if (!span->closed) {
            frame->lateness_ns =
                MAX(0, span->end_ns - span->start_ns - finding->analysis->frame_ns);
            frame->late |= frame->lateness_ns > 0;
        }
        return;
    }
    int64_t lateness_ns = span->end_ns - span->start_ns - finding->analysis->frame_ns;
    APPEND(impact->frames, impact->frame_count) = (struct frame){
        .start_ns = span->start_ns,
        .end_ns = span->end_ns,
        .process = impact_meet_process(impact, timeline, pid),
        .thread = span->thread,
        .late = lateness_ns > 0,
        .lateness_ns = MAX(0, lateness_ns),
    };
}

/* An unclosed frame counts only if the trace ends with its thread waiting for a collection. */
static bool is_frozen_in(const struct timeline *timeline, const struct timeline_span *span)
{
    if (span->closed)
        return false;
    struct span_role role = role_of_span(span->name);
    return role.role == ROLE_WAIT && !role.needs_collection && is_still_waiting(timeline, span);
}

/* A frame's span inside another's is a part of it, as "doFrame - resynced to …" is. */
static void add_spans(struct finding *finding)
{
    const struct timeline *timeline = finding->analysis->timeline;
    uint32_t *frames = new_array(timeline->span_count, sizeof *frames); /* around each, from 1 */
    for (uint32_t i = 0; i < timeline->span_count; i++) {
        struct timeline_span span = timeline_span(timeline, i);
        uint32_t around = span.depth ? frames[span.parent] : 0;
        struct timeline_span outer = around ? timeline_span(timeline, around - 1) : span;
        bool is_new = (!around || !outer.closed) && names_a_frame(finding, span.name);
        frames[i] = is_new ? i + 1 : around;
        if (is_new && span.closed) {
            add_span(finding, &span);
        } else if (around && is_frozen_in(timeline, &span)) {
            add_span(finding, &outer);
            frames[i] = 0;
        }
    }
    free(frames);
}

static int by_process_and_start(const void *left, const void *right)
{
    const struct frame *a = left, *b = right;
    return a->process != b->process ? COMPARE(a->process, b->process)
                                    : COMPARE(a->start_ns, b->start_ns);
}

void find_frames(struct analysis *analysis, const struct selection *selection)
{
    struct impact *impact = &analysis->impact;
    const struct timeline *timeline = analysis->timeline;
    struct finding finding = {analysis, selection,
                              .added = new_array(timeline->frame_count, sizeof *finding.added)};
    for (uint32_t i = 0; i < timeline->frame_count; i++) {
        int32_t pid = timeline->frames[i].pid;
        must_put(&finding.by_token, key_of(pid, timeline->frames[i].token), i);
        if (!selection->frame_glob_count &&
            selects_pid(selection, pid, timeline_process_name(timeline, pid)))
            meet_reported(&finding, i);
    }
    add_spans(&finding);
    free(finding.added);
    id_map_clear(&finding.by_token);
    id_map_clear(&finding.name_is_frame);

    SORT(impact->frames, impact->frame_count, by_process_and_start);
    for (uint32_t i = 0; i < impact->frame_count; i++) {
        const struct frame *frame = &impact->frames[i];
        struct process *process = &impact->processes[frame->process];
        if (process->toll.frames++ == 0)
            process->first_frame = i;
        process->toll.late_frames += frame->late;
        stretches_add(&process->frame_times, frame->start_ns, frame->end_ns, 1);
    }
    for (size_t i = 0; i < impact->process_count; i++)
        stretches_seal(&impact->processes[i].frame_times);
}
