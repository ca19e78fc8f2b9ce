#include "tools/ab/episodes.h"

#include "tools/report/analysis.h"
#include "tools/report/memory.h"
#include "tools/report/stats.h"

#include <stdlib.h>
#include <sys/param.h>

/* Workers wait this long for a serial phase on a thread that may not be among the chosen. */
#define LONGEST_GAP_NS 500000
/* This much work is a collection whatever the others take, so that a few long ones don't hide all
 * the short ones. Where the typical collection is small itself, a share of that is enough. */
#define SURE_WORK_NS 250000.0
#define SHARE_OF_TYPICAL 0.25

static int by_process_and_start(const void *left, const void *right, void *threads)
{
    const struct span *a = left, *b = right;
    const struct timeline_thread *thread = threads;
    if (thread[a->thread].pid != thread[b->thread].pid)
        return thread[a->thread].pid < thread[b->thread].pid ? -1 : 1;
    return (a->start_ns > b->start_ns) - (a->start_ns < b->start_ns);
}

static struct span *chosen_bursts(const struct timeline *timeline, const struct choice *choice,
                                  size_t *count)
{
    bool *is_chosen = new_array(timeline->thread_count, sizeof *is_chosen);
    for (uint32_t i = 0; i < timeline->thread_count; i++)
        is_chosen[i] = choice_times(choice, timeline->threads[i].name);
    size_t all;
    struct span *bursts = select_spans(timeline, &(struct selection){.thread_glob = "*"}, &all);
    *count = 0;
    for (size_t i = 0; i < all; i++)
        if (is_chosen[bursts[i].thread])
            bursts[(*count)++] = bursts[i];
    if (*count)
        qsort_r(bursts, *count, sizeof *bursts, by_process_and_start, (void *)timeline->threads);
    free(is_chosen);
    return bursts;
}

/* Joins the bursts from `*next` on. Returns whether the trace has the whole of them. */
static bool join_bursts(const struct timeline *timeline, const struct reference *reference,
                        const struct span **next, const struct span *end, struct episode *episode)
{
    const struct span *burst = *next;
    *episode = (struct episode){.pid = timeline->threads[burst->thread].pid};
    bool is_whole = true;
    for (int64_t told_ns = burst->start_ns;
         burst < end && timeline->threads[burst->thread].pid == episode->pid &&
         burst->start_ns - told_ns <= LONGEST_GAP_NS;
         burst++) {
        is_whole &= burst->closed;
        struct attribution time = attribute(timeline, reference, burst);
        episode->work_ns += (double)(time.ns[PART_WORK] + time.ns[PART_UNKNOWN_CLOCK]);
        if (burst->end_ns <= told_ns)
            continue;
        struct span rest = *burst;
        rest.start_ns = MAX(burst->start_ns, told_ns);
        time = attribute(timeline, reference, &rest);
        time.ns[PART_SLEEPING] += rest.start_ns - told_ns;
        attribution_add(&episode->time, &time);
        told_ns = burst->end_ns;
    }
    *next = burst;
    return is_whole;
}

/* Half of all the work is done in episodes of at least this size. */
static double typical_work_ns(const struct episode *episodes, size_t count)
{
    double *sizes = new_array(count, sizeof *sizes);
    double left_ns = 0;
    for (size_t i = 0; i < count; i++)
        left_ns += (sizes[i] = episodes[i].work_ns) / 2;
    stats_sort(sizes, count);
    double typical_ns = 0;
    while (count > 0 && left_ns > 0)
        left_ns -= typical_ns = sizes[--count];
    free(sizes);
    return typical_ns;
}

/* They are sized by work and not by time, or a slow arm would count what a fast one leaves out. */
struct episode *find_collections(const struct timeline *timeline, const struct reference *reference,
                                 const struct choice *choice, size_t *count)
{
    size_t burst_count;
    struct span *bursts = chosen_bursts(timeline, choice, &burst_count);
    struct episode *episodes = new_array(burst_count, sizeof *episodes);
    size_t all = 0;
    for (const struct span *next = bursts; burst_count && next < bursts + burst_count;)
        all += join_bursts(timeline, reference, &next, bursts + burst_count, &episodes[all]);
    free(bursts);

    double typical_ns = typical_work_ns(episodes, all);
    double least_ns = MIN(SURE_WORK_NS, SHARE_OF_TYPICAL * typical_ns);
    *count = 0;
    for (size_t i = 0; i < all; i++)
        if (episodes[i].work_ns >= least_ns)
            episodes[(*count)++] = episodes[i];
    return episodes;
}
