#include "tools/rampgc/ab/episodes.h"

#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/report/episodes.h"

#include <stdlib.h>
#include <sys/param.h>

/* Enough running time for a thread to get back to sleep once its work is done. */
#define TIDYING_NS 50000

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

static struct attribution join_bursts(const struct timeline *timeline,
                                      const struct reference *reference,
                                      const struct episode *episode)
{
    int64_t done_ns = 0;
    for (const struct span *burst = episode->first; burst < episode->end; burst++) {
        struct attribution time = attribute(timeline, reference, burst);
        int64_t end_ns = end_of_work(timeline, burst, attribution_running(&time));
        done_ns = MAX(done_ns, end_ns);
    }
    struct attribution sum = {0};
    int64_t told_ns = episode->first->start_ns;
    for (const struct span *burst = episode->first; burst < episode->end; burst++) {
        struct span rest = *burst;
        rest.start_ns = MAX(burst->start_ns, told_ns);
        rest.end_ns = done_ns ? MIN(burst->end_ns, done_ns) : burst->end_ns;
        if (rest.end_ns <= rest.start_ns)
            continue;
        struct attribution time = attribute(timeline, reference, &rest);
        time.ns[PART_SLEEPING] += rest.start_ns - told_ns;
        attribution_add(&sum, &time);
        told_ns = rest.end_ns;
    }
    return sum;
}

struct timed_episode *find_collections(const struct timeline *timeline,
                                       const struct reference *reference,
                                       const struct choice *choice, size_t *count)
{
    struct spans bursts = {0};
    for (uint32_t i = 0; i < timeline->thread_count; i++)
        if (choice_times(choice, timeline->threads[i].name))
            add_bursts(&bursts, timeline, i);
    struct episode *episodes =
        find_episodes(timeline, reference, bursts.items, bursts.count, count);
    *count = keep_collections(episodes, *count);
    struct timed_episode *timed = new_array(*count, sizeof *timed);
    for (size_t i = 0; i < *count; i++)
        timed[i] = (struct timed_episode){pid_of(timeline, episodes[i].first->thread),
                                          join_bursts(timeline, reference, &episodes[i])};
    free(episodes);
    free(bursts.items);
    return timed;
}
