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
/* Enough running time for a thread to get back to sleep once its work is done. */
#define TIDYING_NS 50000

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

/* The first burst after those that make one episode with `first`. */
static const struct span *end_of_episode(const struct timeline *timeline, const struct span *first,
                                         const struct span *end)
{
    int32_t pid = timeline->threads[first->thread].pid;
    const struct span *burst = first;
    for (int64_t awake_ns = first->end_ns;
         burst < end && timeline->threads[burst->thread].pid == pid &&
         burst->start_ns - awake_ns <= LONGEST_GAP_NS;
         burst++)
        awake_ns = MAX(awake_ns, burst->end_ns);
    return burst;
}

/* A collector often loses its CPU to the thread that it wakes, and then waits only to go to sleep.
 * Returns when it last ran before that, or 0 for a burst that did next to nothing. */
static int64_t end_of_work(const struct timeline *timeline, const struct span *burst,
                           int64_t running_ns)
{
    int64_t end_ns = 0;
    struct state_cursor cursor =
        timeline_states(timeline, burst->thread, burst->start_ns, burst->end_ns);
    for (struct state_interval now;
         running_ns > TIDYING_NS && timeline_next_state(&cursor, &now);) {
        if (now.state == THREAD_RUNNING) {
            running_ns -= now.end_ns - now.start_ns;
            end_ns = now.end_ns;
        }
    }
    return end_ns;
}

/* Returns whether the trace has the whole of those bursts. */
static bool join_bursts(const struct timeline *timeline, const struct reference *reference,
                        const struct span *first, const struct span *end, struct episode *episode)
{
    *episode = (struct episode){.pid = timeline->threads[first->thread].pid};
    bool is_whole = true;
    int64_t done_ns = 0;
    for (const struct span *burst = first; burst < end; burst++) {
        struct attribution time = attribute(timeline, reference, burst);
        episode->work_ns += (double)(time.ns[PART_WORK] + time.ns[PART_UNKNOWN_CLOCK]);
        int64_t end_ns = end_of_work(timeline, burst, attribution_running(&time));
        done_ns = MAX(done_ns, end_ns);
        is_whole &= burst->closed;
    }
    int64_t told_ns = first->start_ns;
    for (const struct span *burst = first; burst < end; burst++) {
        struct span rest = *burst;
        rest.start_ns = MAX(burst->start_ns, told_ns);
        rest.end_ns = done_ns ? MIN(burst->end_ns, done_ns) : burst->end_ns;
        if (rest.end_ns <= rest.start_ns)
            continue;
        struct attribution time = attribute(timeline, reference, &rest);
        time.ns[PART_SLEEPING] += rest.start_ns - told_ns;
        attribution_add(&episode->time, &time);
        told_ns = rest.end_ns;
    }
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
    for (const struct span *first = bursts; burst_count && first < bursts + burst_count;) {
        const struct span *next = end_of_episode(timeline, first, bursts + burst_count);
        all += join_bursts(timeline, reference, first, next, &episodes[all]);
        first = next;
    }
    free(bursts);

    double typical_ns = typical_work_ns(episodes, all);
    double least_ns = MIN(SURE_WORK_NS, SHARE_OF_TYPICAL * typical_ns);
    *count = 0;
    for (size_t i = 0; i < all; i++)
        if (episodes[i].work_ns >= least_ns)
            episodes[(*count)++] = episodes[i];
    return episodes;
}
