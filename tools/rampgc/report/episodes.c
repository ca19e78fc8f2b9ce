#include "tools/rampgc/report/episodes.h"

#include "tools/rampgc/common/id_map.h"
#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/common/stats.h"
#include "tools/rampgc/report/order.h"
#include "tools/rampgc/report/roles.h"
#include "tools/rampgc/report/stretches.h"

#include <string.h>
#include <sys/param.h>

/* Workers wait this long for a serial phase on a thread that may not be among the chosen. */
#define LONGEST_GAP_NS 500000
/* This much work is a collection whatever the others take, so that a few long ones don't hide all
 * the short ones. Where the typical collection is small itself, a share of that is enough. */
#define SURE_WORK_NS 250000.0
#define SHARE_OF_TYPICAL 0.25

static int by_process_and_start(const void *left, const void *right, void *timeline)
{
    const struct span *a = left, *b = right;
    int order = COMPARE(pid_of(timeline, a->thread), pid_of(timeline, b->thread));
    return order                        ? order
           : a->start_ns != b->start_ns ? COMPARE(a->start_ns, b->start_ns)
                                        : COMPARE(a->thread, b->thread);
}

static struct episode episode_from(const struct timeline *timeline,
                                   const struct reference *reference, const struct span *first,
                                   const struct span *end)
{
    struct episode episode = {first, first, first->end_ns, 0, true};
    for (int32_t pid = pid_of(timeline, first->thread);
         episode.end < end && pid_of(timeline, episode.end->thread) == pid &&
         episode.end->start_ns - episode.end_ns <= LONGEST_GAP_NS;
         episode.end++) {
        struct attribution time = attribute(timeline, reference, episode.end);
        episode.work_ns += (double)(time.ns[PART_WORK] + time.ns[PART_UNKNOWN_CLOCK]);
        episode.end_ns = MAX(episode.end_ns, episode.end->end_ns);
        episode.is_whole &= episode.end->closed;
    }
    return episode;
}

struct episode *find_episodes(const struct timeline *timeline, const struct reference *reference,
                              struct span *bursts, size_t burst_count, size_t *count)
{
    struct episode *episodes = NULL;
    *count = 0;
    if (!burst_count)
        return NULL;
    qsort_r(bursts, burst_count, sizeof *bursts, by_process_and_start, (void *)timeline);
    for (const struct span *first = bursts; first < bursts + burst_count;) {
        struct episode episode = episode_from(timeline, reference, first, bursts + burst_count);
        APPEND(episodes, *count) = episode;
        first = episode.end;
    }
    return episodes;
}

/* Half of all the work is done in episodes of at least this size. */
static double typical_work_ns(const struct episode *episodes, size_t count)
{
    double *sizes = new_array(count, sizeof *sizes);
    double left_ns = 0;
    for (size_t i = 0; i < count; i++)
        left_ns += (sizes[i] = episodes[i].is_whole ? episodes[i].work_ns : 0) / 2;
    stats_sort(sizes, count);
    double typical_ns = 0;
    while (count > 0 && left_ns > 0)
        left_ns -= typical_ns = sizes[--count];
    free(sizes);
    return typical_ns;
}

/* They are sized by work and not by time, or a slow run would count what a fast one leaves out. */
size_t keep_collections(struct episode *episodes, size_t count)
{
    double least_ns = MIN(SURE_WORK_NS, SHARE_OF_TYPICAL * typical_work_ns(episodes, count));
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (episodes[i].is_whole && episodes[i].work_ns >= least_ns)
            episodes[kept++] = episodes[i];
    return kept;
}

/* Empty if the process has spans for its cycles. */
static struct stretches bare_pauses(const struct timeline *timeline, int32_t pid,
                                    const struct span *spans, size_t span_count)
{
    struct stretches pauses = {0};
    for (size_t i = 0; i < span_count; i++) {
        if (pid_of(timeline, spans[i].thread) != pid)
            continue;
        const char *name = span_details(timeline, &spans[i]).name;
        if (strcmp(name, INFERRED_CYCLE_NAME) == 0) {
            stretches_free(&pauses);
            break;
        }
        if (strcmp(name, "gc.hotspot") == 0 && spans[i].closed)
            stretches_add(&pauses, spans[i].start_ns, spans[i].end_ns, 1);
    }
    stretches_seal(&pauses);
    return pauses;
}

static void infer_in_process(const struct timeline *timeline, const struct reference *reference,
                             uint32_t driver, const struct stretches *pauses, struct spans *cycles)
{
    struct spans bursts = {0};
    for (uint32_t thread = 0; thread < timeline->thread_count; thread++)
        if (pid_of(timeline, thread) == pid_of(timeline, driver) &&
            job_of_thread(timeline->threads[thread].name) & (JOB_PAUSE_WORKER | JOB_CYCLE_WORKER))
            add_bursts(&bursts, timeline, thread);
    size_t count;
    struct episode *episodes =
        find_episodes(timeline, reference, bursts.items, bursts.count, &count);
    for (size_t i = 0; i < count; i++) {
        struct span cycle = {.start_ns = episodes[i].first->start_ns,
                             .end_ns = episodes[i].end_ns,
                             .thread = driver,
                             .source = SOURCE_INFERRED_CYCLE,
                             .parent = TIMELINE_NONE,
                             .closed = episodes[i].is_whole};
        if (stretches_overlapping(pauses, cycle.start_ns, cycle.end_ns))
            APPEND(cycles->items, cycles->count) = cycle;
    }
    free(episodes);
    free(bursts.items);
}

struct span *infer_cycles(const struct timeline *timeline, const struct reference *reference,
                          const struct span *spans, size_t span_count, size_t *count)
{
    struct spans cycles = {0};
    struct id_map done = {0};
    for (uint32_t thread = 0; thread < timeline->thread_count; thread++) {
        int32_t pid = pid_of(timeline, thread);
        if (!(job_of_thread(timeline->threads[thread].name) & JOB_CYCLE_DRIVER) ||
            id_map_get(&done, (uint64_t)pid) != TIMELINE_NONE)
            continue;
        must_put(&done, (uint64_t)pid, thread);
        struct stretches pauses = bare_pauses(timeline, pid, spans, span_count);
        if (pauses.count)
            infer_in_process(timeline, reference, thread, &pauses, &cycles);
        stretches_free(&pauses);
    }
    id_map_clear(&done);
    *count = cycles.count;
    return cycles.items;
}
