#include "tools/rampgc/report/team.h"

#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/report/order.h"

#include <sys/param.h>

/* Sums up to a moment. Nothing changes between one and the next. */
struct team_total {
    int64_t time_ns;
    int64_t running_ns;
    struct attribution time;
};

static int by_thread_and_start(const void *left, const void *right)
{
    const struct shift *a = left, *b = right;
    return a->thread != b->thread ? COMPARE(a->thread, b->thread)
                                  : COMPARE(a->start_ns, b->start_ns);
}

static size_t merge_shifts(struct shift *shifts, size_t count)
{
    SORT(shifts, count, by_thread_and_start);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        struct shift *last = kept ? &shifts[kept - 1] : NULL;
        if (last && last->thread == shifts[i].thread && shifts[i].start_ns <= last->end_ns)
            last->end_ns = MAX(last->end_ns, shifts[i].end_ns);
        else
            shifts[kept++] = shifts[i];
    }
    return kept;
}

struct shift *team_shifts(const struct analysis *analysis, const struct collection *collection,
                          size_t *count)
{
    const struct impact *impact = &analysis->impact;
    const struct process *process = &impact->processes[collection->process];
    struct shift *shifts = NULL;
    *count = 0;
    for (uint32_t i = 0; i < collection->stint_count; i++) {
        const struct stint *stint = &impact->stints[collection->first_stint + i];
        if (stint->role == ROLE_WAIT)
            continue;
        APPEND(shifts, *count) = (struct shift){stint->start_ns, stint->end_ns, stint->thread};
        unsigned job = stint->role == ROLE_PAUSE ? JOB_PAUSE_WORKER : JOB_CYCLE_WORKER;
        for (size_t n = 0; role_leads(stint->role) && n < process->worker_count; n++)
            if (impact->thread_jobs[process->workers[n]] & job)
                APPEND(shifts, *count) =
                    (struct shift){stint->start_ns, stint->end_ns, process->workers[n]};
    }
    *count = merge_shifts(shifts, *count);
    return shifts;
}

static int by_start(const void *left, const void *right)
{
    const struct piece *a = left, *b = right;
    return COMPARE(a->start_ns, b->start_ns);
}

static struct piece *awake_pieces(const struct timeline *timeline, const struct shift *shifts,
                                  size_t shift_count, size_t *count)
{
    struct piece *pieces = NULL;
    *count = 0;
    for (size_t i = 0; i < shift_count; i++) {
        struct piece_cursor cursor =
            pieces_of(timeline, shifts[i].thread, shifts[i].start_ns, shifts[i].end_ns);
        for (struct piece piece; next_piece(&cursor, &piece);)
            if (piece.state == THREAD_RUNNING || piece.state == THREAD_RUNNABLE)
                APPEND(pieces, *count) = piece;
    }
    SORT(pieces, *count, by_start);
    return pieces;
}

/* Moves the sums on to `until_ns`, and drops the pieces that end there. Returns how many remain. */
static size_t share_time(struct team_total *total, const struct reference *reference,
                         struct piece *awake, size_t count, int64_t until_ns)
{
    int64_t ns = until_ns - total->time_ns;
    int64_t left_ns = ns;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t share_ns = left_ns / (int64_t)(count - i);
        left_ns -= share_ns;
        attribute_piece(&total->time, reference, &awake[i], share_ns);
        total->running_ns += awake[i].state == THREAD_RUNNING ? ns : 0;
        if (awake[i].end_ns > until_ns)
            awake[kept++] = awake[i];
    }
    total->time_ns = until_ns;
    return kept;
}

struct team team_make(const struct analysis *analysis, const struct shift *shifts, size_t count)
{
    size_t piece_count;
    struct piece *pieces = awake_pieces(analysis->timeline, shifts, count, &piece_count);
    struct team team = {0};
    struct team_total total = {0};
    /* The pieces under way gather at the front, where the finished ones were. */
    for (size_t next = 0, awake = 0; next < piece_count || awake;) {
        int64_t until_ns = next < piece_count ? pieces[next].start_ns : INT64_MAX;
        for (size_t i = 0; i < awake; i++)
            until_ns = MIN(until_ns, pieces[i].end_ns);
        awake = share_time(&total, analysis->reference, pieces, awake, until_ns);
        APPEND(team.totals, team.count) = total;
        while (next < piece_count && pieces[next].start_ns == until_ns)
            pieces[awake++] = pieces[next++];
    }
    free(pieces);
    return team;
}

void team_free(struct team *team)
{
    free(team->totals);
}

static struct team_total total_at(const struct team *team, int64_t time_ns)
{
    size_t passed = COUNT_BEFORE(team->totals, team->count, time_ns, time_ns);
    if (!passed)
        return (struct team_total){0};
    struct team_total total = team->totals[passed - 1];
    if (passed == team->count)
        return total;
    struct team_total step = team->totals[passed];
    int64_t step_ns = step.time_ns - total.time_ns;
    int64_t into_ns = time_ns - total.time_ns;
    attribution_subtract(&step.time, &total.time);
    step.time = attribution_scaled(&step.time, (double)into_ns / (double)step_ns);
    attribution_add(&total.time, &step.time);
    total.running_ns += (step.running_ns - total.running_ns) / step_ns * into_ns;
    return total;
}

struct attribution team_time(const struct team *team, int64_t from_ns, int64_t to_ns)
{
    struct team_total from = total_at(team, from_ns);
    struct team_total to = total_at(team, to_ns);
    attribution_subtract(&to.time, &from.time);
    return to.time;
}

int64_t team_running_ns(const struct team *team, int64_t from_ns, int64_t to_ns)
{
    return total_at(team, to_ns).running_ns - total_at(team, from_ns).running_ns;
}
