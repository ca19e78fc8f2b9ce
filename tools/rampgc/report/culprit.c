#include "tools/rampgc/report/culprit.h"

#include "tools/rampgc/common/memory.h"

#include <stdlib.h>
#include <string.h>

static bool is_of(const struct kind *kind, int32_t pid)
{
    return kind->pid == pid && kind->sample_count;
}

/* Waits and assists only repeat time that a collection's own span explains, and phases and the
 * bursts of workers are parts of it. */
static bool leads(const struct analysis *analysis, const struct kind *kind)
{
    const struct span_effect *effects = analysis->impact.effects;
    uint32_t span = kind->first_spans[0];
    uint32_t parent = analysis->spans[span].parent;
    return effects[span].collection != TIMELINE_NONE &&
           (parent == TIMELINE_NONE || effects[parent].collection != effects[span].collection);
}

static int64_t frames_held_ns(const struct analysis *analysis, const struct kind *kind,
                              size_t sample)
{
    uint32_t index = analysis->impact.effects[kind->first_spans[sample]].collection;
    return index == TIMELINE_NONE ? 0 : analysis->impact.collections[index].frames_held_ns;
}

static double all_frames_held_ns(const struct analysis *analysis, const struct kind *kind)
{
    double ns = 0;
    for (size_t i = 0; i < kind->sample_count; i++)
        ns += (double)frames_held_ns(analysis, kind, i);
    return ns;
}

const struct kind *main_kind(const struct analysis *analysis, const struct process *process)
{
    const struct kind *best = NULL;
    double best_score[3] = {0};
    for (size_t i = 0; i < analysis->kind_count; i++) {
        const struct kind *kind = &analysis->kinds[i];
        if (!is_of(kind, process->pid))
            continue;
        bool is_leader = leads(analysis, kind);
        double score[3] = {is_leader, is_leader ? all_frames_held_ns(analysis, kind) : 0,
                           kind->total_ns};
        int first_unlike = score[0] != best_score[0] ? 0 : score[1] != best_score[1] ? 1 : 2;
        if (!best || score[first_unlike] > best_score[first_unlike]) {
            best = kind;
            memcpy(best_score, score, sizeof score);
        }
    }
    return best;
}

const struct process *main_process(const struct analysis *analysis)
{
    const struct impact *impact = &analysis->impact;
    for (size_t i = 0; i < impact->ranked_count; i++)
        if (main_kind(analysis, &impact->processes[impact->ranking[i]]))
            return &impact->processes[impact->ranking[i]];
    for (size_t i = 0; i < analysis->kind_count; i++)
        if (analysis->kinds[i].sample_count)
            return impact_find_process(impact, analysis->kinds[i].pid);
    return NULL;
}

const struct kind *longest_kind(const struct analysis *analysis, const struct process *process,
                                enum role role)
{
    const struct kind *best = NULL;
    for (size_t i = 0; i < analysis->kind_count; i++) {
        const struct kind *kind = &analysis->kinds[i];
        if (is_of(kind, process->pid) && (!kind->depth || leads(analysis, kind)) &&
            (!best || kind->total_ns > best->total_ns) && role_of_span(kind->name).role == role)
            best = kind;
    }
    return best;
}

bool is_mostly_paused(const struct analysis *analysis, const struct kind *kind)
{
    const struct impact *impact = &analysis->impact;
    int64_t pause_ns = 0, wall_ns = 0;
    for (size_t i = 0; i < kind->sample_count; i++) {
        uint32_t index = impact->effects[kind->first_spans[i]].collection;
        if (index != TIMELINE_NONE) {
            pause_ns += impact->collections[index].pause_ns;
            wall_ns += impact->collections[index].wall_ns;
        }
    }
    return pause_ns > wall_ns / 2;
}

static bool is_alike(const struct analysis *analysis, const struct kind *kind,
                     const struct kind *other)
{
    return other == kind || (is_of(other, kind->pid) && strcmp(other->name, kind->name) == 0 &&
                             leads(analysis, other));
}

/* The sums that a kind has only for all its samples are taken in proportion. */
static void take_sample(struct kind *into, const struct kind *from, size_t sample)
{
    double ns = (double)attribution_wall(&from->samples[sample]);
    APPEND(into->samples, into->sample_count) = from->samples[sample];
    into->total_ns += ns;
    into->span_count += from->span_count > from->sample_count ? 2 : 1;
    if (from->total_ns > 0)
        into->workers_running_ns +=
            (int64_t)((double)from->workers_running_ns * ns / from->total_ns);
}

struct culprit culprit_of(const struct analysis *analysis, const struct kind *kind)
{
    struct culprit culprit = {.kind = {.name = kind->name,
                                       .pid = kind->pid,
                                       .first_spans = kind->first_spans,
                                       .carrier = kind->carrier,
                                       .boosts = kind->boosts,
                                       .boost_count = kind->boost_count}};
    bool held_frames = all_frames_held_ns(analysis, kind) > 0;
    for (const struct kind *other = analysis->kinds; other < analysis->kinds + analysis->kind_count;
         other++) {
        size_t count = is_alike(analysis, kind, other) ? other->sample_count : 0;
        for (size_t i = 0; i < count; i++) {
            if (!held_frames || frames_held_ns(analysis, other, i))
                take_sample(&culprit.kind, other, i);
            else
                culprit.is_narrowed = true;
        }
    }
    return culprit;
}

void culprit_free(struct culprit *culprit)
{
    free(culprit->kind.samples);
}
