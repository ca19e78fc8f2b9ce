#include "gc/policy/idle.h"

/* A period with less allocation than this, or than that share of the heap, is quiet. */
#define QUIET_BYTES MIB
#define QUIET_SHARE 64
#define SMALL_HEAP (8 * MIB)
#define LEAST_GAIN (4 * MIB)
#define MOST_DOUBLINGS 8

struct idle idle_new(uint64_t period_ns)
{
    return (struct idle){.period_ns = period_ns, .dormant = true};
}

static bool has_notice(const struct idle_view *view, enum ramp_notice notice)
{
    return view->notices >> notice & 1;
}

static struct idle_decision go_on_collecting(struct idle *idle, const struct idle_view *view)
{
    idle->in_run = true;
    idle->held_before_cycle = view->held_bytes;
    return (struct idle_decision){true, true, idle->trigger, IDLE_NEVER};
}

static struct idle_decision start_collecting(struct idle *idle, const struct idle_view *view,
                                             enum ramp_trigger trigger)
{
    idle->trigger = trigger;
    idle->held_at_start = view->held_bytes;
    idle->allocated_at_start = view->allocated;
    return go_on_collecting(idle, view);
}

/* Pins and the like can keep one cycle from compacting all that it could. */
static bool compaction_pays(const struct idle *idle, const struct idle_view *view)
{
    size_t holes = view->held_bytes - min_size(view->old_bytes, view->held_bytes);
    bool gaining = view->held_bytes <= idle->held_before_cycle / 16 * 15;
    return view->may_compact && gaining && holes >= max_size(LEAST_GAIN, view->held_bytes / 4);
}

static void end_collecting(struct idle *idle, const struct idle_view *view)
{
    bool futile = view->held_bytes > idle->held_at_start / 10 * 9;
    idle->futile_runs = futile ? (unsigned)min_size(idle->futile_runs + 1, MOST_DOUBLINGS) : 0;
    idle->ended_ns = view->now_ns;
    idle->in_run = false;
}

/* Returns how long until the heap has been quiet for a period. */
static uint64_t time_to_quiet(struct idle *idle, const struct idle_view *view)
{
    size_t quiet_bytes = max_size(QUIET_BYTES, view->held_bytes / QUIET_SHARE);
    /* A minor corrects the count of young bytes downward. */
    if (idle->dormant || view->allocated >= idle->allocated_then + quiet_bytes ||
        view->progress != idle->progress_then) {
        idle->quiet_since_ns = view->now_ns;
        idle->allocated_then = view->allocated;
        idle->progress_then = view->progress;
        idle->dormant = false;
        idle->times_put_off = 0;
    }
    uint64_t quiet_ns = view->now_ns - idle->quiet_since_ns;
    return quiet_ns < idle->period_ns ? idle->period_ns - quiet_ns : 0;
}

/* Returns how long until a cycle is worth its cost. Merely running can make garbage too, but seldom
 * does, so each futile look doubles the time to the next. */
static uint64_t time_to_collection(const struct idle *idle, const struct idle_view *view)
{
    if (!view->may_collect || view->held_bytes < SMALL_HEAP)
        return IDLE_NEVER;
    if (view->allocated >= idle->allocated_at_start + max_size(LEAST_GAIN, view->held_bytes / 4))
        return 0;
    if (!view->ran || view->held_bytes < IDLE_LARGE_HEAP)
        return IDLE_NEVER;
    uint64_t unit_ns = idle->period_ns ? idle->period_ns : DEFAULT_IDLE_MS * UINT64_C(1000000);
    uint64_t due_ns = idle->ended_ns + (unit_ns << idle->futile_runs);
    return due_ns > view->now_ns ? due_ns - view->now_ns : 0;
}

struct idle_decision idle_decide(struct idle *idle, const struct idle_view *view)
{
    bool pressed = has_notice(view, RAMP_NOTICE_PRESSURE);
    if (view->may_collect && (pressed || has_notice(view, RAMP_NOTICE_BACKGROUND)))
        return start_collecting(idle, view, pressed ? RAMP_TRIGGER_PRESSURE : RAMP_TRIGGER_IDLE);
    if (view->collecting)
        return (struct idle_decision){.wait_ns = IDLE_NEVER};

    bool told = view->notices;
    bool collected = idle->in_run;
    if (collected && compaction_pays(idle, view))
        return go_on_collecting(idle, view);
    if (collected) {
        end_collecting(idle, view);
        idle->progress_then = view->progress;
    }

    uint64_t wait_ns = idle->period_ns ? time_to_quiet(idle, view) : IDLE_NEVER;
    if (wait_ns && !told)
        return (struct idle_decision){.release = collected, .wait_ns = wait_ns};
    uint64_t collection_ns = time_to_collection(idle, view);
    if (!collection_ns)
        return start_collecting(idle, view, RAMP_TRIGGER_IDLE);
    idle->dormant = !wait_ns && collection_ns == IDLE_NEVER;
    return (struct idle_decision){.release = true, .wait_ns = wait_ns ? wait_ns : collection_ns};
}

struct idle_decision idle_put_off(struct idle *idle)
{
    uint64_t wait_ns = idle->period_ns << min_size(idle->times_put_off++, MOST_DOUBLINGS);
    return (struct idle_decision){.release = true, .wait_ns = wait_ns};
}
