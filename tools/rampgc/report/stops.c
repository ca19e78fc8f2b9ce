/* Finds the threads that a pause stopped, where no span says so. Each was awake as the pause began
 * and slept until it ended. A thread that slept right through was not held up. A concurrent cycle
 * stops only the thread that asked for it, whose sleep matches it at both ends. */
#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/report/analysis.h"
#include "tools/rampgc/report/order.h"

#include <sys/param.h>

/* Threads begin to stop this long before a pause's span does. */
#define USUAL_LEAD_NS 1000000
/* Or this long, while a late one holds up the rest; the time of its wake must then vouch for it. */
#define LONGEST_LEAD_NS 20000000
/* After the span, the collector lets them go within this much of its running time. */
#define RELEASE_NS 1000000
/* Any nap could match a shorter cycle. */
#define SHORTEST_AWAITED_NS 4000000

struct stop {
    int64_t start_ns, end_ns;
    int64_t released_ns;
    uint32_t thread;
    uint32_t collection;
    bool is_cycle;
};

struct stops {
    struct stop *items;
    size_t count;
};

static int by_start(const void *left, const void *right)
{
    const struct stop *a = left, *b = right;
    return COMPARE(a->start_ns, b->start_ns);
}

static int64_t release_time(const struct timeline *timeline, const struct stint *pause)
{
    int64_t at_ns = pause->end_ns;
    int64_t left_ns = RELEASE_NS;
    struct state_cursor cursor = timeline_states(timeline, pause->thread, at_ns, timeline->end_ns);
    for (struct state_interval now; timeline_next_state(&cursor, &now); at_ns = now.end_ns) {
        int64_t ns = now.end_ns - now.start_ns;
        if (now.state != THREAD_RUNNABLE && (now.state != THREAD_RUNNING || ns >= left_ns))
            break;
        left_ns -= now.state == THREAD_RUNNING ? ns : 0;
    }
    return at_ns + left_ns;
}

static bool is_stopped_by(const struct stop *stop, const struct state_interval *sleep)
{
    int64_t lead_ns = stop->start_ns - sleep->start_ns;
    if (sleep->start_ns >= stop->end_ns || sleep->end_ns > stop->released_ns)
        return false;
    if (stop->is_cycle)
        return llabs(lead_ns) <= USUAL_LEAD_NS && sleep->end_ns >= stop->end_ns - RELEASE_NS &&
               stop->end_ns - stop->start_ns > SHORTEST_AWAITED_NS;
    /* Some collectors let the program go before their span ends, and sweep beside it. */
    return (lead_ns <= USUAL_LEAD_NS && 2 * sleep->end_ns >= stop->start_ns + stop->end_ns) ||
           (lead_ns <= LONGEST_LEAD_NS && sleep->end_ns >= stop->end_ns);
}

static void add_stops_of(struct analysis *analysis, uint32_t thread, const struct stops *stops)
{
    struct impact *impact = &analysis->impact;
    struct state_cursor cursor = timeline_states(
        analysis->timeline, thread, analysis->timeline->start_ns, analysis->timeline->end_ns + 1);
    for (struct state_interval now; timeline_next_state(&cursor, &now);) {
        size_t begun = now.state == THREAD_SLEEPING
                           ? COUNT_BEFORE(stops->items, stops->count, start_ns, now.end_ns)
                           : 0;
        /* Pauses may come back to back, with no thread let go between them. */
        for (size_t i = begun; i-- > 0 && stops->items[i].end_ns > now.start_ns;) {
            const struct stop *stop = &stops->items[i];
            if (stop->thread == thread || !is_stopped_by(stop, &now))
                break;
            APPEND(impact->stints, impact->stint_count) = (struct stint){
                .start_ns = MAX(now.start_ns, stop->start_ns),
                .end_ns = MIN(now.end_ns, stop->end_ns),
                .thread = thread,
                .collection = stop->collection,
                .role = ROLE_WAIT,
                .closed = true,
                .is_inferred = true,
                .blocks = true,
            };
            now.end_ns = stop->start_ns;
        }
    }
}

static void find_stopped_by(struct analysis *analysis, enum role role)
{
    const struct timeline *timeline = analysis->timeline;
    struct impact *impact = &analysis->impact;
    struct stops *by_process = new_array(impact->process_count, sizeof *by_process);
    for (size_t i = 0; i < impact->stint_count; i++) {
        const struct stint *stint = &impact->stints[i];
        if (stint->role != role || !stint->stops_silently || !stint->closed)
            continue;
        struct stops *stops = &by_process[impact->collections[stint->collection].process];
        APPEND(stops->items, stops->count) =
            (struct stop){stint->start_ns, stint->end_ns,     release_time(timeline, stint),
                          stint->thread,   stint->collection, role == ROLE_CYCLE};
    }
    for (size_t i = 0; i < impact->process_count; i++)
        SORT(by_process[i].items, by_process[i].count, by_start);
    for (uint32_t thread = 0; thread < timeline->thread_count; thread++) {
        uint32_t process = id_map_get(&impact->process_by_pid, (uint64_t)pid_of(timeline, thread));
        if (process != TIMELINE_NONE && by_process[process].count && !impact->thread_jobs[thread])
            add_stops_of(analysis, thread, &by_process[process]);
    }
    for (size_t i = 0; i < impact->process_count; i++)
        free(by_process[i].items);
    free(by_process);
}

void find_stopped_threads(struct analysis *analysis)
{
    find_stopped_by(analysis, ROLE_PAUSE);
    find_stopped_by(analysis, ROLE_CYCLE);
}
