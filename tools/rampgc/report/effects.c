/* For each selected span of a collection: who waited for it, and what its workers did. */
#include "tools/rampgc/common/memory.h"
#include "tools/rampgc/report/team.h"

#include <stdlib.h>
#include <sys/param.h>

struct pass {
    struct analysis *analysis;
    uint32_t *earlier;      /* by span: the one before it in its collection, counted from 1 */
    int64_t *told_from_ns;  /* by span: its relief holds all after this, or 0 for nothing yet */
    int64_t *blocked_until; /* by thread */
    const struct stretches *pauses; /* for a concurrent cycle, its process's; else NULL */
};

/* A thread that runs the collector while it waits for it is not waiting for another. */
static struct stretches waits_for(struct pass *pass, const struct collection *collection)
{
    const struct stint *first = &pass->analysis->impact.stints[collection->first_stint];
    const struct stint *end = first + collection->stint_count;
    struct stretches waits = {0};
    for (const struct stint *stint = first; stint < end; stint++)
        pass->blocked_until[stint->thread] = 0;
    for (const struct stint *stint = first; stint < end; stint++) {
        int64_t *until_ns = &pass->blocked_until[stint->thread];
        if (stint->role == ROLE_CYCLE || stint->role == ROLE_PAUSE) {
            stretches_add(&waits, stint->start_ns, MIN(stint->end_ns, *until_ns), -1);
        } else if (stint->blocks && stint->role != ROLE_STW) {
            stretches_add(&waits, MAX(stint->start_ns, *until_ns), stint->end_ns, 1);
            *until_ns = MAX(*until_ns, stint->end_ns);
        }
    }
    stretches_seal(&waits);
    return waits;
}

static struct attribution *relief_of(struct impact *impact, uint32_t span)
{
    struct span_effect *effect = &impact->effects[span];
    if (effect->relief == TIMELINE_NONE) {
        effect->relief = (uint32_t)impact->relief_count;
        APPEND(impact->reliefs, impact->relief_count) = (struct attribution){0};
    }
    return &impact->reliefs[effect->relief];
}

/* Adds what the team did in the span's sleeps, from `from_ns` to where the relief begins so far. */
static void relieve(struct pass *pass, const struct team *team, uint32_t index, int64_t from_ns)
{
    struct analysis *analysis = pass->analysis;
    const struct span *span = &analysis->spans[index];
    int64_t to_ns = pass->told_from_ns[index] ? pass->told_from_ns[index] : span->end_ns;
    bool is_beside_pauses =
        pass->pauses && stretches_covered_ns(pass->pauses, span->start_ns, span->end_ns) <
                            span->end_ns - span->start_ns;
    struct state_cursor cursor = timeline_states(analysis->timeline, span->thread, from_ns, to_ns);
    for (struct state_interval now; timeline_next_state(&cursor, &now);) {
        if (now.state != THREAD_SLEEPING)
            continue;
        struct attribution time = team_time(team, now.start_ns, now.end_ns);
        if (is_beside_pauses)
            time.paused_ns = MIN(stretches_covered_ns(pass->pauses, now.start_ns, now.end_ns),
                                 MAX(0, now.end_ns - now.start_ns - attribution_wall(&time)));
        if (attribution_wall(&time) || time.paused_ns)
            attribution_add(relief_of(&analysis->impact, index), &time);
    }
}

/* Spans come last first, and each hands its sum to its parent, so no sleep is walked twice. */
static void add_team_work(struct pass *pass, const struct team *team, uint32_t index)
{
    struct analysis *analysis = pass->analysis;
    struct impact *impact = &analysis->impact;
    const struct span *span = &analysis->spans[index];
    struct span_effect *effect = &impact->effects[index];
    struct attribution own = own_time(analysis, span);
    effect->workers_running_ns =
        MAX(0, team_running_ns(team, span->start_ns, span->end_ns) - attribution_running(&own));

    relieve(pass, team, index, span->start_ns);
    if (span->parent == TIMELINE_NONE ||
        impact->effects[span->parent].collection != effect->collection)
        return;
    relieve(pass, team, span->parent, span->end_ns);
    pass->told_from_ns[span->parent] = span->start_ns;
    if (effect->relief != TIMELINE_NONE) {
        struct attribution *sum = relief_of(impact, span->parent);
        attribution_add(sum, &impact->reliefs[effect->relief]);
    }
}

static void add_effects(struct pass *pass, const struct collection *collection, uint32_t last)
{
    struct analysis *analysis = pass->analysis;
    size_t count;
    struct shift *shifts = team_shifts(analysis, collection, &count);
    bool is_alone = !count || shifts[0].thread == shifts[count - 1].thread;
    struct team team = team_make(analysis, shifts, is_alone ? 0 : count);
    struct stretches waits = waits_for(pass, collection);
    const struct stretches *pauses = &analysis->impact.processes[collection->process].pause_times;
    pass->pauses = collection->is_concurrent && pauses->count ? pauses : NULL;
    for (uint32_t next = last; next; next = pass->earlier[next - 1]) {
        const struct span *span = &analysis->spans[next - 1];
        analysis->impact.effects[next - 1].blocked_ns =
            MAX(0, stretches_total_ns(&waits, span->start_ns, span->end_ns));
        if (!is_alone || pass->pauses)
            add_team_work(pass, &team, next - 1);
    }
    stretches_free(&waits);
    team_free(&team);
    free(shifts);
}

void find_effects(struct analysis *analysis)
{
    const struct impact *impact = &analysis->impact;
    struct pass pass = {
        .analysis = analysis,
        .earlier = new_array(analysis->span_count, sizeof *pass.earlier),
        .told_from_ns = new_array(analysis->span_count, sizeof *pass.told_from_ns),
        .blocked_until = new_array(analysis->timeline->thread_count, sizeof *pass.blocked_until),
    };
    uint32_t *lasts = new_array(impact->collection_count, sizeof *lasts);
    for (uint32_t i = 0; i < analysis->span_count; i++) {
        uint32_t collection = impact->effects[i].collection;
        if (collection != TIMELINE_NONE) {
            pass.earlier[i] = lasts[collection];
            lasts[collection] = i + 1;
        }
    }
    for (size_t i = 0; i < impact->collection_count; i++) {
        const struct collection *collection = &impact->collections[i];
        if (collection->stint_count > 1 || collection->is_concurrent ||
            impact->processes[collection->process].worker_count)
            add_effects(&pass, collection, lasts[i]);
    }
    free(lasts);
    free(pass.earlier);
    free(pass.told_from_ns);
    free(pass.blocked_until);
}
