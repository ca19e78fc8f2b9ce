#include "gc/collect/shrink.h"

#include "gc/collect/collector.h"
#include "gc/space/release.h"
#include "sched/clock.h"

#include <errno.h>
#include <string.h>

#define GROWTH_THAT_WAKES (2 * MIB / BLOCK_SIZE)
/* Less has too little to give back, or to prefault, to be worth a thread. */
#define GROWTH_THAT_STARTS (4 * MIB / BLOCK_SIZE)

_Static_assert(IDLE_NEVER == BRIDGE_NO_TIMEOUT, "the policy's wait is the chore's result");

void shrink_init(struct collector *collector)
{
    size_t grown = LOAD(collector->space->held_blocks) + GROWTH_THAT_STARTS;
    STORE(collector->shrinker.wake_at_blocks, collector->shrinker.watch_was_lost ? 0 : grown);
    collector->shrinker.idle = idle_new(collector->options->idle_ms * NS_PER_MS);
}

void shrink_tell(struct collector *collector, enum ramp_notice notice)
{
    STORE(collector->shrinker.ran, true);
    __atomic_fetch_or(&collector->shrinker.notices, 1U << notice, __ATOMIC_RELAXED);
    bridge_poke(collector->bridge);
}

int ramp_heap_notify(struct ramp_heap *heap, enum ramp_notice notice)
{
    struct collector *collector = collector_of(heap);
    if ((unsigned)notice > RAMP_NOTICE_PRESSURE)
        return -EINVAL;
    shrink_tell(collector, notice);
    collector_need_bridge(collector);
    return 0;
}

static void tell_of_pressure(void *collector)
{
    shrink_tell(collector, RAMP_NOTICE_PRESSURE);
}

bool shrink_watch_pressure(struct collector *collector, struct error_text error)
{
    errno = -pressure_watch_start(&collector->shrinker.watch, "", tell_of_pressure, collector);
    return !errno ||
           error_say(error,
                     "psi=1: cannot watch /proc/pressure/memory: %s; that needs a kernel with PSI "
                     "turned on, and privilege before Linux 6.5",
                     strerror(errno));
}

void shrink_stop_watching(struct shrinker *shrinker)
{
    lock_acquire(&shrinker->watch_lock);
    shrinker->watch_was_lost = false;
    pressure_watch_stop(&shrinker->watch);
    lock_release(&shrinker->watch_lock);
}

static void restore_watch(struct collector *collector)
{
    lock_acquire(&collector->shrinker.watch_lock);
    if (collector->shrinker.watch_was_lost)
        collector->shrinker.watch_was_lost =
            !shrink_watch_pressure(collector, (struct error_text){0});
    lock_release(&collector->shrinker.watch_lock);
}

void shrink_forked(struct collector *collector)
{
    struct shrinker *shrinker = &collector->shrinker;
    releaser_forked(collector->space);
    pressure_watch_forked(&shrinker->watch);
    shrinker->watch_was_lost = collector->options->psi;
    lock_init(&shrinker->watch_lock);
    shrink_init(collector);
}

void shrink_stop(void *context)
{
    struct collector *collector = context;
    struct shrinker *shrinker = &collector->shrinker;
    release_await(collector->space);
    lock_acquire(&shrinker->watch_lock);
    pressure_watch_stop(&shrinker->watch);
    shrinker->watch_was_lost = collector->options->psi;
    /* The next user of a large heap may drop much, and allocate little. */
    size_t held = LOAD(collector->space->held_blocks);
    bool needs_timer = collector->options->idle_ms && !collector->world->host &&
                       held >= IDLE_LARGE_HEAP / BLOCK_SIZE;
    STORE(shrinker->wake_at_blocks,
          collector->options->psi || needs_timer ? 0 : held + GROWTH_THAT_STARTS);
    lock_release(&shrinker->watch_lock);
}

void shrink_note_growth(struct collector *collector)
{
    if (LIKELY(LOAD(collector->space->held_blocks) < LOAD(collector->shrinker.wake_at_blocks)))
        return;
    STORE(collector->shrinker.wake_at_blocks, SIZE_MAX);
    bridge_poke(collector->bridge);
    collector_need_bridge(collector);
}

void shrink_note_leave(struct collector *collector)
{
    shrink_note_growth(collector);
    if (LIKELY(LOAD(collector->shrinker.ran)))
        return;
    STORE(collector->shrinker.ran, true);
    if (collector->options->idle_ms &&
        LOAD(collector->space->held_blocks) >= IDLE_LARGE_HEAP / BLOCK_SIZE)
        bridge_poke(collector->bridge);
}

void shrink_after_major(struct collector *collector, size_t keep)
{
    if (LOAD(collector->space->frontier) >= GROWTH_THAT_STARTS &&
        !collector_need_bridge(collector)) {
        release_here(collector->space, keep);
        return;
    }
    STORE(collector->shrinker.keep_plus_one, keep + 1);
    bridge_poke(collector->bridge);
}

/* Under the collector's lock. */
static uint64_t allocated_so_far(const struct collector *collector)
{
    return collector->stats.allocated_bytes + collector->pacer.young_bytes;
}

static struct idle_view look(struct collector *collector)
{
    struct shrinker *shrinker = &collector->shrinker;
    const struct host *host = collector->world->host;
    struct idle_view view = {
        .now_ns = clock_now_ns(),
        .notices = __atomic_exchange_n(&shrinker->notices, 0, __ATOMIC_RELAXED),
        /* A host's program runs unseen, and each pause that it is roused for would count. */
        .ran = !host && LOAD(shrinker->ran),
        .may_compact = collector->options->moving,
        .held_bytes = LOAD(collector->space->held_blocks) * BLOCK_SIZE,
    };
    view.may_collect =
        !collector->runtime && (!host || (!view.notices && collector->options->idle_ms));
    lock_acquire(&collector->lock);
    view.allocated = allocated_so_far(collector);
    view.progress = collector->major.finished + LOAD(collector->major.work);
    view.collecting =
        collector->major.finished < shrinker->ticket && major_is_pending(&collector->major);
    view.old_bytes = collector->pacer.old_bytes + collector->pacer.young_bytes;
    lock_release(&collector->lock);
    return view;
}

/* It is in use only in pauses, and there is none while this thread is inside the world. */
static void trim_minors_pool(struct collector *collector)
{
    world_enter(collector->world, NULL);
    pool_trim(&collector->scavenge->pool, block_at(collector->space->map.size));
    world_leave(collector->world, NULL);
}

static void release_all(struct collector *collector)
{
    struct space *space = collector->space;
    lock_acquire(&space->lock);
    space_flush_spares(space);
    space_set_eager(space, false);
    lock_release(&space->lock);
    release_start(space, 0);
    trim_minors_pool(collector);
}

static void collect(struct collector *collector, enum ramp_trigger trigger)
{
    STORE(collector->shrinker.ran, false);
    collector->shrinker.ticket =
        major_request(collector, (struct cycle_identity){.kind = RAMP_MAJOR, .trigger = trigger});
    if (trigger == RAMP_TRIGGER_PRESSURE)
        bridge_urge(collector->bridge);
}

/* Growth has to wake this thread if no timer will soon, or to make the space eager again. */
static void prepare_for_growth(struct collector *collector, struct idle_decision decision)
{
    struct shrinker *shrinker = &collector->shrinker;
    struct space *space = collector->space;
    bool untimed = shrinker->idle.period_ns && decision.wait_ns > shrinker->idle.period_ns;
    lock_acquire(&space->lock);
    size_t grown = space->held_blocks + GROWTH_THAT_WAKES;
    if (decision.release) {
        shrinker->eager_at_blocks = grown;
    } else if (space->held_blocks >= shrinker->eager_at_blocks) {
        space_set_eager(space, true);
        shrinker->eager_at_blocks = SIZE_MAX;
    }
    lock_release(&space->lock);
    STORE(shrinker->wake_at_blocks,
          min_size(untimed ? grown : SIZE_MAX, shrinker->eager_at_blocks));
}

/* A whole burst may come between the look and those preparations, and then wakes nobody. */
static bool has_missed_growth(struct collector *collector, const struct idle_view *view)
{
    lock_acquire(&collector->lock);
    uint64_t allocated = allocated_so_far(collector);
    lock_release(&collector->lock);
    return allocated >= view->allocated + GROWTH_THAT_WAKES * BLOCK_SIZE;
}

/* A host's program has to be asleep for its cycle. */
static struct idle_decision decide(struct collector *collector, const struct idle_view *view)
{
    const struct host *host = collector->world->host;
    struct idle *idle = &collector->shrinker.idle;
    struct idle before = *idle;
    struct idle_decision decision = idle_decide(idle, view);
    if (!decision.collect || !host || host->is_asleep())
        return decision;
    *idle = before;
    return idle_put_off(idle);
}

uint64_t shrink_chore(struct collector *collector)
{
    struct shrinker *shrinker = &collector->shrinker;
    if (collector->options->psi)
        restore_watch(collector);
    size_t keep_plus_one = __atomic_exchange_n(&shrinker->keep_plus_one, 0, __ATOMIC_RELAXED);
    struct idle_view view = look(collector);
    struct idle_decision decision = decide(collector, &view);
    if (decision.release)
        release_all(collector);
    else if (keep_plus_one)
        release_start(collector->space, keep_plus_one - 1);
    prepare_for_growth(collector, decision);
    if (decision.collect)
        collect(collector, decision.trigger);
    /* An idle program runs no slices, so these cycles are this thread's with either carrier. */
    if (collector->options->caller_carries && (decision.collect || view.collecting))
        bridge_request(collector->bridge, RAMP_BACKGROUND);
    uint64_t period_ns = shrinker->idle.period_ns;
    return period_ns && decision.wait_ns > period_ns && has_missed_growth(collector, &view)
               ? period_ns
               : decision.wait_ns;
}
