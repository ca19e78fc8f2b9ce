#include "tools/rampgc/boost/prompter.h"

#include "sched/clock.h"
#include "tools/rampgc/common/memory.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/param.h>

/* Threads that switch all the time need no prompting, so listening has a budget: one wake-up in
 * each of these periods, of which some can be saved up for the start of a collection. */
#define WAKE_PERIOD_NS (2 * NS_PER_MS)
#define SAVED_WAKES 32
/* Left high after a burst, the clock would drop as the next begins, and the governor's rate limit
 * would then hold it down. */
#define LOWERING_DELAY_NS (4 * NS_PER_MS)
#define RATE_LIMIT_MARGIN_NS (20 * NS_PER_US)

/* The second nudge is for a first that fell within the rate limit. */
static void answer_switch(struct prompter *prompter, const struct watch *watch, uint64_t retry_ns)
{
    if (watch->cpu < 0 || watch->cpu >= CPU_SETSIZE)
        return;
    if (watch->is_running)
        nudge_cpu(&prompter->nudger, watch->cpu);
    uint64_t now_ns = clock_now_ns();
    uint64_t *due_ns = &prompter->due_ns[watch->cpu];
    if (watch->is_running)
        *due_ns = *due_ns ? MIN(*due_ns, now_ns + retry_ns) : now_ns + retry_ns;
    else if (!*due_ns)
        *due_ns = now_ns + MAX(retry_ns, LOWERING_DELAY_NS);
    prompter->cpu_count = MAX(prompter->cpu_count, watch->cpu + 1);
}

/* Returns whether a thread has started a child. */
static bool read_watches(struct prompter *prompter, struct clamps *clamps)
{
    uint64_t retry_ns = (uint64_t)clamps->tally->rate_limit_us * NS_PER_US + RATE_LIMIT_MARGIN_NS;
    bool has_spawned = false;
    for (size_t i = 0; i < clamps->thread_count; i++) {
        struct watch *watch = &clamps->threads[i].watch;
        watch_read(watch);
        if (watch->has_switched)
            answer_switch(prompter, watch, retry_ns);
        watch->has_switched = false;
        has_spawned |= watch->child_count > 0 || watch->has_lost_news;
    }
    return has_spawned;
}

/* Returns when the next is due. */
static uint64_t make_due_nudges(struct prompter *prompter)
{
    uint64_t now_ns = clock_now_ns();
    uint64_t next_ns = UINT64_MAX;
    for (int cpu = 0; cpu < prompter->cpu_count; cpu++) {
        uint64_t *due_ns = &prompter->due_ns[cpu];
        if (*due_ns > now_ns) {
            next_ns = MIN(next_ns, *due_ns);
        } else if (*due_ns) {
            *due_ns = 0;
            nudge_cpu(&prompter->nudger, cpu);
        }
    }
    return next_ns;
}

static bool is_live(const struct watch *watch)
{
    return watch->ring && !watch->has_ended;
}

/* `polled` has room for `stop`, which comes first, and every thread. Returns whether to go on. */
static bool sleep_until(struct prompter *prompter, struct clamps *clamps, struct pollfd *polled,
                        uint64_t until_ns)
{
    uint64_t now_ns = clock_now_ns();
    bool listens = prompter->rested_ns <= now_ns;
    size_t count = 1;
    for (size_t i = 0; i < clamps->thread_count && listens; i++)
        if (is_live(&clamps->threads[i].watch))
            polled[count++] = (struct pollfd){clamps->threads[i].watch.descriptor, POLLIN, 0};
    if (!listens)
        until_ns = MIN(until_ns, prompter->rested_ns);
    struct timespec timeout = clock_timespec(until_ns - MIN(now_ns, until_ns));
    if (ppoll(polled, count, &timeout, NULL) <= 0)
        return true;

    count = 1;
    for (size_t i = 0; i < clamps->thread_count && listens; i++)
        if (is_live(&clamps->threads[i].watch))
            clamps->threads[i].watch.has_ended = polled[count++].revents & ~POLLIN;
    now_ns = clock_now_ns();
    uint64_t oldest_ns = now_ns - MIN(now_ns, SAVED_WAKES * WAKE_PERIOD_NS);
    prompter->rested_ns = MAX(prompter->rested_ns, oldest_ns) + WAKE_PERIOD_NS;
    return !polled[0].revents;
}

static void start_nudger_if_needed(struct prompter *prompter, const struct clamps *clamps)
{
    for (size_t i = 0; i < clamps->thread_count && !prompter->has_tried_nudger; i++) {
        prompter->has_tried_nudger = clamps->threads[i].watch.ring;
        if (prompter->has_tried_nudger)
            nudger_start(&prompter->nudger);
    }
}

bool prompter_serve(struct prompter *prompter, struct clamps *clamps, int stop,
                    uint64_t earliest_ns, uint64_t until_ns)
{
    start_nudger_if_needed(prompter, clamps);
    struct pollfd *polled = new_array(clamps->thread_count + 1, sizeof *polled);
    polled[0] = (struct pollfd){.fd = stop, .events = POLLIN};
    bool goes_on = true;
    do {
        if (read_watches(prompter, clamps))
            until_ns = MIN(until_ns, earliest_ns);
        goes_on = sleep_until(prompter, clamps, polled, MIN(until_ns, make_due_nudges(prompter)));
    } while (goes_on && clock_now_ns() < until_ns);
    free(polled);
    return goes_on;
}

void prompter_free(struct prompter *prompter)
{
    nudger_stop(&prompter->nudger);
}
